"""What a user stored with a released version opens, whole, in this one."""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from orchestrator import Campaign, OrchestratorError

KEPT = ("state", "budget", "spent", "reserved", "answers", "rounds", "open_hits")


@pytest.mark.parametrize("job", ["match", "label", "gather"])
def test_a_campaign_of_the_first_format_carries_on(tmp_path, job):
    """Release 0.1.0 wrote the archive: dry runs on generated data, a few ticks in. Never regenerate it."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    campaign, then = Campaign(tmp_path / f"{job}.toml"), json.loads((tmp_path / f"{job}.json").read_text())
    now = campaign.status().to_json()
    assert [now[key] for key in KEPT] == [then[key] for key in KEPT]
    assert then["answers"] and then["open_hits"] and campaign.audit() == []

    campaign.export(tmp_path / "out")
    with (tmp_path / "out" / "answers.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == then["answers"]

    end = campaign.run()
    assert end.state == "finished" and end.answers > then["answers"] and campaign.audit() == []


@pytest.mark.parametrize("job", ["match", "label", "gather"])
def test_a_backup_of_the_first_format_takes_back_what_was_bought_since(tmp_path, job):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    campaign = Campaign(tmp_path / f"{job}.toml")
    old = shutil.copy(campaign.folder / "campaign.db", tmp_path / "old.db")
    campaign.tick()
    then, answers = campaign.tick(), campaign.log().answers
    shutil.copy(old, campaign.folder / "campaign.db")
    end = campaign.run()
    assert end.state == "finished" and then.spent <= end.spent <= end.budget and campaign.audit() == []
    assert {(a.question, a.worker) for a in answers} <= {(a.question, a.worker) for a in campaign.log().answers}


@pytest.mark.parametrize("name", ["match/left.csv", "label/items.csv"])
def test_a_campaign_of_the_first_format_can_grow(tmp_path, name):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    path = tmp_path / name
    campaign, (header, *lines) = Campaign(tmp_path / f"{path.parent.name}.toml"), path.read_bytes().splitlines(True)
    then = json.loads(campaign.path.with_suffix(".json").read_text())["answers"]
    more = b"new" + lines[0].replace(b",", b",Also ", 1)
    path.write_bytes(b"".join([header, more, *lines]))
    with pytest.raises(OrchestratorError, match="Put that back and tick once"):
        campaign.log()
    path.write_bytes(b"".join([header, *lines, more]))
    assert len(campaign.log().answers) == then
    assert "(1 row added)" in campaign.tick().changes[0]
    path.write_bytes(b"".join([header, more, *lines[::-1]]))
    assert len(campaign.log().answers) == campaign.status().answers > then
