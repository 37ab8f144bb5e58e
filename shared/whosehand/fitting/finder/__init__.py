"""Fit the networks of `whosehand.ink.networks`. Only this package needs PyTorch."""
