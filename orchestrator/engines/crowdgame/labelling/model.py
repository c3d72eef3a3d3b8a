"""The log-odds of each item, from logistic regression on its words and then on what is believed of related items.

Labels are known only through noisy answers, so the true label is summed out: weak evidence teaches little, and
the model's own guesses never come back to it as labels. An answered item is scored by a fit that left it out.
"""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.features import Features
from orchestrator.learning.classifier import fit_binary

FOLDS = 5
BLOCKS = 10  # features are counted a part at a time, as counting makes a wide copy
BASE_RATE_SPREAD = 2.0
RESCALING_SPREAD = 0.3  # how far a part of the score is expected to be too strong or too weak
RELATED_SPREAD = 0.7
# A few words say nearly everything. After a first fit, each word's variance is scaled by this, plus its weight's size.
IDLE_WORD = 0.5
MODERATION = 0.3  # how much the variance of a score draws it toward even odds (MacKay, 1992)
BLINDEST = 30  # the most that the variance of a common, never answered feature is multiplied by


class Model:
    def __init__(self, features: Features) -> None:
        self._features = features
        self._fold = np.random.default_rng(0).integers(FOLDS, size=len(features.start))
        wording = features.wording
        self._squares = csr_array((wording.data**2, wording.indices, wording.indptr), shape=wording.shape)
        blocks = np.array_split(wording.indices, BLOCKS)
        self._frequency = sum(np.bincount(block, minlength=wording.shape[1]) for block in blocks) / wording.shape[0]
        related = features.same_pair, features.same_entity, features.same_mention, features.same_text
        self._related = [RelatedItems(shared) for shared in related if shared.nnz]

    def alone(self, evidence: Floats, offset: Floats) -> tuple[Floats, Floats]:
        """Each item's log-odds from its own words and names, and the part of those that is due to the names."""
        features, asked = self._features, np.flatnonzero(evidence)
        start = features.start + offset
        if not len(asked):
            return start, np.zeros(len(start))
        general = np.column_stack([np.full(len(start), BASE_RATE_SPREAD), RESCALING_SPREAD * (start - start.mean())])
        blocks = features.wording, features.names, features.topics, general
        design = hstack([csr_array(block[asked]) for block in blocks], format="csr", dtype=float)
        used = np.flatnonzero(np.bincount(design.indices))
        design, ends = design[:, used], np.cumsum([block.shape[1] for block in blocks])
        first = fit_binary(design, evidence[asked], start[asked])[:, 0]
        scale = np.where(used < ends[0], np.sqrt(IDLE_WORD + np.abs(first)), 1)
        kept = self._fold[asked, None] != np.arange(FOLDS)
        weights = fit_binary(csr_array(design * scale), evidence[asked], start[asked], kept) * scale[:, None]
        mean = np.bincount(used, weights.mean(axis=1), ends[-1]).astype(np.float32)
        parts = [block @ part for block, part in zip(blocks, np.split(mean, ends[:-1]), strict=True)]
        total, names = np.sum(parts, axis=0), parts[1].astype(float)
        total[asked] = (design @ weights)[~kept]
        names[asked] = (design @ (weights * ((used >= ends[0]) & (used < ends[1]))[:, None]))[~kept]
        return start + total, names

    def log_odds(self, evidence: Floats, offset: Floats) -> Floats:
        """The log-odds once related items have had their say. Whether those agree or compete is learned."""
        odds, names = self.alone(evidence, offset)
        asked = np.flatnonzero(evidence)
        if not len(asked):
            return odds
        before, after = expit(odds), expit(odds + evidence)
        columns = [np.ones(len(odds)), RESCALING_SPREAD * (odds - odds[asked].mean()), RESCALING_SPREAD * names]
        columns += [RELATED_SPREAD * column for related in self._related for column in related.signs(before, after)]
        design = np.array(columns, np.float32).T
        weights = fit_binary(design[asked], evidence[asked], odds[asked])[:, 0]
        return np.asarray(
            (odds + design @ weights.astype(np.float32)) / np.sqrt(1 + MODERATION * self._variance(asked))
        )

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
