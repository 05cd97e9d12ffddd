"""Dry runs: the engine's own `step` in a world that changes nothing. See docs/checking.md."""

from workflows.core.simulation.forecast import Route, forecast, forecast_start
from workflows.core.simulation.people import Roster, StandIns
from workflows.core.simulation.run import DryRun
from workflows.core.simulation.script import Act, ActType, Member, Played, Script, play, read_script
from workflows.core.simulation.views import describe, plain
from workflows.core.simulation.world import DryWorld

__all__ = [
    "Act",
    "ActType",
    "DryRun",
    "DryWorld",
    "Member",
    "Played",
    "Roster",
    "Route",
    "Script",
    "StandIns",
    "describe",
    "forecast",
    "forecast_start",
    "plain",
    "play",
    "read_script",
]
