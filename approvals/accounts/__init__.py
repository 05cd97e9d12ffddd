"""Signing in, and what people set for themselves."""
