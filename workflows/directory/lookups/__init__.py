"""Lookup tables: reference data that a company keeps for its workflows."""

from workflows.directory.lookups.finding import NoMatch, find

__all__ = ["NoMatch", "find"]
