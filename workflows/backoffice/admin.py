"""Registers the back office's screens with the admin."""

import workflows.backoffice.definitions.admin  # noqa: F401
