"""All that can be asked of an instance. The journal keeps each command as it was given."""

from typing import Any

from msgspec import Struct

from workflows.core.state import UserId

APPROVE = "Approve"
REJECT = "Reject"


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    pass


class Start(Command, frozen=True, kw_only=True):
    context: Any = None
    # With an event, the instance starts only if one of the workflow's triggers for it applies.
    event: str = ""
    # Further people who may not approve: those who submitted the request that this one retries.
    authors: tuple[UserId, ...] = ()
    # Whether StartableBy is not enough, or the caller's right to start has been settled already.
    needs_permission: bool = False
    authorised: bool = False


class Act(Command, frozen=True, kw_only=True):
    """A person's move at a waiting node. `task` pins it to the visit, and so to the values, that they saw."""

    node: str = ""
    task: int = 0
    comment: str = ""
    data: Any = None
    override_reason: str = ""
    # How the person proved who they are, when not by signing in.
    via: str = ""


class Decide(Act, frozen=True, kw_only=True):
    decision: str


class Transition(Act, frozen=True, kw_only=True):
    label: str


class Claim(Command, frozen=True, kw_only=True):
    task: int


class Release(Command, frozen=True, kw_only=True):
    task: int


class Reassign(Command, frozen=True, kw_only=True):
    task: int
    to: str
    reason: str = ""


class AddApprover(Command, frozen=True, kw_only=True):
    approver: str
    node: str = ""
    task: int = 0
    reason: str = ""


class Comment(Command, frozen=True, kw_only=True):
    text: str
    question: bool = False


class Update(Command, frozen=True, kw_only=True):
    data: Any
    reason: str = ""


class Cancel(Command, frozen=True, kw_only=True):
    reason: str = ""


class Resume(Command, frozen=True, kw_only=True):
    reason: str = ""


class MarkRetried(Command, frozen=True, kw_only=True):
    successor: str
    reason: str = ""


class Migrate(Command, frozen=True, kw_only=True):
    """Go on under another version: its key, hash and number. `mapping` leads from old node keys to new ones."""

    version: int
    hash: str
    number: int
    mapping: dict[str, str] = {}
    reason: str = ""


class Recheck(Command, frozen=True, kw_only=True):
    """The directory has changed: see again whether each open task has somebody to do it."""


class Tick(Command, frozen=True, kw_only=True):
    """Fire the SLA timers that are due."""


class Report(Command, frozen=True, kw_only=True):
    """A worker tells how one try of a job went. With `proceed`, the job's visit then moves on."""

    job: int
    node: str
    step: int = 0
    # The event to record, if any, and what goes with it.
    event: str = ""
    tries: int = 0
    input: Any = None
    result: Any = None
    error: str = ""
    # For a compensation: the event of the step that it undid.
    undoes: int = 0
    proceed: bool = False
    # A try is about to begin. If this is refused, it must not.
    begins: bool = False


class Fail(Command, frozen=True, kw_only=True):
    job: int
    error: str
    tries: int = 0
