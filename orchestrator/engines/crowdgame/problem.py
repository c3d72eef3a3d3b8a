"""What CrowdGame plays on, whether the tuples are pairs of records or rows of text."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.questions import AnswerLog, Ask, Json, Question, Situation

YES_NO = (0, 1)
FINAL = 100.0  # the evidence of the owner's own decision
LABEL_EVIDENCE = 4.0  # what a voted label counts for, as a log-likelihood ratio


@dataclass(frozen=True)
class Rules:
    """Candidate rules. Each gives one label to every tuple that it covers."""

    text: Sequence[str]  # as written in rules.csv; with the label, a rule's identity
    label: Ints  # a class
    covers: csr_array  # rules x tuples, boolean
    own: frozenset[str] = frozenset()  # the texts of the user's own, which `adaptive` always puts to a vote
    classes: Sequence[Json] = YES_NO  # as in `Problem`

    def __len__(self) -> int:
        return len(self.text)

    @classmethod
    def none(cls, tuples: int) -> "Rules":
        return cls([], np.zeros(0, np.int64), csr_array((0, tuples), dtype=bool))

    @property
    def coverage(self) -> Ints:
        return np.diff(np.asarray(self.covers.indptr))

    @cached_property
    def places(self) -> dict[tuple[str, int], int]:
        """Each rule's index, by its text and label."""
        return {rule: at for at, rule in enumerate(zip(self.text, self.label.tolist(), strict=True))}

    @cached_property
    def cells(self) -> csr_array:
        """Rules x (tuple, class): what each rule says."""
        covers, classes = self.covers, len(self.classes)
        columns = covers.indices.astype(np.int64) * classes + self.label.repeat(self.coverage)
        return csr_array((covers.data, columns, covers.indptr), shape=(len(self), covers.shape[1] * classes))

    def covered(self, index: int) -> Ints:
        """The tuples that one rule covers."""
        return np.asarray(self.covers.indices[self.covers.indptr[index] : self.covers.indptr[index + 1]])

    def only(self, indices: Ints) -> "Rules":
        return Rules(
            [self.text[at] for at in indices.tolist()], self.label[indices], self.covers[indices], classes=self.classes
        )


class Source(IntEnum):
    """What decided a tuple's label."""

    MODEL = 0
    RULE = 1
    INFERRED = 2
    CROWD = 3
    OWNER = 4
    UNASKED = 5  # nothing did: it has neither answers nor features
    MACHINE = 6

    @classmethod
    def names(cls, sources: Ints) -> list[str]:
        """As exports show them."""
        return list(map([each.name.lower() for each in cls].__getitem__, sources.tolist()))


@dataclass(frozen=True)
class Labelling:
    """A strategy's result."""

    posterior: Floats  # tuples x classes
    source: Ints  # a Source for each tuple
    tally: Ints  # tuples x classes: the answers
    rules: Rules
    rule_precision: Floats
    rule_status: Sequence[str]  # accepted, refuted, rejected (by the rule vote) or unasked
    notes: Sequence[str] = ()  # for the summary

    @property
    def probability(self) -> Floats:
        """Of "yes", where the classes are no and yes."""
        return self.posterior[:, 1]


@dataclass(frozen=True)
class Plan:
    """A strategy's next round, as in `Proposal`, and its result so far."""

    asks: Sequence[Ask]
    spares: Sequence[Ask]
    labelling: Labelling
    reason: str = ""


class Strategy(Protocol):
    def propose(self, situation: Situation) -> Plan: ...

    def labelling(self, log: AnswerLog) -> Labelling: ...


class Problem(Protocol):
    """The tuples, as both strategies see them."""

    @property
    def size(self) -> int: ...

    @property
    def classes(self) -> Sequence[Json]:
        """The value of an answer that gives each class."""

    @property
    def known(self) -> Ints:
        """The class that the owner's `known` file gives each tuple, or -1."""

    @property
    def appearance(self) -> Floats | None:
        """From -1 to 1, how much each tuple looks like a "yes". None if the classifier knows nothing until taught."""

    @property
    def shift_spread(self) -> float:
        """How far the classifier's scores may all be out, in log-odds, before it has been taught."""

    @property
    def featureless(self) -> Bools | bool:
        """Whether the classifier has nothing to go by for each tuple, so that only its own answers can label it."""

    def question(self, index: int) -> Question:
        """The tuple check for a tuple."""

    def index(self, question: Question) -> int | None:
        """The tuple that a tuple check is about, or None for a rule or a tuple that is no longer a candidate."""

    def rules(self, labels: Ints) -> Rules:
        """The candidate rules, given the labels so far (-1 for none), which may suggest more."""

    def guess(self, labels: Ints) -> Floats:
        """P(yes) from the tuples' content and the labels so far: the paper's refute probabilities."""

    def infer(self, labels: Ints) -> Ints:
        """The labels, with those added that follow from them by transitivity."""

    def scores(self, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        """Each tuple's log-probabilities, up to a constant, from everything except its own evidence.

        All are tuples x classes. `evidence` is the log-likelihood of each tuple's answers (0 where there are none),
        to learn from and to pass along the structure. `offset` is added to the scores, such as by the vetted rules.
        A `weight` below 1 has the classifier learn that much less from evidence that is not final.
        """

    def correction(self, scores: Floats, evidence: Floats, final: Ints) -> Floats | float:
        """What to add to `scores` and the crowd's `evidence`, where `final` labels show that the crowd misled them."""


@runtime_checkable
class Separable(Protocol):
    """A problem of which a part can be scored without the rest."""

    def scores_among(self, rows: Ints, evidence: Floats, offset: Floats, weight: float = 1.0) -> Floats:
        """Like `scores`, for these tuples, which include all with any evidence. The `offset` is theirs alone."""


@runtime_checkable
class Clustered(Protocol):
    """A problem in which some tuples stand or fall together."""

    def ties(self, odds: Floats) -> Ints:
        """A group number for each tuple, given its log-odds of "yes". An answer on one speaks for its group."""

    def unclustered(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        """Like `scores`, but the answers have no say in which tuples are tied. Only such scores can judge them."""
