"""What users start: the command line, the HTTP intake and the review pages."""
