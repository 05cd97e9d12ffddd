"""Passing all that depends on one person to a successor."""
