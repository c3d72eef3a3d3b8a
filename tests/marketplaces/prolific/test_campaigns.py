"""Whole campaigns on the stand-in: by the one command, and with a real server and a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from orchestrator import Campaign
from orchestrator.cli.main import main
from orchestrator.marketplaces.prolific.stand_in.api import PARTICIPANT_COOKIE
from orchestrator.marketplaces.prolific.stand_in.participants import study_link
from testbed.prolific_world import TOKEN
from tests.chromium import chromium  # noqa: F401

CONFIG = Path(__file__).parents[3] / "config"


@pytest.mark.parametrize(("job", "result"), [("match", "matches"), ("label", "labels"), ("gather", "entities")])
def test_each_kind_of_campaign_can_be_rehearsed(tmp_path, job, result):
    shutil.copytree(CONFIG / "data", tmp_path / "data")
    path = tmp_path / "campaign.toml"
    text = (CONFIG / f"{job}.toml").read_text(encoding="utf-8")
    path.write_text(re.sub("(?m)^budget = .*", 'budget = "6.00"\nmax_rounds = 3', text), encoding="utf-8")
    outcome = CliRunner().invoke(main, ["rehearse", str(path), "--drop-out", "0.3"])
    assert outcome.exit_code == 0, outcome.output
    assert re.search(r"[1-9] approved", outcome.output)
    assert "agree to the cent" in outcome.output
    (sheet,) = tmp_path.glob(f"*.campaign/rehearsal/results/{result}.csv")
    assert len(sheet.read_text(encoding="utf-8").splitlines()) > 5


def test_a_rehearsal_leaves_the_live_campaign_and_its_addresses_alone(world):
    w = world(notify={"command": [sys.executable, "-c", "open('called', 'w')"]}, marketplace={"countries": ["Peru"]})
    first, second = w.campaign.rehearse(drop_out=0.5), w.campaign.rehearse(drop_out=0.5)
    assert (first.status.state, first.status.answers, first.differences) == ("finished", 24, [])
    assert second.submissions == first.submissions
    assert (w.campaign.status().state, w.wire.calls.total(), list(w.folder.rglob("called"))) == ("new", 0, [])


@contextmanager
def market_serve(state, **environment):
    """`orchestrator market serve`, told nothing of any campaign. Gives its address."""
    command = [sys.executable, "-u", "-m", "orchestrator", "market", "serve", "--state", state, "--port", "0"]
    inherited = {name: value for name, value in os.environ.items() if name != "PROLIFIC_API_TOKEN"}
    with subprocess.Popen(command, env=inherited | environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+\d", server.stdout.readline())[0]
        finally:
            server.terminate()


def move_to(w, url):
    keys = json.loads(CliRunner().invoke(main, ["market", "keys", "--state", w.folder / "served", "--json"]).output)
    (w.folder / "keys.env").write_text(
        f"ORCHESTRATOR_MARKET_KEY_ID={keys['access_key_id']}\n"
        f"ORCHESTRATOR_MARKET_SECRET={keys['secret_access_key']}\nPROLIFIC_API_TOKEN={TOKEN}\n"
    )
    w.amend(marketplace={"url": url})


def test_check_finds_a_server_that_has_no_token(world):
    w = world()
    with market_serve(w.folder / "served") as url:
        move_to(w, url)
        assert "can't confirm arrivals" in Campaign(w.path).check().problems[0]


def test_a_campaign_through_chromium(world, chromium):  # noqa: F811
    w, page = world(numbers=12, toy={"batch": 6}), chromium.new_page()
    with market_serve(w.folder / "served", PROLIFIC_API_TOKEN=TOKEN) as url:
        move_to(w, url)
        while w.tick().state == "running":
            person = w.join().submission
            page.context.add_cookies([{"name": PARTICIPANT_COOKIE, "value": person.participant, "url": w.api_url}])
            page.goto(study_link(person))
            page.get_by_role("button", name="I agree").click()
            page.locator("iframe").wait_for()
            page.reload()
            task = page.frame_locator("iframe")
            task.locator("fieldset").first.wait_for()
            for question in task.locator("fieldset").all():
                question.get_by_label("No" if int(question.locator("td").inner_text()) % 2 else "Yes").check()
            task.get_by_role("button", name="Submit").click()
            page.wait_for_url(f"{w.api_url}/submissions/complete?cc=*")
        assert w.campaign.audit() == []
    assert list(w.received().values()) == [20, 20]
    assert [int(row["label"]) for row in w.sheet("labels.csv")] == [1, 0] * 6
