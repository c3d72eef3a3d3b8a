from contextlib import ExitStack

import pytest

from orchestrator.marketplaces.mturk import client as mturk_client
from orchestrator.marketplaces.prolific.api import client as prolific_client
from orchestrator.marketplaces.prolific.arrivals import admission
from testbed.prolific_world import ProlificWorld


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(mturk_client, "FIRST_PAUSE", 0)
    monkeypatch.setattr(prolific_client, "FIRST_PAUSE", 0)
    monkeypatch.setattr(admission, "FIRST_PAUSE", 0)


@pytest.fixture
def world(tmp_path):
    """Makes a ProlificWorld from campaign settings. A HIT holds six of the toy's questions."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(ProlificWorld(tmp_path, **settings))
