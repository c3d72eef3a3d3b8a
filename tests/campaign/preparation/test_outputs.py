"""No command replaces a file that it did not write for the same campaign and marketplace."""

import csv
import shutil
from pathlib import Path

import pytest

from orchestrator import Campaign, OrchestratorError
from orchestrator.reports.page import GENERATOR

ANSWERS = "task,worker,label\n1,a,x\n1,b,x\n2,a,y\n2,b,x\n2,c,y\n"
COMMANDS = [
    ("out/entities.csv", ("export", "g.toml", "--out", "out")),
    ("out/enumerate-1.html", ("preview", "g.toml", "--out", "out")),
    ("out/r.html", ("report", "g.toml", "--out", "out/r.html")),
    ("out/p.html", ("plan", "g.toml", "--out", "out/p.html")),
    ("out/l.csv", ("aggregate", "votes.csv", "--out", "out/l.csv")),
    ("out/l.csv", ("market", "invite", "Ann", "--out", "out/l.csv")),
    ("out/w.csv", ("market", "workers", "--out", "out/w.csv")),
]


@pytest.fixture
def campaign(folder):
    (folder / "g.toml").write_text('budget = "3.00"\nmax_rounds = 1\n[gather]\nentity = "bird"\n')
    (folder / "votes.csv").write_text(ANSWERS)
    (folder / "out").mkdir()
    return Campaign("g.toml")


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(("name", "command"), COMMANDS)
def test_a_users_file_and_a_users_edit_both_survive(cli, campaign, name, command):
    cli("market", "keys")
    path = Path(name)
    path.write_text("mine")
    assert name in cli(*command, fails=True)
    assert contents() == {path.name: b"mine"}
    path.unlink()
    cli(*command)
    path.write_bytes(edited := path.read_bytes() + b"my note")
    cli(*command, fails=True)
    assert path.read_bytes() == edited


def test_our_own_files_are_replaced_even_after_a_move_or_a_restart(cli, campaign):
    commands = [("export", "g.toml", "--out", "out"), ("report", "g.toml", "--out", "out/r.html")]
    commands += [("aggregate", "votes.csv", "--out", "out/l.csv"), ("market", "invite", "Ann", "--out", "out/i.csv")]
    for command in commands:
        cli(*command)
    before = contents()
    campaign.restart()
    campaign.run()
    Path("votes.csv").write_text(ANSWERS + "3,a,y\n")
    cli("market", "revoke", "Ann")
    Path("out").rename("moved")
    for command in commands:
        cli(*(word.replace("out", "moved") if word.startswith("out") else word for word in command))
    after = contents("moved")
    assert after.keys() == before.keys()
    assert all(after[name] != before[name] for name in ("answers.csv", "r.html", "l.csv", "i.csv"))


def test_the_truth_is_an_input_even_if_we_wrote_it(campaign, edit):
    campaign.export(".")
    edit("g.toml", "[gather]", '[simulation]\ntruth = "entities.csv"\n[gather]')
    with pytest.raises(OrchestratorError, match="is an input"):
        campaign.export(".")


def test_another_campaign_or_marketplace_keeps_its_files(campaign, edit):
    campaign.run()
    campaign.export("out")
    before, report = contents(), campaign.report()
    dry = report.read_bytes()
    with pytest.raises(OrchestratorError, match="did not write"):
        Campaign("g.toml", state="other").export("out")
    edit("g.toml", "[gather]", '[marketplace]\nkind = "self-hosted"\nurl = "http://127.0.0.1:1"\n[gather]')
    with pytest.raises(OrchestratorError, match="did not write"):
        campaign.export("out")
    assert campaign.report().name == "g-self-hosted-report.html"
    assert contents() == before and report.read_bytes() == dry
    assert not any(b"dry_run" in path.read_bytes() for path in campaign.export("live"))
    with pytest.raises(OrchestratorError, match="did not write"):
        edit("g.toml", "self-hosted", "simulated")
        campaign.export("live")


def test_every_row_of_a_dry_run_says_so(campaign):
    campaign.run()
    rows = [row for path in campaign.export("out") for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
    assert rows and {row["dry_run"] for row in rows} == {"simulated"}


def test_what_the_first_release_wrote_is_kept_beside_the_new(cli, campaign):
    """That release kept no record, marked no rows and named no generator."""
    campaign.run()
    for path in (*campaign.export("out"), campaign.report("out/r.html")):
        old = path.read_bytes().replace(b",dry_run", b"").replace(b",simulated\r", b"\r").replace(GENERATOR, b"")
        path.write_bytes(old)
    Path("out/l.csv").write_bytes(b"task,label,probability,majority,votes_x,votes_y\r\n1,y,0.5,y,0,0\r\n")
    campaign.folder.with_name("simulated.written").unlink()
    before = contents()
    shutil.copytree("out", "theirs")
    with pytest.raises(OrchestratorError, match="did not write"):
        Campaign("g.toml", state="other").export("theirs")
    for _ in range(2):
        campaign.export("out")
        campaign.report("out/r.html")
        cli("aggregate", "votes.csv", "--out", "out/l.csv")
    after = contents()
    assert {name.replace(".earlier-1", ""): after[name] for name in after if "earlier" in name} == before
    assert all(after[name] != before[name] for name in before)
