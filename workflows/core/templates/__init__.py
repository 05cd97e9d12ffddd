"""Handlebars templates over plain data, escaped for the place that the text goes to. See docs/templates.md."""

from workflows.core.templates.escaping import Escape
from workflows.core.templates.template import Template, parse
from workflows.core.templates.tree import TemplateError

__all__ = ["Escape", "Template", "TemplateError", "parse"]
