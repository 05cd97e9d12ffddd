from functools import partial

import pytest

from tests.support.paper import PaperRun, PaperWorld


@pytest.fixture
def world():
    world = PaperWorld()
    world.hire("director", "Directors", limit=100_000)
    world.hire("manager", manager="director", limit=1000)
    world.hire("alice", manager="manager")
    world.hire("admin")
    world.managers.add("admin")
    for name in "abc":
        world.hire(name, "Finance")
    return world


@pytest.fixture
def start(world):
    return partial(PaperRun, world)
