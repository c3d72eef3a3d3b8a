"""The report, `status --json` and the exports give the same figures."""

import csv
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path
from statistics import median

import pytest

from orchestrator import Campaign
from orchestrator.campaign.results import status as reading
from orchestrator.wording import counted
from tests.campaign.results.test_report import words


def rows(name):
    with Path("out", name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


FOUND = {
    "match": lambda: len(rows("matches.csv")),
    "label": lambda: sum(row["label"] == "1" for row in rows("labels.csv")),
    "list": lambda: sum(row["source"] != "known" for row in rows("entities.csv")),
}


def compare(cli, name):
    status = json.loads(cli("status", f"{name}.toml", "--json"))
    cli("report", f"{name}.toml", "--out", "page.html")
    cli("export", f"{name}.toml", "--out", "out")
    text, answers, ledger = words(Path("page.html")), rows("answers.csv"), rows("ledger.csv")

    assert status["found"] == FOUND[name]()
    assert status["answers"] == status["result_answers"] == len(answers) > 0
    assert status["workers"] == len({row["worker"] for row in answers})
    assert status["hits"] == len({row["hit_id"] for row in answers})
    assert Decimal(status["spent"]) == sum(Decimal(row["amount"]) + Decimal(row["fee"]) for row in ledger)
    earned, seconds = Counter(), Counter()
    for row in ledger:
        earned[row["assignment_id"]] += float(row["amount"])
    for row in answers:
        seconds[row["assignment_id"]] += float(row["seconds"])
    wage = median(earned[each] * 3600 / seconds[each] for each in earned)
    assert float(status["hourly_wage"]) == pytest.approx(wage, rel=0.01), "the export rounds the seconds"

    for said in (
        status["headline"],
        f"Spent ${status['spent']} of ${status['budget']}",
        f"Answers {status['answers']} from {counted(status['workers'], 'worker')}",
        f"Median wage ${status['hourly_wage']}",
        f"in {counted(status['hits'], 'task (HIT)', 'tasks (HITs)')} over {counted(status['rounds'], 'round')}",
    ):
        assert said in text
    for kind, each in status["estimates"].items():
        style = ",.0f" if kind in ("matches", "next_10") else ".1%"
        if kind == "remaining":
            assert f"Still to find, at least {each['low']:,.0f} " in text
        elif kind != "precision" or status["found"]:
            value, low, high = (format(round(each[part], 3), style) for part in ("value", "low", "high"))
            assert f"{value} {low} to {high}" in text
    return status


@pytest.mark.parametrize("name", FOUND)
def test_they_agree_while_it_runs_and_once_it_has_finished(cli, edit, name):
    edit(f"{name}.toml", "seed = 1", "seed = 1\nmax_rounds = 3")
    campaign = Campaign(f"{name}.toml")
    while not campaign.tick().answers:
        pass
    assert compare(cli, name)["state"] == "running"
    assert cli("run", f"{name}.toml").count("The last round (max_rounds) is over") == 1
    assert compare(cli, name)["state"] == "finished"


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_result_that_is_behind_says_so_until_the_report_or_an_export_catches_up(cli, command):
    campaign = Campaign("list.toml")
    while not campaign.tick().answers:
        pass
    with campaign.desk() as desk:
        desk.books.store.run("DELETE FROM snapshots WHERE answers")
    assert "as of 0 answers" in cli("status", "list.toml")
    cli(command, "list.toml", "--out", "out")
    assert "as of" not in cli("status", "list.toml")
    assert campaign.status().summary.found == campaign.outcome().summary.found > 0


def test_the_wage_of_a_large_campaign_comes_from_all_through_it(folder, monkeypatch):
    campaign = Campaign("list.toml")
    campaign.tick()
    with campaign.desk() as desk:
        for at in range(1, 1001):  # an hour each, for `at` cents
            desk.books.store.run("INSERT INTO assignments VALUES (?, ?, 1, 'w', 'tuple', 3600, 1, 0, NULL)", at, at)
            desk.books.store.run("UPDATE account SET budget = budget + ?", at)
            desk.books.store.run("INSERT INTO payments VALUES (?, ?, 'w', 'reward', ?, 0, 'paid')", at, at, at)
        monkeypatch.setattr(reading, "WAGE_SAMPLE", 100)
        assert float(reading.read_status(desk).hourly_wage) == pytest.approx(5, abs=0.1)
