"""Workflows in the admin: editing, publishing, history and permissions."""
