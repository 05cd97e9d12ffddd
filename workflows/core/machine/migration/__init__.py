"""Moves a running instance to another version of its workflow. See docs/changing.md."""

from workflows.core.machine.migration.move import migrate

__all__ = ["migrate"]
