"""The model before any answer, calibrated on the tables themselves.

Rank a record's candidates by similarity: where it has partners, there is a drop below them. Pairs above the
drop for both their records stand in for matches, and those records' other candidates for non-matches. They
set the weight of each feature, once. After that only answers move the weights.
"""

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgame.matching.candidates import ALIKE
from orchestrator.engines.crowdgame.matching.clusters import components
from orchestrator.engines.crowdgame.matching.features import Comparisons
from orchestrator.learning.classifier import fit_binary

PASSES = 6
MAX_EXAMPLES = 50_000
WHOLE_RECORD_WEIGHT, OTHER_WEIGHT, THRESHOLD = 4.0, 0.5, -5.0  # before any example, which is all that tiny tables have
WEIGHT_SPREAD, THRESHOLD_SPREAD = 0.5, 3.2
EXAMPLE_EVIDENCE = 4.0, -6.0  # log-likelihood ratios: a stand-in for a match is the likelier to be wrong
UNPARTNERED = 0.1  # the weight of a non-match in which one record has no partner: it may be a badly spoilt copy
SAME = 0.999  # the cosine of exact copies
CROWDED = 24  # close candidates of one record
RARE = 3.0  # log-odds against a stranger sharing as much, below which a pair is no example of a match
DROP = 0.6  # a drop counts if it is this large, against the distance from a perfect match down to the best


def starting_odds(pairs: Comparisons, weights: Floats) -> Floats:
    """The log-odds of a match for each pair, from its features alone."""
    return np.minimum(
        pairs.features @ weights[:-1].astype(np.float32) + np.float64(weights[-1]),
        np.where(pairs.partial, pairs.rarity, np.inf),
        dtype=float,
    )


def starting_weights(pairs: Comparisons) -> Floats:
    """A weight for each feature, and then the threshold.

    Within a large cluster the largest drop may be the one from exact copies to misspelt ones, so its records' pairs
    never stand in for non-matches, and nor do pairs that a chain of matches joins. A pair with too little in common
    to be a match never stands in for one.
    """
    ends, features = np.stack([pairs.left, pairs.right]), pairs.features
    guess = np.full(features.shape[1] + 1, OTHER_WEIGHT)
    guess[:2], guess[-1] = WHOLE_RECORD_WEIGHT, THRESHOLD
    spreads = np.append(np.full(features.shape[1], WEIGHT_SPREAD), THRESHOLD_SPREAD)
    score, perfect = features[:, :2].mean(axis=1, dtype=float), 1.0
    close, same = (np.bincount(ends.ravel(), np.tile(features[:, 0] >= bar, 2)) for bar in (ALIKE, SAME))
    crowded = ((close >= CROWDED) & (same > 0))[ends].any(axis=0)
    telling = pairs.rarity > RARE
    for _ in range(PASSES):
        matches, others = _examples(ends, score, perfect, telling)
        cluster = components(pairs.left[matches], pairs.right[matches], ends.max() + 1)[ends]
        others &= ~crowded & (cluster[0] != cluster[1])
        chosen = np.flatnonzero(matches | others)
        chosen = chosen[:: 1 + len(chosen) // MAX_EXAMPLES]
        rows = np.column_stack([features[chosen], np.ones(len(chosen))])
        evidence = np.where(matches[chosen], *EXAMPLE_EVIDENCE)
        counts = np.where(np.isin(ends[:, chosen], ends[:, matches]).all(axis=0), 1, UNPARTNERED)
        weights = guess + spreads * fit_binary(rows * spreads, evidence, rows @ guess, counts[:, None])[:, 0]
        score = starting_odds(pairs, weights)
        perfect = float(np.quantile(score[matches], 0.95)) if matches.any() else score.max()
    return np.asarray(weights)


def _examples(ends: Ints, score: Floats, perfect: float, telling: Bools) -> tuple[Bools, Bools]:
    """The stand-ins for matches and for non-matches."""
    record, scores = ends.ravel(), np.tile(score, 2)
    order = np.lexsort((-scores, record))
    record, scores = record[order], scores[order]
    first = np.append(True, record[1:] != record[:-1])
    starts, owner = np.flatnonzero(first), np.cumsum(first) - 1
    drop = np.where(np.roll(first, -1), 0, scores - np.roll(scores, -1))
    largest = np.maximum.reduceat(drop, starts)
    edge = np.maximum.reduceat(np.where(drop == largest[owner], scores, -np.inf), starts)
    above, clear = np.empty((2, len(order)), bool)
    above[order] = scores >= edge[owner]
    clear[order] = (largest > DROP * np.maximum(perfect - scores[starts], 0))[owner]
    above, chosen = above.reshape(2, -1), (above & clear).reshape(2, -1)
    matches = chosen[0] & chosen[1] & telling
    partnered = np.isin(ends, ends[:, matches])
    return matches, (partnered & ~above).any(axis=0) & ~(chosen[0] | chosen[1])
