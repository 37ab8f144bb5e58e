"""A copy of the signatures on this machine's disk, in the form that searches read.

It is made from the catalogue as it is needed, so the folder can be deleted at any time. It holds a folder for each
version, in that a folder for each table, and in that a folder for each shard.
"""
