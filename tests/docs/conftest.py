import shutil

import pytest

from orchestrator.campaign.preparation import plan
from tests.docs.pages import ROOT


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("config", "docs/images"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.campaign"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plan, "MOST_REHEARSALS", 1)
    return tmp_path
