"""The commands that regenerate the tables and plots of the two papers."""
