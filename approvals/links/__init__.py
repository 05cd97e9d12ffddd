"""The links in task mail."""
