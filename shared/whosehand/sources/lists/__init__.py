"""Reads lists of scans from CSV, text and xlsx files."""
