import numpy as np
import pytest

from orchestrator.engines.crowdgather.published import estimators
from orchestrator.engines.crowdgather.published.estimators import ESTIMATORS, chao92_shen, frequencies
from orchestrator.engines.crowdgather.queries import PAPER_SHAPES, Query
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import NO_FEE
from testbed.gather_domains import Recipe, zipf
from tests.jobs.gather.world import asked, listed, node, town_job


def test_chao92_shen_by_hand():
    """Four singletons and three doubletons: n = 10, coverage 0.6, no skew, so 7 / 0.6 - 7 are unseen."""
    unseen = 7 / 0.6 - 7
    f = frequencies(np.array([[1, 1, 1, 1, 2, 2, 2]]))
    assert chao92_shen(f, 5) == pytest.approx(unseen * (1 - (1 - 0.4 / unseen) ** 5))


@pytest.mark.parametrize("estimator", ESTIMATORS.values())
def test_estimators_come_near_the_true_gain(estimator):
    rng = np.random.default_rng(0)
    popularity = rng.dirichlet(np.full(1000, 2))
    counts = rng.multinomial(900, popularity)
    truth = (1 - (1 - popularity[counts == 0]) ** 20).sum()
    gain, variance = estimators.gain(estimator, tuple(counts[counts > 0]), 20, 0)
    assert gain == pytest.approx(truth, rel=0.3)
    assert 0 < variance < 4


@pytest.mark.parametrize("estimator", ESTIMATORS.values())
def test_estimators_at_the_edges(estimator):
    assert estimators.gain(estimator, (), 10, 0) == (10, 0)
    assert estimators.gain(estimator, (5, 6, 7), 10, 0)[0] == pytest.approx(0, abs=1e-6)
    assert 0 < estimators.gain(estimator, (1,) * 20, 10, 5)[0] <= 10


@pytest.mark.parametrize("strategy", ESTIMATORS)
def test_the_bandit_asks_one_query_a_round_and_widens_from_the_root(tmp_path, strategy):
    case = Recipe("steep", 600, [(3, 9), (3,)], zipf(2)).write(tmp_path)
    job = case.job(0, strategy)
    played = rehearse(job, case.crowd(job, 0), 1500, prices=NO_FEE)
    queries = [Query.of(answer.question) for answer in played.log.answers]
    assert played.rounds == len(queries) and 1300 < played.spent <= 1500
    reachable = {job.domain.root}
    for query in queries:
        assert query.node in reachable and query.shape in PAPER_SHAPES
        reachable.update(job.domain.children(query.node))
    assert any(query.node != job.domain.root for query in queries)


def test_a_cap_on_rounds_still_spends_the_budget_exactly(tmp_path):
    case = Recipe("flat", 2000, [], zipf(0.5)).write(tmp_path)
    job = case.job(0, "gs-chao")
    played = rehearse(job, case.crowd(job, 0), 2000, prices=NO_FEE, max_rounds=4)
    assert (played.rounds, played.spent) == (4, 2000)


def test_a_negative_answer_closes_the_nodes_below_it(tmp_path):
    job = town_job(tmp_path, strategy="gs-chao", prices="paper")
    usa, illinois, spain = node(job, country="USA"), node(job, region="Illinois"), node(job, country="Spain")
    memory = [[list(place), 20, 0] for place in (usa, illinois, spain)]
    [question] = asked(job, [listed(job, "a", under=usa, k=20, no_more=True)], "enumerate", memory=memory)
    assert Query.of(question).node == spain
