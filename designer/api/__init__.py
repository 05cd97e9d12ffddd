"""The HTTP API for definitions."""
