"""The commands that refit the parts shipped with the methods."""
