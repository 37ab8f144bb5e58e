"""Jobs as trees of map steps and reducers. Every runner calls `Executor.execute`."""
