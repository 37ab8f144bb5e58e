"""Downloads scans and manifests over HTTP."""
