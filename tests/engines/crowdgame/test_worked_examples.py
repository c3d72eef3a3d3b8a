import numpy as np
import pytest

from orchestrator.engines.crowdgame.matching.keyword_rules import Keywords
from orchestrator.engines.crowdgame.matching.records import Records
from orchestrator.engines.crowdgame.parameters import Beta, GameParameters
from orchestrator.engines.crowdgame.published.generator import generate
from orchestrator.engines.crowdgame.rules import apply, checks, estimate, expected_precision
from tests.engines.crowdgame.figure_one import COVERS, LEFT, PRODUCTS, RIGHT, RULES, TRUTH, rules_of


def test_figure_1_coverage():
    rules = Keywords(Records([PRODUCTS], len(PRODUCTS))).covering(list(COVERS), LEFT, RIGHT)
    assert [(rules.covered(at) + 1).tolist() for at in range(4)] == list(COVERS.values())


def test_example_1_precisions():
    assert expected_precision(RULES, np.eye(2)[TRUTH.astype(int)]).tolist() == [1, 1, 0.5, 0.5]


@pytest.mark.parametrize(("chosen", "expected"), [([0, 1, 2], 2.1), ([0], 0.7)])
def test_example_2_losses(chosen, expected):
    labels, _ = apply(RULES.only(np.array(chosen)), np.ones(len(chosen)))
    uncovered, wrong = (labels < 0).sum(), (labels != TRUTH)[labels >= 0].sum()
    assert 0.1 * uncovered + 0.9 * wrong == pytest.approx(expected)


def test_example_3_estimates():
    assert estimate(Beta(4, 1), np.array([2, 4]), np.array([1, 3])).round(2).tolist() == [0.75, 0.67]


def test_the_example_under_equation_5_with_its_pass_chance():
    [(_, gain)] = generate(RULES.only(np.array([0])), 1 - GameParameters(0.1).threshold, np.zeros((2, 10)), 1)
    assert gain == pytest.approx(0.167, abs=1e-3)


def test_an_estimate_counts_only_the_checked_tuples_that_the_rule_covers():
    labels = np.full(10, -1)
    labels[[0, 4, 9]] = 0, 1, 0
    assert np.array(checks(RULES, labels)).tolist() == [[1, 0, 1, 1], [0, 0, 1, 1]]


def test_of_conflicting_rules_the_most_precise_decides():
    rules = rules_of([[1, 1, 0, 0], [0, 1, 1, 0]], labels=[0, 1])
    assert apply(rules, np.array([0.9, 0.95]))[0].tolist() == [0, 1, 1, -1]
    assert apply(rules, np.array([0.99, 0.95]))[0].tolist() == [0, 0, 1, -1]


def test_a_prior_from_moments():
    assert Beta.from_moments(0.8, 4 / (25 * 6)) == pytest.approx((4, 1))
    assert Beta.from_moments(0.8, 0) is Beta.from_moments(0.8, 0.2) is None


@pytest.mark.parametrize("gamma", [1e-5, 0.001, 0.1, 0.33])
def test_the_usual_prior_passes_a_rule_until_it_is_refuted(gamma):
    terms = GameParameters(gamma)
    assert terms.usual_prior.mean > terms.threshold > estimate(terms.usual_prior, 0, 1)
