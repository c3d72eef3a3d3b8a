"""Many reviews of one result, whose predictions are overconfident."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from orchestrator.estimates.population import ReviewPopulation
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import AnswerLog, Question

SIZE, DRAWS = 1_500, 80


def world(shares=(0.7, 0.3), error=0.15, seed=0):
    """A review and the truth. Half of the errors are where the model is sure."""
    random, classes = np.random.default_rng(seed), len(shares)
    truth = random.choice(classes, SIZE, p=shares)
    wrong = random.random(SIZE) < error
    predicted = np.where(wrong, (truth > 0) * random.integers(classes - 1, size=SIZE), truth)
    doubt = np.where(random.random(SIZE) < np.where(wrong, 0.5, 0.1), 0.4, 0.02) * random.uniform(0.1, 1, SIZE)
    posterior = np.where(predicted[:, None] == np.arange(classes), 1 - doubt[:, None], doubt[:, None] / (classes - 1))
    review = Review(
        AnswerLog(),
        ReviewPopulation(posterior, np.ones(SIZE)),
        lambda _: posterior,
        lambda at: Question("tuple", str(at), 1),
        lambda question: int(question.key),
        np.full(SIZE, -1),
        tuple(range(classes)),
    )
    return review, truth


def drawn(review, count, seed):
    return replace(review, log=replace(review.log, sample=[*review.log.sample, *review.draw(count, seed)]))


def answered(review, truth, units=None):
    units = sampled(review) if units is None else units
    final = {**review.log.final, **{review.question(at): int(truth[at]) for at in units}}
    return replace(review, log=replace(review.log, final=final))


def sampled(review):
    return [review.index(each.question) for each in review.log.sample]


def plain(review, truth, seed):
    return answered(drawn(review, 100, seed), truth)


def enlarged(review, truth, seed):
    return answered(drawn(answered(drawn(review, 30, seed), truth), 70, seed), truth)


def stopped(review, truth, seed):
    review = drawn(review, 600, seed)
    return answered(review, truth, sampled(review)[:100])


def skipping_the_doubtful(review, truth, seed):
    review = drawn(review, 120, seed)
    return answered(review, truth, [at for at in sampled(review) if at % 3 == 0 or review.population.doubt[at] < 0.02])


def doubtful_first(review, truth, seed):
    return plain(answered(review, truth, map(review.index, review.most_doubtful(150))), truth, seed)


def doubtful_later(review, truth, seed):
    review = plain(review, truth, seed)
    return answered(review, truth, map(review.index, review.most_doubtful(150)))


def corrected_later(review, truth, seed):
    wrong = np.flatnonzero(review.population.predicted != truth)
    return answered(plain(review, truth, seed), truth, wrong[::3].tolist())


def drawn_before_the_last_round(review, truth, seed):
    earlier = replace(review, population=world(seed=1)[0].population)
    return replace(plain(earlier, truth, seed), population=review.population)


def outcomes(review, truth, owner):
    """For accuracy, recall and the share: the errors of the estimates, and whether each interval held."""
    errors, held = [], []
    for seed in range(DRAWS):
        done = owner(review, truth, seed)
        exported, figures = review.population.predicted.copy(), done.figures()
        exported[list(map(review.index, done.log.final))] = list(done.log.final.values())
        true = np.round([np.mean(exported == truth), np.mean(exported[truth == 1] == 1), np.mean(truth == 1)], 4)
        value, low, high = np.transpose(
            [each.numbers for each in (figures.accuracy(), figures.recall(), figures.shares()[1])]
        )
        errors.append(value - true)
        held.append((low <= true) & (true <= high))
    return np.array(errors), np.array(held)


@pytest.mark.parametrize(
    "owner",
    [
        plain,
        enlarged,
        stopped,
        skipping_the_doubtful,
        doubtful_first,
        doubtful_later,
        corrected_later,
        drawn_before_the_last_round,
    ],
)
def test_however_the_labels_came_the_estimates_are_unbiased_and_hold(owner):
    errors, held = outcomes(*world(error=0.4), owner)
    assert (np.abs(errors.mean(axis=0)) < 3 * errors.std(axis=0) / DRAWS**0.5).all()
    assert held.mean() >= 0.87


@pytest.mark.parametrize(
    ("shares", "error"), [((0.99, 0.01), 0.5), ((0.5, 0.5), 0.02), ((0.5, 0.5), 0), ((0.4, 0.3, 0.2, 0.1), 0.2)]
)
def test_intervals_hold_with_a_rare_class_with_no_error_seen_and_with_more_classes(shares, error):
    assert (outcomes(*world(shares, error), plain)[1].mean(axis=0) >= 0.87).all()


@pytest.mark.parametrize("shunned", [0, 1])
def test_intervals_hold_when_the_owner_skips_half_of_one_true_class(shunned):
    def owner(review, truth, seed):
        review = drawn(review, 120, seed)
        return answered(review, truth, [at for at in sampled(review) if at % 2 or truth[at] != shunned])

    assert (outcomes(*world(error=0.6), owner)[1].mean(axis=0) >= 0.87).all()


def test_a_sample_is_one_of_very_many():
    """With few possible samples, one campaign's intervals may hold far less often than they do on average."""
    review = world()[0]
    samples = [set(sampled(drawn(review, 100, seed))) for seed in range(40)]
    assert max(len(one & other) for one, other in combinations(samples, 2)) < 30


def test_unchecked_intervals_allow_for_doubt_that_is_needless():
    review = world(error=0)[0]
    assert review.figures().accuracy().value < 0.98 < 0.998 < review.figures().accuracy().high


def test_each_unit_is_drawn_as_often_as_its_stored_chance_says():
    review = replace(world((0.99, 0.01))[0], known=np.where(np.arange(SIZE) < 300, -1, 0))
    counts, chance = np.zeros((2, SIZE))
    for seed in range(300):
        for each in review.draw(100, seed):
            counts[review.index(each.question)] += 1 / 300
            chance[review.index(each.question)] = 100 * each.chance
    assert chance.sum() == pytest.approx(100)
    assert not counts[300:].any()
    assert np.abs(counts - chance).max() < 0.11


def test_a_rare_class_gets_its_part_of_the_sample():
    review = drawn(world((0.98, 0.02))[0], 100, 0)
    assert review.population.predicted[sampled(review)].sum() >= 10


def test_only_the_sample_changes_the_basis_and_a_census_is_exact():
    review, truth = world(error=0.6)
    unchecked = review.figures()
    assert unchecked.accuracy().value > 0.9
    assert unchecked.accuracy().low < np.mean(review.population.predicted == truth) < 0.85
    assert answered(review, truth, range(50)).figures().accuracy().basis == "model"
    assert plain(review, truth, 0).figures().accuracy().basis == "review"
    census = answered(drawn(review, 2 * SIZE, 0), truth).figures()
    assert census.accuracy().numbers == (1, 1, 1)
    assert census.total().numbers == (truth.sum(),) * 3


def test_the_shares_of_two_hundred_classes_add_up():
    review, truth = world(np.full(200, 1 / 200))
    shares = plain(review, truth, 0).figures().shares()
    assert sum(share.value for share in shares) == pytest.approx(1, abs=0.005)
    assert np.mean([s.low <= true <= s.high for s, true in zip(shares, np.bincount(truth) / SIZE, strict=True)]) > 0.87
