"""What differs between two versions in meaning, whatever their layout and spelling."""

from workflows.core.diff.changes import Change, changes, marks

__all__ = ["Change", "changes", "marks"]
