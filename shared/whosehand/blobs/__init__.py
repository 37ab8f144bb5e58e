"""Where scans and the pictures made from them are kept."""
