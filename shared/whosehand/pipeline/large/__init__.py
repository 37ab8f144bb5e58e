"""Answers questions about more than `IN_MEMORY` pages, in map steps over the shards and reducers.

Work is cut up by the pages' keys and by fixed sizes, so the rows depend neither on the number of workers nor on the
order in which the pages were signed.
"""
