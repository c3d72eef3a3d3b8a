"""Each item's scores, from logistic regression on its words and then on the posteriors of related items.

Labels are known only through noisy answers, so the true label is summed out: weak evidence teaches little, and
the model's own guesses never come back to it as labels. An answered item is scored by a fit that left it out.
"""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.features import Features
from orchestrator.learning.classifier import fit, label_evidence
from orchestrator.learning.word_vectors import Vectors

FOLDS = 5
BLOCKS = 10  # features are counted a part at a time, as counting makes a wide copy
BASE_RATE_SPREAD = 2.0
RESCALING_SPREAD = 0.3  # how far a part of the score is expected to be too strong or too weak
RELATED_SPREAD = 0.7
# A few words say nearly everything. After a first fit, each word's variance is scaled by this, plus its weight's size.
IDLE_WORD = 0.5
MODERATION = 0.3  # how much the variance of a score draws it toward even odds (MacKay, 1992)
CORRECTION_SPREAD = 0.5  # how far the owner may find the scores, or the crowd's evidence, too strong or too weak
CERTAIN = 50.0  # log-odds
BLINDEST = 30  # the most that the variance of a common, never answered feature is multiplied by


class Model:
    def __init__(self, features: Features, start: Floats) -> None:
        """`start` has the scores before any answer. Scores, offsets and evidence are all items x classes."""
        self._features, self._start = features, start
        self._fold = np.random.default_rng(0).integers(FOLDS, size=len(features.start))
        wording = features.wording
        self._squares = csr_array((wording.data**2, wording.indices, wording.indptr), shape=wording.shape)
        blocks = np.array_split(wording.indices, BLOCKS)
        self._frequency = sum(np.bincount(block, minlength=wording.shape[1]) for block in blocks) / wording.shape[0]
        related = features.same_pair, features.same_entity, features.same_mention, features.same_text
        self._related = [RelatedItems(shared) for shared in related if shared.nnz]

    def alone(self, evidence: Floats, offset: Floats | float) -> tuple[Floats, Floats]:
        """Each item's scores from its own words and names, and the part of those that is due to the names."""
        asked, start = np.flatnonzero(evidence.any(axis=1)), self._start + offset
        if not len(asked):
            return start, np.zeros(start.shape)
        design, used = self._design(asked)
        ends = np.cumsum([block.shape[1] for block in self._blocks])
        rescaling = RESCALING_SPREAD * (start - start.mean(axis=0))
        taught = evidence[asked], start[asked]
        first = fit(design, *taught, shared=rescaling[None, asked]).by_class[:, 0]
        scale = np.where(used < ends[0], np.sqrt(IDLE_WORD + np.ptp(first, axis=1)), 1)
        kept = self._fold[asked, None] != np.arange(FOLDS)
        weights, (factors,) = fit(csr_array(design * scale), *taught, kept, rescaling[None, asked])
        weights *= scale[:, None, None]
        parts = self._by_block(used, weights.mean(axis=1))
        total, names = np.sum(parts, axis=0) + factors.mean() * rescaling, parts[1].astype(float)
        is_name = ((used >= ends[0]) & (used < ends[1]))[:, None]
        for fold in range(FOLDS):
            rows = np.flatnonzero(~kept[:, fold])
            total[asked[rows]] = design[rows] @ weights[:, fold] + factors[fold] * rescaling[asked[rows]]
            names[asked[rows]] = design[rows] @ (weights[:, fold] * is_name)
        return start + total, names

    def scores(self, evidence: Floats, offset: Floats) -> Floats:
        """The scores once related items have had their say. Whether those agree or compete is learned."""
        scores, names = self.alone(evidence, offset)
        asked = np.flatnonzero(evidence.any(axis=1))
        if not len(asked):
            return scores
        shared = [RESCALING_SPREAD * (scores - scores[asked].mean(axis=0)), RESCALING_SPREAD * names]
        columns = [np.ones(len(scores))]
        if self._related:  # the first class is the absence of any relation
            before, after = (1 - softmax(each, axis=1)[:, 0] for each in (scores, scores + evidence))
            columns += [RELATED_SPREAD * column for related in self._related for column in related.signs(before, after)]
        design = np.array(columns, np.float32).T
        weights = fit(design[asked], evidence[asked], scores[asked], shared=np.array([each[asked] for each in shared]))
        scores = scores + design @ weights.by_class[:, 0].astype(np.float32) + _weighted_sum(shared, weights.shared)
        return np.asarray(scores / np.sqrt(1 + MODERATION * self._variance(asked))[:, None])

    def correction(self, scores: Floats, evidence: Floats, final: Ints) -> Floats:
        """Stacking (Wolpert, 1992): a regression of the final labels on the scores, the crowd's evidence and the words.

        The crowd's many answers outweigh the owner's few in the classifier, so this is what corrects a crowd that
        reads the question otherwise than the owner.
        """
        rows = np.flatnonzero(final >= 0)
        design, used = self._design(rows)
        shared = [CORRECTION_SPREAD * (scores - scores.mean(axis=0)), CORRECTION_SPREAD * evidence]
        truth = label_evidence(final[rows], scores.shape[1], CERTAIN)
        weights = fit(design, truth, (scores + evidence)[rows], shared=np.array([each[rows] for each in shared]))
        return _weighted_sum(shared, weights.shared) + sum(self._by_block(used, weights.by_class[:, 0]))

    @property
    def _blocks(self) -> tuple[csr_array, csr_array, Vectors, Floats]:
        features = self._features
        return features.wording, features.names, features.topics, np.full((len(self._start), 1), BASE_RATE_SPREAD)

    def _design(self, rows: Ints) -> tuple[csr_array, Ints]:
        """These rows' features, in only the columns that they use, and those columns."""
        design = hstack([csr_array(block[rows]) for block in self._blocks], format="csr", dtype=float)
        used = np.flatnonzero(np.bincount(design.indices))
        return design[:, used], used

    def _by_block(self, used: Ints, weights: Floats) -> list[Floats]:
        """What each block of features adds to every item's scores, given the weights of the columns in use."""
        ends = np.cumsum([block.shape[1] for block in self._blocks])
        every = np.zeros((ends[-1], weights.shape[1]), np.float32)
        every[used] = weights
        return [block @ part for block, part in zip(self._blocks, np.split(every, ends[:-1]), strict=True)]

    def _variance(self, asked: Ints) -> Floats:
        """Roughly, how unsure each item's score is: every feature is in doubt until answered items have had it.

        One that a fair sample of this size would have shown often is a blind spot, which the choice of doubtful
        items would never reach. It counts for more, so that some item with it gets asked.
        """
        answered = self._squares[asked]
        seen = np.bincount(answered.indices, minlength=len(self._frequency))
        doubt = np.where(seen, 1 / (1 + seen), np.minimum(1 + self._frequency * len(asked), BLINDEST))
        variance = self._squares @ doubt.astype(np.float32)
        variance[asked] = answered @ (1 / np.maximum(seen, 1))
        return np.asarray(variance)


class RelatedItems:
    """The items that have one kind of thing in common. Sums go through that thing, so no pair of items is listed."""

    def __init__(self, shared: csr_array) -> None:
        self._shared, self._own = shared, shared.power(2).sum(axis=1)
        self._count = self._others(np.ones(shared.shape[0]))

    def signs(self, before: Floats, after: Floats) -> list[Floats]:
        """Whether an item has any related, whether any looks like a "yes", whether any is one, and what share are."""
        found = self._others(after)
        return [np.tanh(self._count) / 3, np.tanh(self._others(before)), np.tanh(found), found / (self._count + 0.1)]

    def _others(self, values: Floats) -> Floats:
        return np.asarray(self._shared @ (self._shared.T @ values) - self._own * values)


def _weighted_sum(features: list[Floats], weights: Floats) -> Floats:
    return np.asarray(sum(weight * feature for feature, weight in zip(features, weights[:, 0], strict=True)))
