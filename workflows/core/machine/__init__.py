"""The decision function: `step` holds every rule about what a command does to an instance."""

from workflows.core.machine.background import Duplicate
from workflows.core.machine.dispatch import step
from workflows.core.machine.options import Option, options
from workflows.core.machine.turn import Job, JobKind, Turn

__all__ = ["Duplicate", "Job", "JobKind", "Option", "Turn", "options", "step"]
