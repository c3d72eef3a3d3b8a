"""Each item's scores, from logistic regression on its words and embedding, and then on the posteriors of related items.

Labels are known only through noisy answers, so the true label is summed out: weak evidence teaches little, and
the model's own guesses never come back to it as labels. An answered item is scored by a fit that left it out.
"""

from collections.abc import Sequence
from functools import reduce
from operator import iadd

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import softmax

from orchestrator.arrays import Floats, Ints, Vectors
from orchestrator.engines.crowdgame.labelling.features import Features
from orchestrator.learning.classifier import fit, label_evidence
from orchestrator.learning.dual import fit_dual
from orchestrator.learning.tfidf import scaled

FOLDS = 5
BLOCKS = 10  # features are counted a part at a time, as counting makes a wide copy
BASE_RATE_SPREAD = 2.0
EMBEDDING_SPREAD, CLASSES_POWER = 2.2, 0.2  # times the classes to this power: more classes lie closer together
# What is left of the words' spread, the topics' and the moderation: with an embedding, a new word is no blind spot.
BESIDE_EMBEDDINGS = 0.5, 0.2, 0.0
RESCALING_SPREAD = 0.3  # how far a part of the score is expected to be too strong or too weak
START_SPREAD = 0.4  # the same for the starting scores
# What a plain text's starting scores count for until answers have tested them. They may well point the wrong way,
# and the crowd is first judged by them.
UNTESTED = 0.1
RELATED_SPREAD = 0.7
# A few words say nearly everything. After a first fit, each word's variance is scaled by this, plus its weight's size.
IDLE_WORD = 0.5
MODERATION = 0.3  # how much the variance of a score draws it toward even odds (MacKay, 1992)
CORRECTION_SPREAD = 0.5  # how far the owner may find the scores, or the crowd's evidence, too strong or too weak
CERTAIN = 50.0  # log-odds
BLINDEST = 30  # the most that the variance of a common, never answered feature is multiplied by


class Model:
    def __init__(self, features: Features, start: Vectors) -> None:
        """`start` has the scores before any answer. Scores, offsets and evidence are all items x classes."""
        self._features, self._start = features, start
        self._mean_start = start[: features.fitted].mean(axis=0)
        self._fold = np.random.default_rng(0).integers(FOLDS, size=len(start))
        wording = features.wording
        self._squares = csr_array((wording.data**2, wording.indices, wording.indptr), shape=wording.shape)
        blocks = np.array_split(wording.indices[: wording.indptr[features.fitted]], BLOCKS)
        self._frequency = sum(np.bincount(block, minlength=wording.shape[1]) for block in blocks) / features.fitted
        embedded = np.linalg.norm(features.embeddings[: features.fitted : 1 + features.fitted // 5_000], axis=1).mean()
        words, topics, self._moderation = (round(float(1 - embedded * (1 - left)), 2) for left in BESIDE_EMBEDDINGS)
        self._spreads = words, 1.0, topics, EMBEDDING_SPREAD * start.shape[1] ** CLASSES_POWER, BASE_RATE_SPREAD
        related = features.same_pair, features.same_entity, features.same_mention, features.same_text
        self._related = [RelatedItems(shared) for shared in related if shared.nnz]

    def among(self, rows: Ints) -> "Model":
        """The same for only these items."""
        arrays = {name: value[rows] for name, value in vars(self._features).items() if name != "fitted"}
        return Model(Features(len(rows), **arrays), self._start[rows])

    def alone(self, evidence: Floats, offset: Floats | float) -> tuple[Floats, Floats | None]:
        """Each item's scores from its own features, and the part of those that is due to the names, if it has any."""
        asked, start = np.flatnonzero(evidence.any(axis=1)), np.add(self._start, offset, dtype=np.float32)
        if not len(asked):
            return start.astype(float), None
        design = Design(self._features, asked, self._spreads)
        rescaling = START_SPREAD * (self._start[asked] - self._mean_start)
        taught = evidence[asked], start[asked].astype(float)
        first, _ = fit_dual(design.blocks, *taught, np.ones((len(asked), 1), bool), rescaling[None])
        design.favour_words(first[:, 0])
        fold = self._fold[asked]
        coefficients, (factors,) = fit_dual(design.blocks, *taught, fold[:, None] != np.arange(FOLDS), rescaling[None])
        total, names = design.effects(coefficients, fold)
        factor = np.full((len(start), 1), START_SPREAD * factors.mean(), np.float32)
        factor[asked, 0] = START_SPREAD * factors[fold]
        total += factor * (self._start - self._mean_start)
        total += start
        return total, names

    def scores(self, evidence: Floats, offset: Floats) -> Floats:
        """The scores once related items have had their say. Whether those agree or compete is learned."""
        scores, names = self.alone(evidence, offset)
        asked = np.flatnonzero(evidence.any(axis=1))
        if not len(asked):
            return scores if self._related else scores - (1 - UNTESTED) * (self._start - self._mean_start)
        parts = [scores - scores[asked].mean(axis=0), *([] if names is None else [names])]
        columns = [np.ones(len(scores))]
        if self._related:  # the first class is the absence of any relation
            before, after = (1 - softmax(each, axis=1)[:, 0] for each in (scores, scores + evidence))
            columns += [RELATED_SPREAD * column for related in self._related for column in related.signs(before, after)]
        design, shared = np.array(columns, np.float32).T, RESCALING_SPREAD * np.array([each[asked] for each in parts])
        weights = fit(design[asked], evidence[asked], scores[asked], shared=shared)
        scores += np.dot(design, weights.by_class[:, 0].astype(np.float32))
        for part, factor in zip(parts, weights.shared[:, 0].tolist(), strict=True):
            scores += RESCALING_SPREAD * factor * part
        if self._moderation:
            scores /= np.sqrt(1 + MODERATION * self._moderation * self._variance(asked))[:, None]
        return scores

    def correction(self, scores: Floats, evidence: Floats, final: Ints) -> Floats:
        """Stacking (Wolpert, 1992): a regression of the final labels on the scores, the crowd's evidence and the words.

        The crowd's many answers outweigh the owner's few in the classifier, so this is what corrects a crowd that
        reads the question otherwise than the owner.
        """
        rows = np.flatnonzero(final >= 0)
        design, parts = (
            Design(self._features, rows, self._spreads),
            [scores - scores[: self._features.fitted].mean(axis=0), evidence],
        )
        truth = label_evidence(final[rows], scores.shape[1], CERTAIN)
        shared, every = CORRECTION_SPREAD * np.array([each[rows] for each in parts]), np.ones((len(rows), 1), bool)
        coefficients, factors = fit_dual(design.blocks, truth, scores[rows] + evidence[rows], every, shared)
        total, _ = design.effects(coefficients, np.zeros(len(rows), int))
        return np.asarray(total + CORRECTION_SPREAD * (factors[0] * parts[0] + factors[1] * parts[1]))

    def _variance(self, asked: Ints) -> Floats:
        """Roughly, how unsure each item's score is: every feature is in doubt until answered items have had it.

        One that a fair sample of this size would have shown often is a blind spot, which the choice of doubtful
        items would never reach. It counts for more, so that some item with it gets asked.
        """
        answered = self._squares[asked]
        seen = np.bincount(answered.indices, minlength=self._squares.shape[1])
        doubt = np.where(seen, 1 / (1 + seen), np.minimum(1 + self._frequency * len(asked), BLINDEST))
        variance = self._squares @ doubt.astype(np.float32)
        variance[asked] = answered @ (1 / np.maximum(seen, 1))
        return np.asarray(variance)


class Design:
    """Some items' features, each scaled by its weight's spread, and the sparse ones in only the columns in use."""

    def __init__(self, features: Features, rows: Ints, spreads: Sequence[float]) -> None:
        constant = np.ones((features.wording.shape[0], 1), np.float32)
        self._rows, self._whole = (
            rows,
            (features.wording, features.names, features.topics, features.embeddings, constant),
        )
        self._spreads: list[Vectors | float] = list(spreads)
        self._used = [
            np.unique(csr_array(each[rows]).indices) if issparse(each) else slice(None) for each in self._whole
        ]
        self.blocks = [
            whole[rows][:, used] * spread for whole, used, spread in zip(self._whole, self._used, spreads, strict=True)
        ]

    def favour_words(self, coefficients: Vectors) -> None:
        """Give more room to the words that a first fit has found to matter."""
        factor = np.sqrt(IDLE_WORD + np.ptp(self.blocks[0].T @ coefficients, axis=1))
        self.blocks[0], self._spreads[0] = scaled(self.blocks[0], columns=factor), self._spreads[0] * factor[:, None]

    def effects(self, coefficients: Vectors, fit_of: Ints) -> tuple[Floats, Floats | None]:
        """What all the features, and the names alone, add to every item's scores.

        One of our rows gets the fit that `fit_of` gives it, and any other item the mean of the fits.
        """
        mean, flat = coefficients.mean(axis=1), coefficients.reshape(len(coefficients), -1)
        parts: dict[int, Floats] = {}
        for at, (whole, own) in enumerate(zip(self._whole, self.blocks, strict=True)):
            if whole.shape[1]:
                weights = np.zeros((whole.shape[1], mean.shape[1]), np.float32)
                weights[self._used[at]] = self._spreads[at] * (own.T @ mean)
                parts[at] = np.asarray(whole @ weights)
                by_fit = (own @ (own.T @ flat)).reshape(coefficients.shape)
                parts[at][self._rows] = by_fit[np.arange(len(fit_of)), fit_of]
        return reduce(iadd, parts.values()), parts.get(1)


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
