"""Plays what people really did on another version of the workflow, and says what would have gone differently."""

from workflows.core.backtest.recordings import Recording, read_call
from workflows.core.backtest.replay import Replay
from workflows.core.backtest.tally import Tally

__all__ = ["Recording", "Replay", "Tally", "read_call"]
