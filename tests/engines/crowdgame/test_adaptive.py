from dataclasses import replace

import numpy as np
import pytest

from orchestrator.questions import Answer, AnswerLog
from testbed.generated_records import Shape, paper, person
from tests.jobs.match.shop import accuracy, generated, play, situation

SHAPES = {
    "linking": Shape(paper, [(1, 1), (1, 2), (1, 0), (0, 1)], 0.4, 300),
    "duplicates": Shape(person, [(1,), (2,), (4,)], 0.25, 200),
}


@pytest.fixture(scope="module", params=SHAPES)
def world(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    return generated(folder, SHAPES[request.param]), folder


def error(job, folder, log=None):
    precision, recall = accuracy(job, folder, log or AnswerLog())
    return 1 - 2 * precision * recall / (precision + recall)


def test_answers_remove_most_of_the_error_and_the_intervals_hold(world):
    job, folder = world
    log = play(job, folder, 600)
    assert error(job, folder, log) < error(job, folder) / 2
    precision = job.outcome(log).summary.estimates["precision"]
    assert precision.low <= accuracy(job, folder, log)[0] <= precision.high


def test_a_poor_crowd_still_helps(world):
    assert error(*world, play(*world, 1_500, accuracy=None)) < error(*world)


def test_a_majority_vote_helps_too(world):
    job, folder = world
    plain = replace(job.strategy, votes="majority")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "strategy", plain)
        assert error(job, folder, play(job, folder, 600)) < error(job, folder)


def test_it_stops_when_more_answers_would_not_help(world):
    job, folder = world
    log = play(job, folder, 10**6, accuracy=1, rounds=40)
    assert len(log.answers) < job.problem.size / 2
    assert not job.propose(situation(log)).asks


def test_a_round_is_an_even_share_of_the_tighter_cap(world):
    job, _ = world
    for caps in ({"money_left": 4_000}, {"answers_left": 1_000}):
        plan = job.propose(situation(**caps))
        assert sum(ask.answers for ask in plan.asks) == pytest.approx(100, abs=2)
        assert len({ask.question for ask in (*plan.asks, *plan.spares)}) == len(plan.asks) + len(plan.spares)
    assert job.propose(situation(money_left=0)).asks


def test_the_last_round_orders_second_answers_at_once(world):
    assert max(ask.answers for ask in world[0].propose(situation(rounds_left=1, answers_left=900)).asks) > 1


def test_open_and_unanswerable_questions_are_left_alone(world):
    job, _ = world
    first = job.propose(situation())
    asked = {ask.question for ask in first.asks}
    assert job.propose(situation()) == first
    for later in (
        situation(open=dict.fromkeys(asked, 1)),
        situation(AnswerLog(unanswerable=frozenset(question.key for question in asked))),
    ):
        again = {ask.question for ask in job.propose(later).asks}
        assert again
        assert not again & asked


def test_a_few_answers_that_nothing_has_checked_stand_but_teach_little(world):
    job, _ = world
    before = job.strategy.labelling(AnswerLog()).probability
    likely = np.flatnonzero(before > 0.5)
    asked = likely[np.argsort(before[likely])[:15]]
    log = AnswerLog([Answer(job.problem.question(at), "misses", 0, 1) for at in asked.tolist()])
    after = job.strategy.labelling(log).probability
    assert (after[asked] < 0.5).all()
    assert (after > 0.5).sum() > 0.7 * len(likely)
