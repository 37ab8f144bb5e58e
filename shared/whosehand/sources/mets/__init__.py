"""Reads the order, labels and scans of a volume's pages from a METS file."""
