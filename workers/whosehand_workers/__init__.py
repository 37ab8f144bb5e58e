"""Celery workers: thin callers of the pipeline in the library."""
