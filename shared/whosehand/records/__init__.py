"""The frozen records that pass between stages, into the catalogue and over HTTP."""
