"""Label jobs with a codebook, of one variable or several."""

import csv
import random
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import orchestrator
from orchestrator.errors import InputError
from orchestrator.hits import forms
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.label.variables import load
from orchestrator.questions import CANT_TELL, USUAL_PRICES, Answer, AnswerLog, Question, Situation
from orchestrator.simulation.label import crowd
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.votes.quality import assess
from tests.jobs.label.corpus import sheet, write

CONFIG = Path(__file__).parents[3] / "config"
DATA = CONFIG / "data" / "requests"
TOPICS = ["roads", "waste", "parks", "noise"]


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


TRUTH = {row["id"]: row for row in rows(DATA / "truth.csv")}


def topics(folder, **settings):
    codebook = write(folder / "codebook.csv", "label", [[each] for each in TOPICS])
    return job_of(codebook, **settings)


def job_of(codebook=DATA / "codebook.csv", **settings):
    return load(LabelSettings(items=DATA / "messages.csv", question="Which?", codebook=codebook, **settings), Context())


def item(name):
    return Question("tuple", f"item {name}", 5, {"id": name})


def asked(job, log, **situation):
    return job.propose(Situation(log, USUAL_PRICES, 10_000, **situation)).asks


def test_from_init_to_export(tmp_path, monkeypatch):
    fill = forms.fill
    monkeypatch.setattr(forms, "fill", lambda *said: fill(*said) | {forms.note_name(said[1]): "<b>Hm</b>"})
    campaign = orchestrator.init(
        DATA / "messages.csv", out=tmp_path / "c.toml", classes="roads, waste,parks,noise", budget="6"
    )
    assert [row["label"] for row in rows(tmp_path / "codebook.csv")] == TOPICS
    write(tmp_path / "truth.csv", "id,label", [(name, row["topic"]) for name, row in TRUTH.items()])
    write(tmp_path / "known.csv", "id,label", [(name, row["topic"].upper()) for name, row in [*TRUTH.items()][:12]])
    text = campaign.path.read_text().replace("# max_rounds = 40", "max_rounds = 3").replace("# known", "known")
    more = '[simulation]\ntruth = "truth.csv"\naccuracy = 0.95\n[workers]\nscreening_questions = 4\ngold_share = 0.1\n'
    campaign.path.write_text(text + more)
    campaign = orchestrator.Campaign(campaign.path)
    assert campaign.check().ok
    campaign.run()
    campaign.export(tmp_path / "out")
    labels, shares, answers = (rows(tmp_path / "out" / f"{name}.csv") for name in ("labels", "shares", "answers"))
    right = sum(row["label"] == TRUTH[row["id"]]["topic"] for row in labels) / len(TRUTH)
    assert right > 0.85
    assert campaign.status().truth == {"accuracy": pytest.approx(right)}
    assert [row["source"] for row in labels[:12]] == ["owner"] * 12
    assert min(float(row["probability"]) for row in labels) >= 1 / 4
    assert [row["label"] for row in shares] == TOPICS
    assert sum(float(row["share"]) for row in shares) == pytest.approx(1, abs=0.001)
    assert {row["answer"] for row in answers if row["kind"] == "tuple"} == set(TOPICS)
    assert {row["note"] for row in answers if row["kind"] == "tuple"} == {"<b>Hm</b>"}
    report = campaign.report(tmp_path / "report.html").read_text()
    assert "Confusion matrix of workers" in report
    assert "&lt;b&gt;Hm" in report


def test_several_variables_from_run_to_review(tmp_path):
    shutil.copytree(DATA, tmp_path / "data" / "requests")
    write(tmp_path / "known.csv", "id,topic,danger", [row.values() for row in [*TRUTH.values()][:12]])
    text = (CONFIG / "codebook.toml").read_text().replace("max_rounds = 8", "max_rounds = 3")
    text = text.replace("[simulation]", 'known = "known.csv"\ndouble_code = 10\n[simulation]')
    (tmp_path / "c.toml").write_text(f"{text}accuracy = 0.95\n[workers]\nscreening_questions = 4\ngold_share = 0.1\n")
    campaign = orchestrator.Campaign(tmp_path / "c.toml")
    campaign.run()
    with campaign.review() as review:
        drawn = review.draw(21)
        review.label({each.ids: TRUTH[each.ids[0]][each.ids[1]] for each in drawn})
    assert Counter(each.ids[1] for each in drawn) == {"topic": 11, "danger": 10}
    status = campaign.status()
    accuracies = ["accuracy", "accuracy for topic", "accuracy for danger"]
    assert min(status.truth[name] for name in accuracies) > 0.85
    assert {status.summary.estimates[name].basis for name in accuracies} == {"review"}
    assert "recall for danger" in status.summary.estimates
    assert "alpha for topic" in status.summary.agreement
    assert all(worker.accuracy > 0.7 for worker in campaign.workers() if worker.answers > 15)
    campaign.export(tmp_path / "out")
    long, wide, reviewed = (rows(tmp_path / "out" / f"{name}.csv") for name in ("labels", "labels_wide", "reviewed"))
    assert {(row["id"], row["variable"]): row["label"] for row in long} == {
        (row["id"], name): row[name] for row in wide for name in ("topic", "danger")
    }
    assert {(row["id"], row["variable"]) for row in reviewed} == {each.ids for each in drawn}
    assert campaign.report(tmp_path / "report.html").read_text().count("matrix of the checking sample") == 2


def test_an_item_is_asked_once_for_all_variables_and_shows_no_guess():
    job = job_of()
    asks = asked(job, AnswerLog())
    assert (
        len({ask.question for ask in asks}) == len(asks) <= max(len(asked(j, AnswerLog())) for j in job.jobs.values())
    )
    (choices,) = {repr(job.card(ask.question).choices) for ask in asks if ask.question.kind == "tuple"}
    assert choices.index("roads") < choices.index("waste") < choices.index("could get hurt")


def test_the_owner_overrules_an_expert_on_one_variable():
    job = job_of()
    own = job.questions_by_id(AnswerLog())(["R001", "Topic"])
    final = {own: "parks", item("R001"): {"topic": "noise", "danger": "yes"}}
    final[item("R002")] = {"topic": CANT_TELL, "danger": "no"}
    labels = sheet(job.outcome(AnswerLog(final=final)), "labels.csv")
    decided = {(row["id"], row["variable"]): row["label"] for row in labels if row["source"] == "owner"}
    assert decided == {("R001", "topic"): "parks", ("R001", "danger"): "yes", ("R002", "danger"): "no"}


def test_rounds_go_on_while_the_owner_checks_one_variable():
    job = job_of()
    sample = job.draw_sample(AnswerLog(), 4)
    log = AnswerLog(sample=sample, final={sample[0].question: "roads"})
    assert asked(job, log)
    estimates = job.outcome(log).summary.estimates
    assert [estimates[f"accuracy{name}"].basis for name in ("", " for topic", " for danger")] == [
        "model",
        "review",
        "model",
    ]


def test_a_rule_gives_one_class_of_one_variable(tmp_path):
    rules = write(tmp_path / "rules.csv", "rule,variable,label", [("pothole", "topic", "Roads")])
    job = job_of(rules=rules)
    (rule,) = [ask.question for ask in asked(job, AnswerLog()) if ask.question.detail.get("rule") == "pothole"]
    assert rule.key == "topic: rule pothole => roads"
    assert "has “pothole”, the answer is nearly always “roads”" in job.card(rule).prompt
    log = AnswerLog([Answer(rule, "w", 1, 1)])
    assert rule not in [ask.question for ask in asked(job, log)]
    first = sheet(job.outcome(log), "rules.csv")[0]
    assert [first[name] for name in ("variable", "rule", "label", "status")] == [
        "topic",
        "pothole",
        "roads",
        "accepted",
    ]


def test_what_nobody_can_tell_is_given_up_and_shown_to_the_owner(tmp_path):
    job = topics(tmp_path)
    everything = {"answers_left": 10_000, "rounds_left": 1}
    log = AnswerLog([Answer(item("R007"), "a", CANT_TELL, 1, note="Two topics"), Answer(item("R008"), "a", "parks", 1)])
    assert item("R007") in [ask.question for ask in asked(job, log, **everything)]
    log = replace(log, answers=[*log.answers, Answer(item("R007"), "b", CANT_TELL, 2)])
    assert item("R007") not in [ask.question for ask in asked(job, log, **everything)]
    outcome = job.outcome(log)
    worst = sheet(outcome, "confusing.csv")[0]
    assert [worst[name] for name in ("id", "cant_tell", "disagreeing", "notes")] == ["R007", 2, 0, "Two topics"]
    assert {row["answer"]: row["answers"] for row in sheet(outcome, "confusion.csv")} == {CANT_TELL: 2, "parks": 1}


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
def test_with_no_codebook_cant_tell_is_neither_yes_nor_no(strategy):
    job = job_of(None, strategy=strategy)
    log = AnswerLog([Answer(item("R007"), worker, CANT_TELL, 1, note="Unclear") for worker in "ab"])
    assert item("R007") not in [ask.question for ask in asked(job, log, answers_left=10_000, rounds_left=1)]
    outcome = job.outcome(log)
    assert not any(row["yes_answers"] or row["no_answers"] for row in sheet(outcome, "labels.csv"))
    assert [(row["id"], row["cant_tell"]) for row in sheet(outcome, "confusing.csv")] == [("R007", 2)]


def test_one_who_can_never_tell_is_flagged():
    said = [(worker, name, row["topic"]) for name, row in [*TRUTH.items()][:30] for worker in "abc"]
    answers = [Answer(item(name), worker, CANT_TELL if worker == "c" else label, 1) for worker, name, label in said]
    assert [list(each.flags) for each in assess(AnswerLog(answers), {}, {}, TOPICS)] == [[], [], [CANT_TELL]]


def test_a_wrong_simulated_answer_is_any_other_class_evenly(tmp_path):
    truth = write(tmp_path / "truth.csv", "id,label", [(name, "waste") for name in TRUTH])
    workers = crowd(topics(tmp_path), SimulationSettings(truth=truth, accuracy=0.7), 1)
    said = Counter(workers.reply(worker, item(name)).value for name in TRUTH for worker in "abcdefghij")
    assert [said[each] / said.total() for each in TOPICS] == pytest.approx([0.1, 0.7, 0.1, 0.1], abs=0.02)


def test_recorded_answers_have_the_codebooks_labels(tmp_path):
    path = write(tmp_path / "one.csv", "id,worker,label", [("R001", "a", "Noise"), ("R001", "b", "Can’t tell")])
    replay = crowd(topics(tmp_path), SimulationSettings(recorded=path), 1)
    assert replay.answers == {"item R001": {"a": "noise", "b": CANT_TELL}}
    path = write(tmp_path / "two.csv", "id,worker,topic,danger", [("R001", "a", "noise", "")])
    replay = crowd(job_of(), SimulationSettings(recorded=path), 1)
    assert replay.answers == {"item R001": {"a": {"topic": "noise", "danger": CANT_TELL}}}


def test_a_card_that_fits_no_page_is_refused_before_the_start(tmp_path):
    items = write(
        tmp_path / "items.csv", "id,text", [*((at, f"word {at}") for at in range(99)), ("z", "long " * 7_990)]
    )
    campaign = orchestrator.init(items, out=tmp_path / "c.toml", classes=["a", "b"])
    write(tmp_path / "codebook.csv", "label,definition", [(at, str(7 ** (300 + at))) for at in range(200)])
    assert "The page for item z takes" in " ".join(campaign.check().problems)


def test_init_never_takes_an_id_for_the_text(tmp_path):
    items = write(tmp_path / "items.csv", "id,title", [("a b c", "x"), ("d e f", "y")])
    assert orchestrator.init(items, out=tmp_path / "c.toml", classes="a,b").settings.job.text == "title"
    with pytest.raises(InputError, match="only ids and codes"):
        orchestrator.init(write(items, "id,code", [("a", "x1"), ("b", "x2")]), out=tmp_path / "d.toml", question="A?")
    with pytest.raises(InputError, match="different labels"):
        orchestrator.init(DATA / "messages.csv", out=tmp_path / "d.toml", classes="a,A")


def test_a_lone_answer_mostly_stands_against_a_classifier_that_can_predict_nothing(tmp_path):
    job, chance = topics(tmp_path), random.Random(0)
    said = {name: chance.choice(TOPICS) for name in list(TRUTH)[:60]}
    answers = [Answer(item(name), f"w{at % 12}", value, 1) for at, (name, value) in enumerate(said.items())]
    answers += [replace(answers[0], worker="x", value=next(each for each in TOPICS if each != answers[0].value))]
    labelling = job.strategy.labelling(AnswerLog(answers))
    found = [TOPICS[labelling.posterior[job.problem.index(item(name))].argmax()] for name in said]
    assert sum(ours == theirs for ours, theirs in zip(found, said.values(), strict=True)) >= 0.9 * len(said)
