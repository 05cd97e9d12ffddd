"""What may enter a context: JSON-shaped values, within the limits, that meet the workflow's `<Fields>`."""

from workflows.core.fields.coercion import parse_bound
from workflows.core.fields.context import FindUser, clean, coerce
from workflows.core.fields.normalising import check_size, check_text, plain

__all__ = ["FindUser", "check_size", "check_text", "clean", "coerce", "parse_bound", "plain"]
