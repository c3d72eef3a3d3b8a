import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from PIL import Image

from orchestrator import Campaign
from orchestrator.errors import InputError
from orchestrator.questions import Opinion
from tests.review.conftest import cli, read, write

CLASSES = ("red", "green", "blue")
TRUTH = {str(at): Random(at).choice(CLASSES) for at in range(240)}
CAMPAIGN = """
budget = "{budget}"
max_rounds = 3
[label]
items = "items.csv"
question = "Which colour?"
codebook = "codebook.csv"
embeddings = "none"
[marketplace]
kind = "{kind}"
[simulation]
truth = "truth.csv"
accuracy = 0.9
"""


def right_on(share):
    random = Random(0)
    return {name: label if random.random() < share else random.choice(CLASSES) for name, label in TRUTH.items()}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """The texts say nothing, so all that is known of an unanswered item comes from the machines."""
    monkeypatch.chdir(tmp_path)
    write("items.csv", [{"id": name, "text": f"Sample {name}"} for name in TRUTH])
    write("codebook.csv", [{"label": label} for label in CLASSES])

    def start(kind="solo", budget="3.00", **machines):
        for name, labels in {"truth": TRUTH, **machines}.items():
            write(f"{name}.csv", [{"id": key, "label": label} for key, label in labels.items()])
        tables = "".join(f'[[machines]]\nname = "{name}"\nanswers = "{name}.csv"\n' for name in machines)
        Path("c.toml").write_text(CAMPAIGN.format(kind=kind, budget=budget) + tables, encoding="utf-8")
        return Campaign("c.toml")

    return start


def labels(campaign):
    cli("export c.toml --out out")
    return {row["id"]: row for row in read("out/labels.csv")}


def check(campaign, count):
    with campaign.review() as review:
        review.label({item.ids[0]: TRUTH[item.ids[0]] for item in review.draw(count)})


def test_a_solo_study_starts_from_the_machine_and_the_owner_measures_it(start):
    said = right_on(0.75)
    campaign = start(bot=said)
    assert {name: (row["label"], row["source"]) for name, row in labels(campaign).items()} == {
        name: (label, "machine") for name, label in said.items()
    }
    assert json.loads(cli("status c.toml --json"))["estimates"]["accuracy"]["value"] < 0.9
    check(campaign, 100)
    assert Counter(row["source"] for row in labels(campaign).values())["owner"] == 100
    for row in read("out/shares.csv"):
        assert row["basis"] == "review"
        assert float(row["low"]) - 0.01 < Counter(TRUTH.values())[row["label"]] / len(TRUTH) < float(row["high"]) + 0.01
    page = " ".join(campaign.report().read_text(encoding="utf-8").split())
    measured = float(page.split("alone is right on ")[1].split("%")[0]) / 100
    assert measured == pytest.approx(sum(said[name] == TRUTH[name] for name in TRUTH) / len(TRUTH), abs=0.07)
    assert "“bot” gave 240 labels, which were read from bot.csv" in page


def test_rows_that_the_machine_never_saw_follow_its_labels_on_similar_texts(start):
    fruit = {"red": "ripe cherry", "green": "fresh lime", "blue": "wild berry"}
    write("items.csv", [{"id": name, "text": f"{fruit[label]} {name}"} for name, label in TRUTH.items()])
    campaign = start(bot=dict(list(TRUTH.items())[:120]))
    assert {name: row["label"] for name, row in labels(campaign).items()} == TRUTH
    write("new.csv", [{"id": label, "text": f"a {text}"} for label, text in fruit.items()])
    cli("predict c.toml new.csv --out predicted.csv")
    assert [row["label"] for row in read("predicted.csv")] == list(fruit)


def test_a_copy_of_a_machine_adds_no_confidence(start):
    once = start(bot=right_on(0.75))
    check(once, 40)
    alone, twice = labels(once), labels(start(bot=right_on(0.75), copy=right_on(0.75)))
    assert all(abs(float(row["probability"]) - float(twice[name]["probability"])) < 0.04 for name, row in alone.items())


@pytest.mark.parametrize("useless", [right_on(0), dict.fromkeys(TRUTH, "red")])
def test_a_useless_machine_gets_neither_credit_nor_money(start, useless):
    campaign = start(bot=dict(list(useless.items())[:200]))
    check(campaign, 100)
    assert "machine" not in {row["source"] for row in labels(campaign).values()}
    with campaign.desk() as desk:
        assert not desk.job.for_machine(desk.log(), "bot", 0.01, 100)


def test_a_dry_run_uses_the_file_and_counts_no_machine_as_a_worker(start):
    campaign = start("simulated", bot=right_on(0.85))
    cli("run c.toml")
    assert sum(row["label"] == TRUTH[name] for name, row in labels(campaign).items()) > 0.85 * len(TRUTH)
    assert campaign.status().answers == len(campaign.log().answers) > 0
    assert "bot" not in {each.worker for each in campaign.workers()}


@pytest.mark.parametrize(("kind", "calls"), [("solo", 200), ("simulated", 95)])
def test_a_paid_machine_leaves_people_their_share_however_often_it_is_asked(start, kind, calls):
    with start(kind, bot=right_on(1)).desk() as desk:
        log, given = desk.log(), {}
        log.machines["paid"] = given
        for _ in range(3):
            given |= dict.fromkeys(desk.job.for_machine(log, "paid", 0.125, 25 - len(given) / 8), Opinion("red"))
    assert len(given) == pytest.approx(calls, abs=3)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("1,purple,", "line 3: the label is 'purple'"),
        ("999,red,", "line 3: '999' is no id"),
        ("0,blue,", "line 3: an earlier line"),
        ("1,red,85", "line 3: the probability is 85"),
    ],
)
def test_a_wrong_row_is_named(start, row, problem):
    campaign = start(bot=TRUTH)
    Path("bot.csv").write_text(f"id,label,probability\n0, Red ,0.9\n{row}\n2,,\n", encoding="utf-8")
    with pytest.raises(InputError, match=problem):
        campaign.log()


def test_a_mistake_in_the_second_table_gets_its_own_line(start):
    start(bot=TRUTH)
    with Path("c.toml").open("a", encoding="utf-8") as file:
        file.write('[[machines]]\nname = "!"\nanswers = "bot.csv"\n')
    assert "line 18: [machines] name" in cli("check c.toml", fails=True)


def test_a_machines_own_probabilities_say_where_it_is_wrong(start):
    said = right_on(0.7)
    campaign, wrong = start(bot=said), {name for name in TRUTH if said[name] != TRUTH[name]}
    write("bot.csv", [{"id": key, "label": said[key], "probability": 0.4 if key in wrong else 0.95} for key in said])
    check(campaign, 40)
    left = sorted((float(row["probability"]), key) for key, row in labels(campaign).items() if row["source"] != "owner")
    assert {key for _, key in left[:20]} <= wrong


def test_a_file_labels_each_of_several_variables(start):
    campaign, size = start(bot=TRUTH), {name: ("big", "small")[int(name) % 2] for name in TRUTH}
    variables = {"colour": TRUTH, "size": size}
    codes = [(name, label) for name, said in variables.items() for label in sorted(set(said.values()))]
    write("codebook.csv", [{"variable": name, "question": f"Which {name}?", "label": label} for name, label in codes])
    rows = [{"id": key, "variable": name, "label": said[key]} for name, said in variables.items() for key in said]
    write("bot.csv", rows)
    write("truth.csv", rows)
    labels(campaign)
    found = {(row["id"], row["variable"], row["label"], row["source"]) for row in read("out/labels.csv")}
    assert found == {(*row.values(), "machine") for row in rows}


def test_of_bare_images_people_first_get_those_that_no_machine_has_labelled(start):
    start("simulated", "1.00", bot=dict(list(TRUTH.items())[:230]))
    for name in TRUTH:
        Image.new("RGB", (8, 8), (int(name), 0, 0)).save(f"{name}.png")
    write("items.csv", [{"id": name, "photo": f"{name}.png"} for name in TRUTH])
    Path("c.toml").write_text(Path("c.toml").read_text().replace("[label]", '[label]\nimage = "photo"'))
    cli("run c.toml")
    assert {row["source"] for row in labels(Campaign("c.toml")).values()} == {"crowd", "machine"}
