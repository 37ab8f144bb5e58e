"""The ways of telling writers apart. All of it is pure."""
