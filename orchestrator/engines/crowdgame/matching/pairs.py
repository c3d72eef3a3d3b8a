"""Candidate pairs of records, as the `Problem` that both strategies play on."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.clusters import transitive
from orchestrator.engines.crowdgame.matching.model import PairModel
from orchestrator.engines.crowdgame.problem import LABEL_EVIDENCE, YES_NO, Rules
from orchestrator.learning.classifier import two_classes
from orchestrator.questions import Question

PAIR_SECONDS = 10.0
PLAIN = 9.0  # log-odds at which a pair looks about as plainly a match as any does


class Pairs:
    """The tuples are in order of their left record, then their right."""

    classes, featureless = YES_NO, False

    def __init__(
        self,
        ids: Sequence[str],
        numbers: Sequence[Mapping[str, int]],  # of the records by id: on the left, and on the right
        model: PairModel,
        candidates: Ints,  # those of the model's pairs that are tuples
        known: Ints,
        rules: Rules,
    ) -> None:
        self.left, self.right = (end[candidates] for end in model.ends)
        self.size, self.known, self.structure = len(known), known, model.structure
        self.shift_spread = model.shift_spread
        self._ids, self._numbers, self._rules = ids, numbers, rules
        self._model, self._candidates = model, candidates
        self._found: dict[str, int | None] = {}

    @cached_property
    def appearance(self) -> Floats:
        """How alike the two records are, without regard to their rivals. It is 0 for the usual doubtful pair."""
        start, nothing = self._model.start[self._candidates], np.zeros(self.size)
        doubt = np.exp(-np.abs(self.log_odds(nothing, nothing)).clip(0, 50))
        return np.asarray(((start - doubt @ start / doubt.sum()) / PLAIN).clip(-1, 1))

    def question(self, index: int) -> Question:
        return pair_question(self._ids[self.left[index]], self._ids[self.right[index]])

    def records(self, question: Question) -> tuple[int, int]:
        """The two records of a tuple check."""
        by_left, by_right = self._numbers
        return by_left[question.detail["left"]], by_right[question.detail["right"]]

    def index(self, question: Question) -> int | None:
        if question.key not in self._found:
            self._found[question.key] = self._find(*self.records(question)) if question.kind == "tuple" else None
        return self._found[question.key]

    def rules(self, labels: Ints) -> Rules:
        return self._rules

    def guess(self, labels: Ints) -> Floats:
        evidence = np.where(labels < 0, 0, LABEL_EVIDENCE * (2 * labels - 1))
        return np.asarray(expit(self._model.alone(self._widened(evidence))[self._candidates]))

    def infer(self, labels: Ints) -> Ints:
        return transitive(self.left, self.right, labels, len(self._ids))

    def log_odds(self, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        return self._model.log_odds(self._widened(evidence), self._widened(offset), weight)[self._candidates]

    def sample_labels(self, random: np.random.Generator) -> Ints:
        """Labels that could be the true ones: a draw from the model, with its structure kept."""
        nothing = np.zeros(self.size)
        luck = random.logistic(size=self.size)
        return np.where(self.known >= 0, self.known, self.log_odds(nothing, luck) > 0)

    def ties(self, odds: Floats) -> Ints:
        return self._model.ties(self._widened(odds))[self._candidates]

    def scores(self, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        return two_classes(self.log_odds(np.diff(evidence)[:, 0], np.diff(offset)[:, 0], weight))

    def unclustered(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        ratios, added = (self._widened(np.diff(scores)[:, 0]) for scores in (evidence, offset))
        return two_classes(self._model.unclustered(ratios, added, weight)[self._candidates])

    def correction(self, scores: Floats, evidence: Floats, final: Ints) -> float:
        """None is needed: this classifier starts out knowing enough for a crowd to be judged by it."""
        return 0.0

    def _widened(self, values: Floats) -> Floats:
        """With a 0 for each pair of the model's that is no candidate."""
        return np.asarray(np.bincount(self._candidates, values, len(self._model.start)), float)

    def _find(self, left: int, right: int) -> int | None:
        starts, rights = self._lookup
        at = bisect_left(rights, right, starts[left], end := starts[left + 1])
        return at if at < end and rights[at] == right else None

    @cached_property
    def _lookup(self) -> tuple[memoryview, memoryview]:
        """Where each left record's pairs start, and the right records. Single numbers come quicker than from NumPy."""
        return np.searchsorted(self.left, np.arange(len(self._ids) + 1)).data, self.right.data


def pair_question(left: str, right: str) -> Question:
    return Question("tuple", pair_key(left, right), PAIR_SECONDS, {"left": left, "right": right})


def pair_key(left: str, right: str) -> str:
    """Such as "pair 552 ~ 10011646". A tilde within an id is doubled, so no two pairs share a key."""
    return f"pair {left.replace('~', '~~')} ~ {right.replace('~', '~~')}"
