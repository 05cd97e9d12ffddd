"""Importing people: `file` reads the rows, `planning` works out what they change, `importing` makes it so."""
