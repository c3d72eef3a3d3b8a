import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from orchestrator import Campaign
from orchestrator.campaign.loop.driver import lock
from orchestrator.questions import Answer, AnswerLog
from tests.review.conftest import TRUTH, cli, edit, labels, read

CONFIG = Path(__file__).parents[2] / "config"


def check(campaign, count):
    with campaign.review() as review:
        given = {item.ids[0]: TRUTH[item.ids[0]] for item in review.draw(count)}
        assert review.label(given) == count
    return given


def test_labels_outlast_a_restart_and_serve_another_marketplace(campaign):
    said = cli("run c.toml")
    assert "unchecked); in truth" in said
    assert "`orchestrator review c.toml`: 100 labels take about" in said.splitlines()[-1]
    given = check(campaign, 40)
    sample = [(each.question, each.chance) for each in campaign.log().sample]
    cli("run c.toml --restart")
    assert labels(campaign) == given
    assert not given.keys() & {answer.question.detail.get("id") for answer in campaign.log().answers}
    edit("c.toml", '"simulated"', '"self-hosted"\nurl = "http://127.0.0.1:9"')
    assert labels(campaign) == given
    assert [(each.question, each.chance) for each in campaign.log().sample] == sample
    status = json.loads(cli("status c.toml --json"))
    assert status["review"]["checked"] == 40
    assert {each["basis"] for each in status["estimates"].values()} == {"review"}
    assert "rest on our own labels for 40 items" in campaign.report().read_text(encoding="utf-8")


def test_a_review_needs_no_lock_and_a_slower_tick_cannot_hide_it(campaign):
    campaign.tick()
    with lock(campaign.folder, 0), campaign.desk() as desk, desk.books.store.transaction():
        before = desk.job.outcome(desk.log()).summary
        with campaign.desk() as other:
            other.records.save({other.job.questions_by_id(AnswerLog())([name]): 1 for name in TRUTH})
        desk.books.take_snapshot(before)
    assert campaign.status().summary.found == len(TRUTH)


def test_no_round_waits_for_the_checked_estimates_and_status_still_has_them(campaign):
    check(campaign, 20)
    for _ in range(2):
        assert campaign.tick().estimates["accuracy"].basis == "review"
    with campaign.desk() as desk:
        assert not all(each.summary.estimates for each in desk.books.snapshots())


def test_a_label_is_set_aside_while_its_row_or_the_question_differs(campaign):
    with campaign.review() as review:
        review.label({"000": "yes", "001": "no"})
    edit("items.csv", "> 0 is", "> nought is")
    assert labels(campaign) == {"001": 0}
    edit("c.toml", "a pet", "a bank")
    assert labels(campaign) == {}
    edit("c.toml", '"simulated"', '"solo"')
    assert "2 of your labels are not used" in cli("status c.toml")
    edit("c.toml", "a bank", "a pet")
    edit("items.csv", "> nought is", "> 0 is")
    assert labels(campaign) == {"000": 1, "001": 0}


def test_a_backup_holds_the_labels(campaign):
    given = check(campaign, 5)
    campaign.backup("copy")
    assert labels(Campaign("c.toml", "copy")) == given


def test_a_draw_counts_the_labels_that_still_precede_it(campaign):
    with campaign.review() as review:
        review.label({"000": 1, "001": 0})
        (item,) = review.draw(1)
        review.label({item.ids: 1, "000": None, "001": 1})
        log = review.log()
    assert [question.detail["id"] for question in log.final] == ["001", *item.ids]
    assert log.sample[0].labels == 1


def test_experts_are_final_unless_they_differ_or_the_owner_overrules(campaign):
    with campaign.review() as review:
        review.label({"002": 0})
        one, two, three = map(review.finder(AnswerLog()), ["000", "001", "002"])
        said = [(one, "ann", 1), (one, "bob", 0), (two, "ann", 1), (two, "eve", 0), (three, "ann", 1)]
        crowd = AnswerLog([Answer(*each, 1) for each in said])
        log = replace(review, crowd=lambda: (crowd, {"ann", "eve"})).log()
    assert log.final == {one: 1, three: 0}
    assert log.answers == crowd.answers[1:4]


def test_double_coded_items_go_to_two_people(campaign):
    edit("c.toml", "[simulation]", "double_code = 25\n[simulation]")
    campaign.run()
    answers = Counter(answer.question for answer in campaign.log().answers)
    with campaign.desk() as desk:
        chosen = set(desk.job.double_coded())
    assert len(chosen) == 25
    assert min(answers[question] for question in chosen) >= 2
    status = json.loads(cli("status c.toml --json"))
    alpha = status["agreement"]["alpha"]
    assert "alpha" not in status["estimates"] and "basis" not in alpha
    assert 0 < alpha["low"] < alpha["value"] <= alpha["high"] <= 1
    assert f"alpha was {alpha['value']:.2f}" in campaign.report().read_text(encoding="utf-8")


def test_working_alone_takes_init_review_and_export(campaign):
    assert "orchestrator review own.toml" in cli("init items.csv --solo --question Pets? --out own.toml")
    assert "budget" not in Path("own.toml").read_text(encoding="utf-8")
    for command in ("check", "status", "run", "audit", "stop", "report"):
        cli(f"{command} own.toml")
    alone = Campaign("own.toml")
    given = check(alone, 20)
    assert not alone.status().review.advice
    given |= check(alone, 90)
    assert "More labels would add little" in cli("status own.toml")
    cli("export own.toml --out results")
    rows = read("results/labels.csv")
    assert {row["id"]: int(row["label"]) for row in rows} == TRUTH
    assert {row["id"] for row in rows if row["source"] == "owner"} == given.keys()
    assert "We labelled 110 items ourselves" in alone.report().read_text(encoding="utf-8")


@pytest.fixture
def examples(tmp_path, monkeypatch):
    shutil.copytree(CONFIG, tmp_path, ignore=shutil.ignore_patterns("*.campaign"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_gathered_entities_are_reviewed_too(examples):
    edit("list.toml", "\nbudget", "\nmax_rounds = 1\nbudget")
    assert "nothing to review" in cli("review list.toml --out s.csv", fails=True)
    assert "in truth" in cli("run list.toml")
    cli("review list.toml --out s.csv --count 3")
    edit("s.csv", ",,ref", ",no,ref")
    assert "share of the rows that are real" in cli("review list.toml --from s.csv")
    cli("export list.toml --out results")
    assert not {row["name"] for row in read("s.csv")} & {row["name"] for row in read("results/entities.csv")}


def test_pairs_are_reviewed_too(examples):
    cli("review match.toml --out s.csv --count 4")
    edit("s.csv", ",,ref", ",yes,ref")
    cli("review match.toml --from s.csv")
    cli("export match.toml --out results")
    ours = {(row["left_id"], row["right_id"]) for row in read("results/matches.csv") if row["source"] == "owner"}
    assert ours == {(row["left_id"], row["right_id"]) for row in read("s.csv")}


def test_a_round_is_planned_after_a_review_of_several_variables(campaign):
    Path("codes.csv").write_text("variable,label\npet,cat\npet,dog\ntone,warm\ntone,cold\n", encoding="utf-8")
    edit("c.toml", '[simulation]\ntruth = "truth.csv"', 'codebook = "codes.csv"\ndouble_code = 5\n[simulation]')
    with campaign.review() as review:
        review.label({item.ids: item.labels[0] for item in review.draw(4)})
    status = campaign.run()
    assert status.estimates["accuracy"].basis == "review"
    assert "alpha for pet" in status.summary.agreement
