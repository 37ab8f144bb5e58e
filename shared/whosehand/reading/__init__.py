"""Decodes scans of every format into upright pictures. `scans.open_scan` is the way in."""
