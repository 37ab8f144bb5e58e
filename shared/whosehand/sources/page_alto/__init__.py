"""Reads regions, words and writers from PAGE and ALTO files."""
