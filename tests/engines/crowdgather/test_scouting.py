"""Finding the full places of a sparse domain."""

import numpy as np
import pytest

from orchestrator.engines.crowdgather.adaptive.scouting import PILOT_ANSWERS
from orchestrator.engines.crowdgather.glances import BANDS, glance, ratings
from orchestrator.questions import CANT_TELL, Answer, AnswerLog
from orchestrator.simulation.gather import Knowledge
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import NO_FEE, Unwatched
from testbed.gather_domains import Recipe, zipf
from tests.jobs.gather.world import asked, listed, node, town_job

SPARSE = Recipe("sparse", 1500, [(5, 120)], zipf(2), unevenness=1.7)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    case, results = SPARSE.write(tmp_path_factory.mktemp("sparse")), {}
    for guesses in (0, 1):
        job = case.job(0)
        crowd = case.crowd(job, 0)
        crowd.knowledge = Knowledge(guesses=guesses)
        results[guesses] = job, rehearse(Unwatched(job.engine), crowd, 5000, prices=NO_FEE, max_rounds=12).log
    return results


def test_noisy_ratings_find_more_than_they_cost(played):
    informed, blind = (len(job.engine.entity_set(log).entities) for job, log in played.values())
    assert informed > 1.05 * blind


def test_a_crowd_that_guesses_gets_only_the_pilot(played):
    job, log = played[1]
    assert 0 < sum(answer.question.kind == "glance" for answer in log.answers) <= PILOT_ANSWERS
    assert not job.engine.expected_gains(log).sizes.raters.credible


def test_no_ratings_are_bought_in_the_last_round_or_while_some_are_out(played):
    job, log = played[0]
    first = [answer for answer in log.answers if answer.round == 1]
    (pilot,) = asked(job, first, "glance")
    assert not asked(job, first, "glance", rounds_left=1)
    assert not asked(job, first, "glance", open={pilot: 1})


def test_lists_in_some_places_say_what_to_expect_of_the_others(tmp_path):
    job = town_job(tmp_path)
    asked_about = [node(job, country="USA"), node(job, country="France"), node(job, country="Spain")]

    def monaco(count):
        answers = [
            listed(job, "a", *(f"Town {at} {n}" for n in range(count)), under=under, k=200, no_more=True)
            for at, under in enumerate(asked_about)
        ]
        sizes = job.engine.expected_gains(AnswerLog(answers)).sizes
        return np.median(sizes.quantiles(job.domain.array([node(job, country="Monaco")]), 5))

    assert monaco(100) > 4 * monaco(3)


def test_anything_but_a_band_is_no_idea(tmp_path):
    job = town_job(tmp_path)
    question = glance(job.domain, job.domain.children(job.domain.root)[:3], "1.1")
    log = AnswerLog([Answer(question, "a", {"1": BANDS[2], "2": CANT_TELL, "3": "<b>"}, 1)])
    assert [rating.band for rating in ratings(log)] == [2, None, None]
    assert job.card(question).places[0] == [("country", "France")]
    assert job.outcome(log).summary.found == 0
