"""Reads folders, wherever they are kept: on disk, in a ZIP file, in a BagIt bag or in an S3 bucket."""
