"""How far an instance has come, read from its journal and state. docs/http-api.md describes the shapes."""

from workflows.runtime.progress.disclosure import may_inspect, public, vague_error
from workflows.runtime.progress.passes import StepStatus, step_changes
from workflows.runtime.progress.reports import preview, status

__all__ = ["StepStatus", "may_inspect", "preview", "public", "status", "step_changes", "vague_error"]
