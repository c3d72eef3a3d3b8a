from contextlib import ExitStack

import pytest

from orchestrator.marketplaces.mturk import client as mturk_client
from testbed.world import World


@pytest.fixture
def world(tmp_path, monkeypatch):
    """Makes a World from campaign settings. Retries don't pause."""
    monkeypatch.setattr(mturk_client, "FIRST_PAUSE", 0)
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(World(tmp_path, **settings))
