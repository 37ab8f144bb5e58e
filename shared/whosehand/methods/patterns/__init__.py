"""Siddiqi and Vincent's method: a hand is known by the small patterns that keep coming back in it."""
