"""Seeded synthetic handwriting, and the damage that real scans show: for examples, tests and fitting."""
