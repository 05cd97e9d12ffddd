"""The publish checks. Each reports all that it finds, and none is run on a version that is already published."""

from workflows.core.language.builder import Draft
from workflows.core.language.checks import approvals, declarations, flow, people, shape, transitions, variables
from workflows.core.language.findings import Report
from workflows.core.language.forks import Forks, find_forks
from workflows.core.limits import Limits


def check(draft: Draft, limits: Limits, report: Report) -> Forks | None:
    """Gives the Fork regions, unless an error keeps them from being found."""
    shape.check(draft, report)
    declarations.check(draft, report)
    people.check(draft, limits, report)
    transitions.check(draft, report)
    variables.check(draft, report)
    forks = find_forks(draft, report) if draft.connected else None
    flow.check(draft, forks or Forks(), report)
    if forks and draft.connected:
        approvals.check(draft, forks, report)
    return forks
