from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from orchestrator.questions import AnswerLog
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.trust import Trust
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


def weigh(yes_odds):
    """Three of twelve workers on each of 600 items. `yes_odds` takes the label's sign, the looks and the worker."""
    random = np.random.default_rng(0)
    odds = random.normal(0, 5, 600)
    sign = np.where(random.random(600) < expit(odds), 1, -1)
    item = np.repeat(np.arange(600), 3)
    worker = random.random((600, 12)).argsort(axis=1)[:, :3].ravel()
    said = random.random(1_800) < expit(yes_odds(sign[item], odds[item], worker))
    annotations = Annotations(item, worker, said.astype(int), 600)
    return Trust(annotations, odds, odds), annotations.tally()[:, 1]


def test_a_crowd_that_echoes_the_looks_gets_no_weight():
    assert weigh(lambda sign, looks, worker: looks / 3)[0].weight == 0


def test_a_yes_from_a_crowd_that_leans_to_no_outweighs_a_no():
    trust, yeses = weigh(lambda sign, looks, worker: 2 * sign - 2)
    assert trust.weight == 1
    assert trust.evidence[yeses == 1].mean() > 0 > trust.evidence[yeses == 0].mean()


def test_the_gradient_is_that_of_the_loss():
    trust, _ = weigh(lambda sign, looks, worker: np.where(worker < 3, 1, 2 * sign))
    at = np.random.default_rng(1).normal(size=30)
    assert trust._loss(at)[1] == pytest.approx(approx_fprime(at, lambda x: trust._loss(x)[0], 0.01), abs=0.1)
