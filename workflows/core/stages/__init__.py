"""Stage lists: a table of order, approver and condition, compiled to ordinary XML. See docs/stage-lists.md."""
