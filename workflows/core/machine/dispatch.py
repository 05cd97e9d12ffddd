"""`step`: one command, applied to one instance."""

from collections.abc import Callable
from typing import Any

from workflows.core import commands
from workflows.core.machine import background, flow, holding, lifecycle, migration, moves, timers
from workflows.core.machine.turn import Turn

_HANDLERS: dict[type[commands.Command], Callable[[Turn, Any], None]] = {
    commands.Start: lifecycle.start,
    commands.Decide: moves.decide,
    commands.Transition: moves.transition,
    commands.Claim: holding.claim,
    commands.Release: holding.release,
    commands.Reassign: holding.reassign,
    commands.AddApprover: holding.add_approver,
    commands.Comment: lifecycle.comment,
    commands.Update: lifecycle.update,
    commands.Cancel: lifecycle.cancel,
    commands.MarkRetried: lifecycle.mark_retried,
    commands.Migrate: migration.migrate,
    commands.Resume: background.resume,
    commands.Recheck: background.recheck,
    commands.Report: background.report,
    commands.Fail: background.fail,
    commands.Tick: lambda turn, command: timers.tick(turn),
}


def step(turn: Turn, command: commands.Command) -> Turn:
    """Fills the turn with the new state, its events and its effects, or raises `Refused`.

    A turn without events has changed nothing that needs to be stored.
    """
    _HANDLERS[type(command)](turn, command)
    flow.run(turn)
    return turn
