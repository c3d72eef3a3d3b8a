"""The incremental choices against Equations 4 to 7, summed over every outcome."""

from itertools import product

import numpy as np
import pytest

from orchestrator.engines.crowdgame.parameters import Beta
from orchestrator.engines.crowdgame.published.generator import generate
from orchestrator.engines.crowdgame.published.refuter import AcceptedRules, refute
from orchestrator.engines.crowdgame.rules import best
from tests.engines.crowdgame.figure_one import rules_of

TUPLES, THRESHOLD = 9, 0.6
PRIOR = Beta(4, 1)


def objective(covers, labels, precisions):
    return sum(
        max(
            [
                0,
                *(
                    p - THRESHOLD
                    for row, given, p in zip(covers, labels, precisions, strict=True)
                    if row[at] and given == label
                ),
            ]
        )
        for at in range(TUPLES)
        for label in (0, 1)
    )


def assert_greedy(chosen, worth, options):
    taken = []
    for choice, gain in chosen:
        margins = {option: worth([*taken, option]) - worth(taken) for option in options if option not in taken}
        assert gain == pytest.approx(margins[choice], abs=1e-9)
        assert gain == pytest.approx(max(margins.values()), abs=1e-9)
        taken.append(choice)


@pytest.mark.parametrize("seed", range(25))
def test_the_generator_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    covers, labels = random.random((9, TUPLES)) < 0.4, random.integers(2, size=9)
    precisions = np.append(random.uniform(0.5, 0.9, 3), [PRIOR.mean] * 6)

    def worth(asked):
        passing = (
            [0, 1, 2, *(3 + np.array(asked, int)[list(passed)])] for passed in product([False, True], repeat=len(asked))
        )
        return np.mean([objective(covers[rules], labels[rules], precisions[rules]) for rules in passing])

    held = best(rules_of(covers[:3], labels[:3]), precisions[:3] - THRESHOLD)
    chosen = generate(rules_of(covers[3:], labels[3:]), PRIOR.mean - THRESHOLD, held, 4)
    assert len(chosen) >= 3
    assert_greedy(chosen, worth, range(6))


@pytest.mark.parametrize("seed", range(25))
def test_the_refuter_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    covers, labels, chance = random.random((6, TUPLES)) < 0.45, random.integers(2, size=6), random.random(TUPLES)
    passed, refuted = random.integers(4, size=6), random.integers(2, size=6)

    def worth(asked):
        expected = 0
        for answers in product([0, 1], repeat=len(asked)):
            more = (covers[:, asked] & (labels[:, None] != np.array(answers, int))).sum(axis=1)
            likelihood = np.prod(np.where(answers, chance[asked], 1 - chance[asked]))
            expected += likelihood * objective(covers, labels, (4 + passed) / (5 + passed + refuted + more))
        return -expected

    accepted = AcceptedRules(rules_of(covers, labels), passed, refuted, PRIOR, THRESHOLD)
    chosen = refute(accepted, chance, np.arange(TUPLES), 5, random)
    assert len(chosen) == 5
    assert_greedy(chosen, worth, range(TUPLES))


def test_a_large_batch_spreads_its_checks_over_the_rules():
    covers = np.repeat(np.eye(40, dtype=bool), 5, axis=1)
    accepted = AcceptedRules(rules_of(covers), np.zeros(40), np.zeros(40), PRIOR, 0.75)
    chosen = refute(accepted, np.full(200, 0.9), np.arange(200), 40, np.random.default_rng(0))
    assert len({at // 5 for at, _ in chosen}) == 40
