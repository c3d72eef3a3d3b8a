"""Rows of text, as the `Problem` that both strategies play on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.features import Features
from orchestrator.engines.crowdgame.labelling.model import Model
from orchestrator.engines.crowdgame.problem import LABEL_EVIDENCE, Rules
from orchestrator.questions import Question

HINT_ODDS = 2.0  # and a known pair of entities, which a sentence may name without stating their relation


@dataclass(frozen=True)
class RuleTexts:
    """Everything that a rule could be made of."""

    text: Sequence[str]
    covers: csr_array  # rule_texts x tuples
    own: Ints  # rule_texts x labels: whether the user proposed that rule

    @classmethod
    def none(cls, tuples: int) -> "RuleTexts":
        return cls([], csr_array((0, tuples), dtype=bool), np.zeros((0, 2), bool))


class Texts:
    """`hints` is 1 or -1 for a tuple whose entities are a known pair, a half of that if reversed, and else 0."""

    appearance = None

    def __init__(
        self, ids: Sequence[str], seconds: Floats, features: Features, rule_texts: RuleTexts, known: Ints, hints: Floats
    ) -> None:
        self.size, self.known, self.rule_texts = len(ids), known, rule_texts
        self._ids, self._seconds, self.hints = ids, seconds, HINT_ODDS * hints
        self._places = {name: at for at, name in enumerate(ids)}
        self._features, self._model = features, Model(features)

    def question(self, index: int) -> Question:
        name = self._ids[index]
        return Question("tuple", f"item {name}", float(self._seconds[index]), {"id": name})

    def index(self, question: Question) -> int | None:
        return self._places.get(question.detail["id"]) if question.kind == "tuple" else None

    def rules(self, labels: Ints) -> Rules:
        """Distant supervision: a wording around a labelled tuple makes a candidate rule for that label."""
        rule_texts = self.rule_texts
        sign = np.where(labels >= 0, 2 * labels - 1, self.hints)
        wording, label = np.nonzero(rule_texts.own | (rule_texts.covers @ np.column_stack([sign < 0, sign > 0])))
        own = frozenset(rule_texts.text[at] for at in np.flatnonzero(rule_texts.own.any(axis=1)).tolist())
        return Rules([rule_texts.text[at] for at in wording.tolist()], label, rule_texts.covers[wording], own)

    def guess(self, labels: Ints) -> Floats:
        return np.asarray(expit(self._model.alone(self._taught(_evidence(labels)), self.hints)[0]))

    def infer(self, labels: Ints) -> Ints:
        """Nothing follows: one text may state a relation that another, on the same entities, does not."""
        return labels

    def log_odds(self, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        return self._model.log_odds(self._taught(evidence), self.hints + offset)

    def sample_labels(self, random: np.random.Generator) -> Ints:
        """Labels that could be the true ones: the model's odds, with some words mattering as they would."""
        wording = self._features.wording
        effect = wording @ (random.normal(size=wording.shape[1]) ** 3).astype(np.float32)
        effect = 3 * (effect - effect.mean()) / (effect.std() or 1)
        odds = self.log_odds(_evidence(self.known), np.zeros(self.size))
        return np.where(self.known >= 0, self.known, odds + effect + random.logistic(size=self.size) > 0)

    def _taught(self, evidence: Floats) -> Floats:
        return np.where(evidence == 0, self.hints, evidence)


def _evidence(labels: Ints) -> Floats:
    return np.where(labels >= 0, LABEL_EVIDENCE * (2 * labels - 1), 0)
