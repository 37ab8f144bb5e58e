"""Reads IIIF manifests and fetches their images."""
