"""Definitions, their versions and publishing."""
