"""Rows of text, as the `Problem` that both strategies play on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from orchestrator.arrays import Bools, Floats, Ints, Vectors
from orchestrator.engines.crowdgame.labelling.features import Features
from orchestrator.engines.crowdgame.labelling.model import Model
from orchestrator.engines.crowdgame.problem import LABEL_EVIDENCE, YES_NO, Rules
from orchestrator.learning.classifier import label_evidence, two_classes
from orchestrator.questions import Json, Question
from orchestrator.votes.model import LOOSE_SHIFT

WORD_EFFECT = 2.0  # in a drawn truth: the spread of what the words add to each class's score
HINT_ODDS = 2.0  # and a known pair of entities, which a sentence may name without stating their relation


@dataclass(frozen=True)
class RuleTexts:
    """Everything that a rule could be made of."""

    text: Sequence[str]
    covers: csr_array  # rule_texts x tuples
    own: Ints  # rule_texts x labels: whether the user proposed that rule

    @classmethod
    def none(cls, tuples: int, classes: int = 2) -> "RuleTexts":
        return cls([], csr_array((0, tuples), dtype=bool), np.zeros((0, classes), bool))


class Texts:
    """`hints` is 1 or -1 for a tuple whose entities are a known pair, a half of that if reversed, and else 0."""

    appearance, shift_spread = None, LOOSE_SHIFT
    featureless: Bools | bool = False

    def __init__(
        self,
        ids: Sequence[str],
        seconds: Floats,
        features: Features,
        start: Vectors,
        rule_texts: RuleTexts,
        known: Ints,
        hints: Floats,
        classes: Sequence[Json] = YES_NO,
    ) -> None:
        self.size, self.known, self.rule_texts = len(ids), known, rule_texts
        self._ids, self._seconds, self.hints = ids, seconds, HINT_ODDS * hints
        self.detail: dict[str, Json] = {}  # what every question carries, besides its id
        self._places = {name: at for at, name in enumerate(ids)}
        self.classes, self.features = classes, features
        self._hinted = np.flatnonzero(hints)
        if len(self._hinted):
            start = start + two_classes(self.hints).astype(np.float32)
        self._model = Model(features, start)

    def question(self, index: int) -> Question:
        name = self._ids[index]
        return Question("tuple", f"item {name}", float(self._seconds[index]), {"id": name, **self.detail})

    def index(self, question: Question) -> int | None:
        return self._places.get(question.detail["id"]) if question.kind == "tuple" else None

    def rules(self, labels: Ints) -> Rules:
        """Distant supervision: a wording around a labelled tuple makes a candidate rule for that label."""
        rule_texts = self.rule_texts
        labels = np.where((labels < 0) & (self.hints != 0), self.hints > 0, labels)
        seen = np.flatnonzero(labels >= 0)
        one_hot = csr_array((np.ones(len(seen), np.int32), (seen, labels[seen])), (self.size, len(self.classes)))
        counts = (rule_texts.covers @ one_hot).toarray()
        commonest = (counts > 0) & (counts >= np.sort(counts, axis=1)[:, -2, None])  # two classes at most, bar ties
        wording, label = np.nonzero(rule_texts.own | commonest)
        own = frozenset(rule_texts.text[at] for at in np.flatnonzero(rule_texts.own.any(axis=1)).tolist())
        return Rules(
            [rule_texts.text[at] for at in wording.tolist()], label, rule_texts.covers[wording], own, self.classes
        )

    def guess(self, labels: Ints) -> Floats:
        return np.asarray(softmax(self._model.alone(self._taught(self._evidence(labels)), 0.0)[0], axis=1)[:, 1])

    def infer(self, labels: Ints) -> Ints:
        """Nothing follows: one text may state a relation that another, on the same entities, does not."""
        return labels

    def scores(self, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        """The `weight` is passed over: this classifier knows too little by itself to hold out against a crowd."""
        return self._model.scores(self._taught(evidence), offset)

    def scores_among(self, rows: Ints, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        return self._model.among(rows).scores(self._taught(evidence)[rows], offset)

    def correction(self, scores: Floats, evidence: Floats, final: Ints) -> Floats | float:
        return self._model.correction(scores, evidence, final) if final.max() >= 0 and evidence.any() else 0.0

    def sample_labels(self, random: np.random.Generator) -> Ints:
        """Labels that could be the true ones: the model's scores, with some words mattering as they would."""
        wording, shape = self.features.wording, (self.size, len(self.classes))
        effect = wording @ (random.normal(size=(wording.shape[1], shape[1])) ** 3).astype(np.float32)
        effect = WORD_EFFECT * (effect - effect.mean(axis=0)) / (effect.std() or 1)
        scores = self.scores(self._evidence(self.known), np.zeros(shape)) + effect + random.gumbel(size=shape)
        return np.where(self.known >= 0, self.known, scores.argmax(axis=1))

    def _evidence(self, labels: Ints) -> Floats:
        return label_evidence(labels, len(self.classes), LABEL_EVIDENCE)

    def _taught(self, evidence: Floats) -> Floats:
        """A hint stands in for answers where there are none."""
        rows = self._hinted[~evidence[self._hinted].any(axis=1)]
        if len(rows):
            evidence = evidence.copy()
            evidence[rows] = two_classes(self.hints[rows])
        return evidence
