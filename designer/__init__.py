"""Authoring over HTTP: the definition API."""
