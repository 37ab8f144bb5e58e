"""The reducers that turn a job's signatures into its rows, by kind of job."""
