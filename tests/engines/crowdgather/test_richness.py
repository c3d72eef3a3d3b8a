import numpy as np
import pytest

from orchestrator.engines.crowdgather.richness.population import LogPosterior
from orchestrator.questions import AnswerLog
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import NO_FEE, Unwatched
from testbed.gather_domains import Recipe, lognormal, zipf
from tests.jobs.gather.world import flat_job, listed, node, town_job

NAMES = [f"Thing {number}" for number in range(3000)]


def estimates(job, answers):
    return job.outcome(AnswerLog(answers)).summary.estimates


def drawn(job, lists, size=3000):
    """Lists of 20, by Zipf's law, and all the names in them."""
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, size + 1)
    rows = [rng.choice(NAMES[:size], 20, replace=False, p=weights / weights.sum()).tolist() for _ in range(lists)]
    return [listed(job, f"w{at}", *row) for at, row in enumerate(rows)], sorted(set().union(*rows))


@pytest.mark.parametrize("tilt", [0, 3])
def test_the_log_posteriors_gradient_is_right(tmp_path, tilt):
    case = Recipe("steep", 600, [(3, 12), (2,)], zipf(1.5)).write(tmp_path)
    job = case.job(0, prices="time")
    answers = rehearse(Unwatched(job.engine), case.crowd(job, 0), 1500, prices=NO_FEE, max_rounds=4).log.answers
    richness = job.engine.richness(AnswerLog([*answers, *answers[:3]]))
    log_posterior = LogPosterior(richness.entity_set, richness.exhaustion.samples, richness.shares, richness.rng())
    point, step = richness.population.parameters + 0.1, 0.003

    def value(moved):
        return log_posterior.evaluate(moved, tilt)[0]

    numeric = [(value(point + nudge) - value(point - nudge)) / (2 * step) for nudge in step * np.eye(len(point))]
    assert log_posterior.evaluate(point, tilt)[1] == pytest.approx(numeric, abs=0.05, rel=0.01)


def test_the_estimates_hold_the_truth(tmp_path):
    case = Recipe("mild", 900, [(4,)], lognormal(0.8)).write(tmp_path)
    job = case.job(0)
    crowd = case.crowd(job, 0)
    played = rehearse(Unwatched(job.engine), crowd, 5000, prices=NO_FEE, max_rounds=8)
    summary = job.outcome(played.log).summary
    remaining, next_ten = summary.estimates["remaining"], summary.estimates["next_10"]
    assert remaining.low <= 900 - summary.found < 4 * remaining.low and remaining.high is None
    assert sum(part.value for part in summary.breakdown.values()) == pytest.approx(remaining.value, abs=3)
    more = rehearse(job, crowd, 6000, prices=NO_FEE, max_rounds=10, after=played)
    assert next_ten.low <= job.outcome(more.log).summary.found - summary.found <= next_ten.high < 4 * next_ten.low


@pytest.mark.parametrize("lists", [0, 1, 3, 12])
@pytest.mark.parametrize("last", [(), ("Last",)])
def test_one_stray_claim_of_no_more_changes_little(lists, last):
    job = flat_job()
    answers, names = drawn(job, lists)
    before = estimates(job, answers)
    after = estimates(job, [*answers, listed(job, "lazy", *last, k=20, exclude=names, no_more=True)])
    assert after["remaining"].low >= 0.7 * before["remaining"].low and after["remaining"].high is None
    assert after["remaining"].value >= 0.7 * before["remaining"].value
    assert after["next_10"].value >= 0.6 * before["next_10"].value


@pytest.mark.parametrize("no_more", [False, True])
@pytest.mark.parametrize("shown", [0, 10, 200])
def test_empty_lists_from_several_workers_bring_it_down(no_more, shown):
    job = flat_job()
    answers = [listed(job, "a", *NAMES[:20]), listed(job, "b", *NAMES[20:40])]
    empty = [listed(job, worker, k=20, exclude=NAMES[: min(shown, 40)], no_more=no_more) for worker in "cdefg"]
    before, after = estimates(job, answers), estimates(job, answers + empty)
    assert before["remaining"].low > 50 and after["remaining"].low <= 10
    assert after["remaining"].value < before["remaining"].value / 10
    assert after["next_10"].low == 0 and after["next_10"].value <= 10
    assert (after["remaining"].high is not None) == (no_more and shown == 200)
    revived = estimates(job, [*answers, *empty, listed(job, "h", *NAMES[40:60])])
    assert revived["remaining"].low > 50 and revived["remaining"].high is None


def test_one_workers_empty_lists_count_for_less():
    job = flat_job()
    answers, _ = drawn(job, 10)
    one, several = ([listed(job, worker, k=20) for worker in workers] for workers in ("aaaaa", "abcde"))
    assert estimates(job, answers + one)["remaining"].low > 3 * estimates(job, answers + several)["remaining"].low


def test_only_a_part_that_several_workers_close_has_an_upper_bound(tmp_path):
    job = town_job(tmp_path)
    monaco, spain = node(job, country="Monaco"), node(job, country="Spain")
    answers = [listed(job, worker, "Monte Carlo", under=monaco, k=5, no_more=True) for worker in "abc"]
    answers.append(listed(job, "d", "Madrid", under=spain, k=5, no_more=True))
    summary = job.outcome(AnswerLog(answers)).summary
    highs = {name: part.high for name, part in summary.breakdown.items() if part.high is not None}
    assert highs == {"country: Monaco": 1} and summary.estimates["remaining"].high is None


def test_lists_that_could_not_have_repeated_a_name_promise_little():
    job = flat_job()
    lists = [listed(job, f"w{at}", *NAMES[at : at + 10], k=10, exclude=NAMES[:at]) for at in range(0, 90, 10)]
    assert 0 < estimates(job, lists)["remaining"].low <= 10
