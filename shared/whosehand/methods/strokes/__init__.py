"""The default method: local descriptors along the ink, pooled into one signature a page."""
