"""Stage lists in the admin."""
