"""Finds the scans in what a user names. `gather.py` is the way in, and each subpackage reads one kind of source."""
