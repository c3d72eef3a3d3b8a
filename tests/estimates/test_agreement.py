import krippendorff
import numpy as np
import pytest

from orchestrator.estimates.agreement import krippendorff_alpha


def coded(random, items, coders, shares, right):
    truth = random.choice(len(shares), items, p=shares)
    guesses = random.choice(len(shares), (coders, items), p=shares)
    return np.where(random.random((coders, items)) < right, truth, guesses)


@pytest.mark.parametrize("classes", [2, 3, 20])
def test_alpha_is_that_of_the_krippendorff_package_with_answers_missing(classes):
    random = np.random.default_rng(classes)
    table = coded(random, 80, 4, np.full(classes, 1 / classes), 0.8)
    given = random.random(table.shape) < 0.6
    theirs = krippendorff.alpha(np.where(given, table, np.nan), level_of_measurement="nominal")
    assert krippendorff_alpha(np.nonzero(given)[1], table[given]).value == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("shares", "right"), [([0.5, 0.5], 0.6), ([0.9, 0.1], 0.9), ([0.95, 0.05], 0.55), ([0.5, 0.3, 0.2], 0.99)]
)
def test_the_interval_holds(shares, right):
    random, item = np.random.default_rng(0), np.tile(np.arange(100), 2)
    found = [krippendorff_alpha(item, coded(random, 100, 2, shares, right).ravel()) for _ in range(300)]
    assert 0.87 <= np.mean([alpha.low <= right**2 <= alpha.high for alpha in found]) <= 0.99


def test_full_agreement_leaves_room_for_doubt_and_no_variety_gives_no_alpha():
    item = np.tile(np.arange(20), 2)
    alpha = krippendorff_alpha(item, item % 2)
    assert 0.7 < alpha.low < 0.9 < alpha.value == alpha.high == 1
    assert krippendorff_alpha(item, item * 0) is None
    assert krippendorff_alpha(np.arange(5), np.arange(5)) is None
    assert krippendorff_alpha(item[:0], item[:0]) is None
