import numpy as np
import pytest

from orchestrator.engines.crowdgame.problem import Source
from orchestrator.learning.classifier import two_classes
from orchestrator.questions import Answer, AnswerLog
from orchestrator.simulation.label import crowd
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.settings import SimulationSettings
from tests.jobs.label.corpus import coaching, load, sheet, write

ROWS, LABELS = coaching()


def run(folder, job, labels, answers, accuracy=0.97):
    truth = write(folder / "truth.csv", "id,label", zip(job.items.ids, labels, strict=True))
    workers = crowd(job, SimulationSettings(truth=truth, accuracy=accuracy), 1)
    outcome = job.outcome(rehearse(job, workers, 10**6, max_answers=answers, max_rounds=12).log)
    found = np.array([row["label"] for row in sheet(outcome, "labels.csv")])
    return 2 * (found & labels).sum() / (found.sum() + labels.sum()), outcome


def test_a_directed_relation_is_learned_from_a_fraction_of_the_items(tmp_path):
    f1, outcome = run(tmp_path, load(tmp_path, ROWS), LABELS, 200)
    assert f1 > 0.95
    assert outcome.summary.found == pytest.approx(LABELS.sum(), abs=8)


def test_plain_text_is_labelled_with_no_help_from_the_question(tmp_path):
    labels = np.array([int("trains" in row[1] or "sued" in row[1]) for row in ROWS])
    job = load(tmp_path, [row[:2] for row in ROWS], "id,text", "Is this of interest?")
    assert run(tmp_path, job, labels, 200)[0] > 0.95


def test_the_paper_strategy_draws_rules_from_a_first_round_and_exports_them(tmp_path):
    f1, outcome = run(tmp_path, load(tmp_path, ROWS, strategy="paper", rule_share=0.4), LABELS, 1500)
    rules = sheet(outcome, "rules.csv")
    accepted = [rule for rule in rules if rule["status"] == "accepted"]
    assert f1 > 0.95
    assert {rule["label"] for rule in accepted} == {0, 1}
    assert all(rule["examples"] and outcome.rule_examples[rule["rule"]] for rule in accepted)
    assert "rule" in {row["source"] for row in sheet(outcome, "labels.csv")}

    again = load(tmp_path, ROWS, rules=write(tmp_path / "rules.csv", ",".join(rules[0]), map(dict.values, accepted)))
    given = again.problem.rules(again.problem.known)
    assert dict(zip(given.text, given.coverage, strict=True)) == {rule["rule"]: rule["coverage"] for rule in accepted}


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
@pytest.mark.parametrize("count", [1, 3, 60])
def test_a_dry_run_needs_no_truth_and_few_items(tmp_path, strategy, count):
    job = load(tmp_path, ROWS[:count], strategy=strategy)
    log = rehearse(job, crowd(job, SimulationSettings(), 1), 10**6, max_rounds=4).log
    assert log.answers
    assert len(sheet(job.outcome(log), "labels.csv")) == count


def test_an_item_is_not_scored_by_its_own_answer(tmp_path):
    problem = load(tmp_path, ROWS).problem
    evidence = np.where(np.arange(len(ROWS)) < 200, 4.0 * (2 * LABELS - 1), 0)
    flipped = evidence * np.where(np.arange(len(ROWS)) == 0, -1, 1)
    honest, misled = (np.diff(problem.scores(two_classes(each), 0))[0] for each in (evidence, flipped))
    assert honest == pytest.approx(misled, abs=0.7)


def test_the_owners_labels_stand_and_correct_a_crowd_that_reads_the_question_too_narrowly(tmp_path):
    job = load(tmp_path, ROWS)
    questions = [job.problem.question(at) for at in range(len(ROWS))]
    narrow = [int(label and "trains" in row[1]) for row, label in zip(ROWS, LABELS, strict=True)]
    answers = [Answer(q, worker, said, 1) for q, said in zip(questions, narrow, strict=True) for worker in "ab"]
    final = dict(zip(questions[:100], LABELS.tolist(), strict=False))
    before, after = (job.strategy.labelling(AnswerLog(answers, final=given)) for given in ({}, final))
    assert (after.probability[:100] == LABELS[:100]).all()
    assert (after.source[:100] == Source.OWNER).all()
    missed = [np.mean(each.probability[100:][LABELS[100:] == 1] < 0.5) for each in (before, after)]
    assert missed[0] > 0.6 and missed[1] < 0.2
