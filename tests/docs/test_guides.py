"""Each guide is followed from top to bottom, with stand-ins for the people and services that it needs.

A block that names a file after its language is saved under that name; TOML is merged into what is there. Each line of
an `sh` block is run, unless the block is marked `unrun`.
"""

import csv
import json
import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

import orchestrator
from orchestrator.cli import review
from orchestrator.cli.main import main
from orchestrator.marketplaces.prolific.stand_in.rehearsal import on_stand_ins
from orchestrator.simulation.market.browser import Browser
from testbed.chat_server import KEY, MODEL, ChatServer
from tests.docs.pages import FENCE, PAGES, ROOT

SAMPLE = ROOT / "config/data/requests"


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@cache
def truth():
    return {row["id"]: row["danger"] for row in rows(SAMPLE / "truth.csv")}


def mistakes():
    return sum((row["label"] == "1") != (truth()[row["id"]] == "yes") for row in rows("results/labels.csv"))


def as_toml(value):
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {as_toml(each)}' for key, each in value.items())} }}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


class Reader(ExitStack):
    """Does what a guide says. `printed` has each command's latest output."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.monkeypatch, self.printed = monkeypatch, {}
        monkeypatch.setattr(review, "_open", self.look_at_review)

    def follow(self, page):
        for language, name, content in FENCE.findall(PAGES[page]):
            if language == "sh" and name != "unrun":
                for line in content.splitlines():
                    self.type(line)
            elif language == "toml" and name:
                self.save_settings(Path(name), tomllib.loads(content))
            elif language == "csv" and name:
                Path(name).write_text(content, encoding="utf-8")

    def save_settings(self, path, changes):
        settings = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        for key, value in changes.items():
            settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
        path.write_text("".join(f"{key} = {as_toml(value)}\n" for key, value in settings.items()), encoding="utf-8")

    def type(self, line):
        program, *arguments = shlex.split(line, comments=True)
        if program == "orchestrator":
            self.run(arguments)
        else:
            subprocess.run(line, shell=True, check=True)

    def run(self, arguments):
        if "--from" in arguments:
            self.fill_in(Path(arguments[-1]))
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"orchestrator {shlex.join(arguments)}\n{result.output}"
        self.printed[" ".join(arguments[: 2 if arguments[0] == "market" else 1])] = result.output

    def fill_in(self, path):
        filled = [row | {"label": truth()[row["id"]]} for row in rows(path)]
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, filled[0])
            writer.writeheader()
            writer.writerows(filled)

    def look_at_review(self, address):
        with closing(Browser.connect(address)) as connection:
            assert Browser(connection).open(address).status == 200
        raise KeyboardInterrupt


class ReaderWithModel(Reader):
    def save_settings(self, path, changes):
        dangers = [row["text"] for row in rows(SAMPLE / "messages.csv") if truth()[row["id"]] == "yes"]
        server = self.enter_context(ChatServer(lambda said: "yes" if any(map(said.count, dangers)) else "no"))
        self.monkeypatch.setenv("STAND_IN_KEY", KEY)
        changes["machines"][0] |= {"url": server.url, "model": MODEL, "key_env": "STAND_IN_KEY"}
        super().save_settings(path, changes)


class ReaderOnProlific(Reader):
    """Once the rehearsal is over, the live commands meet the stand-in too."""

    def run(self, arguments):
        super().run(arguments)
        if arguments[0] == "rehearse":
            campaign = orchestrator.Campaign(arguments[1])
            folder = campaign.folder.with_name("stand-in")
            campaign = orchestrator.Campaign(arguments[1], folder)
            stand_in = self.enter_context(on_stand_ins(campaign, folder, drop_out=0))
            self.monkeypatch.setattr(orchestrator, "Campaign", lambda *_: stand_in)


class ReaderWithTeam(Reader):
    """The market is served on a free port, and Ann does a HIT after the first tick."""

    def run(self, arguments):
        if arguments[:2] == ["market", "serve"]:
            self.serve(arguments)
            return
        super().run(arguments)
        if "--live" in arguments:
            self.work(rows("market/links.csv")[0]["link"])

    def serve(self, arguments):
        command = [sys.executable, "-c", "from orchestrator.cli.main import main; main()", *arguments, "--port", "0"]
        server = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.callback(server.terminate)
        self.url = re.search(r"http://[\d.:]+\d", server.stdout.readline())[0]
        assert any(line.startswith("Wrote") for line in server.stdout)

    def save_settings(self, path, changes):
        changes["marketplace"]["url"] = self.url
        super().save_settings(path, changes)

    def work(self, link):
        with closing(Browser.connect(self.url)) as connection:
            browser = Browser(connection)
            hits = browser.open(link)
            task = browser.open_frame(browser.send(hits, hits.form("/accept")))
            assert browser.submit_task(task, dict.fromkeys(task.layout.controls, "0")).status == 200


READERS = {"language-model": ReaderWithModel, "prolific": ReaderOnProlific, "your-own-people": ReaderWithTeam}
ENDINGS = {
    "quickstart": lambda _: rows("results/matches.csv") and Path("report.html").exists(),
    "link-files": lambda _: len(rows("distinct/deduplicated.csv")) < len(rows("distinct/clusters.csv")),
    "code-texts": lambda _: len(rows("coded/shares.csv")) == 4 and len(rows("predicted.csv")) == 400,
    "label-images": lambda printed: ".html" in printed["preview"],
    "language-model": lambda _: "stand-in" in Path("report.html").read_text(encoding="utf-8") and mistakes() < 8,
    "build-a-list": lambda _: {row["source"] for row in rows("banks/entities.csv")} == {"crowd", "known"},
    "prolific": lambda printed: "finished" in printed["run"] and "$0.00 spent" not in printed["audit"],
    "your-own-people": lambda printed: "paid to 1 worker" in printed["market mark-paid"],
    "cron": lambda printed: "finished" in printed["stop"],
    "check-figures": lambda _: {row["basis"] for row in rows("results/shares.csv")} == {"review"},
    "change-data": lambda _: len(orchestrator.Campaign("campaign.toml").status().to_json()["changes"]) == 2,
    "combine-votes": lambda _: [row["label"] for row in rows("labels.csv")] == ["cat", "dog"],
}


@pytest.mark.parametrize("guide", sorted(path.stem for path in ROOT.glob("docs/guides/*.md")))
def test_a_guide_can_be_followed(checkout, monkeypatch, guide):
    page = f"docs/guides/{guide}.md"
    with READERS.get(guide, Reader)(monkeypatch) as reader:
        reader.follow(page)
    assert ENDINGS[guide](reader.printed), reader.printed
    assert [name for name in re.findall(r"`(\w+/\w+\.csv)`", PAGES[page]) if not Path(name).exists()] == []


def test_the_readme_commands_run(checkout, monkeypatch):
    """.ci/install-check runs pip's."""
    script = "\n".join(content for language, _, content in FENCE.findall(PAGES["README.md"]) if language == "sh")
    commands = [shlex.split(each, comments=True) for each in re.split(r"\n|&&", script.replace("\\\n", " "))]
    reader = Reader(monkeypatch)
    for program, *arguments in filter(None, commands):
        if Path(program).name == "orchestrator":
            reader.run(arguments)
    assert reader.printed
