"""The owner's review, through each kind of job."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from orchestrator.errors import InputError
from orchestrator.estimates.population import ReviewPopulation
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import Answer, AnswerLog, Question
from tests.jobs.gather.world import listed, town_job
from tests.jobs.label.corpus import coaching, load, sheet, write
from tests.jobs.match import shop
from tests.jobs.match.test_job import PAIR, PEOPLE


def reviewed(job, log, count, answer):
    sample = job.draw_sample(log, count)
    final = {each.question: answer(*job.ids(each.question)) for each in sample}
    return replace(log, sample=[*log.sample, *sample], final={**log.final, **final})


def said(job, log, labels):
    find = job.questions_by_id(log)
    return replace(log, final={**log.final, **{find(ids): label for ids, label in labels.items()}})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Labels that the text can't predict, which the crowd misses half of. Most are in the north."""
    rows, random = coaching(600)[0], np.random.default_rng(1)
    north = np.arange(600) % 2
    truth = (random.random(600) < 0.2 + 0.4 * north).astype(int)
    rows = [(*row, "north" if each else "south", each) for row, each in zip(rows, north, strict=True)]
    job = load(tmp_path_factory.mktemp("study"), rows, "id,text,subject,object,region,north", by=["region"])
    heard = (truth * (random.random(600) < 0.5)).tolist()
    log = AnswerLog([Answer(job.problem.question(at), "w", label, 1) for at, label in enumerate(heard)])
    log = reviewed(job, log, 120, lambda name: int(truth[int(name[1:])]))
    return job, log, truth, job.outcome(log), rows


def test_shares_are_put_right_overall_and_within_groups(study):
    _, _, truth, outcome, _ = study
    shares = {row["group"]: row for row in sheet(outcome, "shares.csv") if row["label"] == 1}
    for group, true in {"": truth, "south": truth[::2], "north": truth[1::2]}.items():
        assert shares[group]["low"] < true.mean() < shares[group]["high"] < shares[group]["low"] + 0.25
        assert (shares[group]["basis"], shares[group]["rows"]) == ("review", len(true))
    assert list(outcome.summary.estimates) == ["accuracy", "precision", "recall", "share"]
    assert outcome.summary.headline == "600 items labelled"


def test_no_prediction_has_seen_its_own_label(study):
    job, log, _, outcome, _ = study
    first = next(iter(log.final))
    changed = job.outcome(replace(log, final={**log.final, first: 1 - log.final[first]}))
    before, after = sheet(outcome, "reviewed.csv"), sheet(changed, "reviewed.csv")
    assert after[0] == before[0] | {"label": 1 - before[0]["label"]}
    assert sum(1 / row["sampling_probability"] for row in before) == pytest.approx(600, rel=0.05)


def test_one_more_label_needs_no_new_prediction(study):
    job, log, truth, _, _ = study
    estimate = job.estimator(replace(log, final={}))
    widths = [
        -np.subtract(*estimate(replace(log, final=dict(list(log.final.items())[:count])))["share"].numbers[1:])
        for count in (10, 40, 120)
    ]
    assert widths == sorted(widths, reverse=True)
    assert not {each.question for each in job.draw_sample(log, len(truth))} & log.final.keys()


def test_the_regression_in_the_manual_recovers_what_the_labels_hide(study, tmp_path, monkeypatch):
    _, _, truth, outcome, rows = study
    (tmp_path / "results").mkdir()
    for name in ("labels.csv", "reviewed.csv"):
        write(tmp_path / "results" / name, ",".join(outcome.sheets[name].columns), outcome.sheets[name].rows)
    write(tmp_path / "items.csv", "id,text,subject,object,region,north", rows)
    manual, names = (Path(__file__).parents[2] / "docs/guides/check-figures.md").read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    assert names["low"][1] < truth[1::2].mean() - truth[::2].mean() < names["high"][1]
    assert names["low"][1] > 0.1


def test_a_review_replaces_known_and_reaches_every_copy(tmp_path):
    rows = [("007", "a fine day"), ("8", "a fine day"), ("9", "rain")]
    job = load(tmp_path, rows, "id,text", "Is it fine?", known=write(tmp_path / "known.csv", "id,label", [("007", 0)]))
    outcome = job.outcome(said(job, AnswerLog(), {("8",): 1}))
    assert [(row["label"], row["source"]) for row in sheet(outcome, "labels.csv")][:2] == [(1, "owner")] * 2
    assert sheet(outcome, "reviewed.csv")[0]["sampling_probability"] == ""
    with pytest.raises(InputError, match="'7' is no id"):
        job.questions_by_id(AnswerLog())(["7"])


def test_a_column_of_ids_makes_no_groups(tmp_path):
    with pytest.raises(InputError, match="'id', which has 101 different values"):
        load(tmp_path, coaching(101)[0], by=["id"])


def test_a_pair_that_is_no_candidate_can_be_made_a_match(tmp_path):
    job = shop.load(tmp_path, pairs=[PAIR, *shop.MATCHES])
    log = reviewed(job, said(job, AnswerLog(), {("2", "4"): 1}), 10, lambda *pair: int(pair in shop.MATCHES))
    summary = job.outcome(log).summary
    assert shop.matches(job, log) == {*shop.MATCHES, ("2", "4")}
    assert summary.estimates["matches"].numbers == (summary.found,) * 3 == (4, 4, 4)


def test_the_owner_overrules_a_cluster_and_implied_pairs_are_sampled(tmp_path):
    job = shop.load(tmp_path, PEOPLE, None, pairs=[PAIR, ("b", "a"), ("b", "c")])
    assert ("a", "c") in {job.ids(each.question) for each in job.draw_sample(AnswerLog(), 10)}
    log = said(job, AnswerLog(), {("c", "a"): 0, ("f", "e"): 1})
    assert shop.matches(job, log) == {("a", "b"), ("b", "c"), ("e", "f")}
    assert job.outcome(log).summary.found == 3
    with pytest.raises(InputError, match="paired with itself"):
        said(job, log, {("a", "a"): 1})


def test_gathered_rows_are_checked_and_those_found_later_are_not_vouched_for(tmp_path):
    job, random = town_job(tmp_path), np.random.default_rng(0)
    names = ["".join(random.choice(list("abcdefghijklmnop"), 9)).title() for _ in range(120)]
    lists = [
        listed(job, f"w{at}", *({"name": name, "country": "Monaco"} for name in names[at::12])) for at in range(12)
    ]
    log = reviewed(job, AnswerLog(lists[:6]), 40, lambda name: 1)
    first, later = (job.outcome(replace(log, answers=lists[:count])).summary.estimates["real"] for count in (6, 12))
    assert first.basis == "review"
    assert later.low < 0.7 < 0.9 < first.low
    outcome = job.outcome(said(job, log, {(f"{names[0]} (Monaco)",): 0}))
    assert (names[0], "owner") in {(row["name"], row["source"]) for row in sheet(outcome, "doubtful.csv")}
    assert len(job.most_useful(log, 100)) == 20


def test_agreement_comes_from_the_first_two_answers_on_double_coded_items(tmp_path):
    job = load(tmp_path, coaching(40)[0], double_code=10)
    chosen = job.double_coded()
    other = next(each for each in map(job.problem.question, range(40)) if each not in chosen)
    answers = [Answer(each, worker, at % 2, 1) for at, each in enumerate(chosen) for worker in "ab"]
    answers += [Answer(chosen[0], "c", 1, 2), Answer(other, "a", 0, 2), Answer(other, "b", 1, 2)]
    assert job.outcome(AnswerLog(answers)).summary.agreement["alpha"].value == 1
    assert not job.outcome(AnswerLog()).summary.agreement


def grown_accuracy(seed, more, old_rate=0.05):
    """300 rows, far more often wrong than the model thinks, join 600 of which 80 were drawn. Then `more` are."""
    random = np.random.default_rng(seed)
    yes, wrong = random.choice([0.05, 0.95], 900), random.random(900) < np.repeat([old_rate, 0.4], [600, 300])
    questions = [Question("tuple", str(at), 1) for at in range(900)]

    def reviewing(size, sample):
        final = {each.question: int((yes[(at := int(each.question.key))] > 0.5) != wrong[at]) for each in sample}
        population = ReviewPopulation(np.column_stack([1 - yes, yes])[:size], np.ones(size))
        parts = lambda _: population.posterior, questions.__getitem__, lambda question: int(question.key)
        log = AnswerLog(final=final, sample=sample)
        return Review(log, population, *parts, np.full(size, -1), rows=np.arange(size)[None])

    sample = [replace(each, among=bytes([1] * 600 + [0] * 300)) for each in reviewing(600, []).draw(80, seed)]
    sample += reviewing(900, sample).draw(more, seed)
    wrong_now = wrong.sum() - wrong[[int(each.question.key) for each in sample]].sum()
    return reviewing(900, sample).figures().accuracy(), 1 - wrong_now / 900


@pytest.mark.parametrize("more", [0, 5, 40, 150])
def test_intervals_hold_when_worse_rows_arrive_after_a_sample(more):
    found = [grown_accuracy(seed, more) for seed in range(60)]
    assert np.mean([each.low <= true <= each.high for each, true in found]) >= 0.85
    assert more < 40 or abs(np.mean([each.value - true for each, true in found])) < 0.015


def test_new_rows_are_taken_to_be_as_far_from_the_models_hopes_as_the_checked_ones():
    found = [grown_accuracy(seed, 0, old_rate=0.4) for seed in range(60)]
    assert abs(np.mean([each.value - true for each, true in found])) < 0.02
