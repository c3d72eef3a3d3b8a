"""What machines' labels add to the classifier's scores, by stacking (Wolpert, 1992).

A machine's errors follow the text, so its labels are features and not votes: people's answers are regressed on them,
beside the classifier's cross-validated scores. All machines share one regression, so two that agree count about as
one. Each has a spike-and-slab prior (Mitchell and Beauchamp, 1988): it is usually right, or else it says nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_ndtr, log_softmax, logit, logsumexp

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgame.problem import FINAL, Problem
from orchestrator.learning.classifier import fit, label_evidence
from orchestrator.questions import Opinion, Question

USEFUL, USUAL_ACCURACY = 0.9, 0.75  # before any answer: that a machine knows something, and then how often it is right
STRENGTH_SPREAD = 0.45  # as a share of the usual log-odds of its label
CONFUSION_SPREAD = 0.5
CLAIM, CLAIM_SPREAD, SUREST_CLAIM = 0.2, 0.2, 0.999  # the weight of the log-odds that it claims, less its usual claim
IMITATION, IMITATION_SPREAD = 0.6, 0.2  # the weight of a classifier taught by its labels, where no machine gave one
IMITATED, IMITATED_EVIDENCE = 1_000, 3.0  # the most labels from which that one learns, and what each counts for
RESCALING_SPREAD = 0.3
FOLDS, FEW = 5, 20


@dataclass(frozen=True)
class Advice:
    scores: Floats | float  # to add; an answered tuple's come from a fit that left it out
    useful: Mapping[str, float]  # by machine, the chance that it knows anything
    labelled: Bools | bool = False  # the tuples that have a label from a machine which probably does


NO_ADVICE = Advice(0.0, {})


class Machine:
    """One machine's opinions, by tuple. `extended` has more tuples after the problem's own, to be predicted."""

    def __init__(self, problem: Problem, opinions: Mapping[Question, Opinion], extended: Problem | None = None) -> None:
        self._problem, code = extended or problem, {value: at for at, value in enumerate(problem.classes)}
        self.label, claim = np.full(self._problem.size, -1), np.full(self._problem.size, np.nan)
        for question, opinion in opinions.items():
            if (at := problem.index(question)) is not None and opinion.value in code:
                self.label[at], claim[at] = code[opinion.value], opinion.probability
        claim = logit(claim.clip(1 - SUREST_CLAIM, SUREST_CLAIM))
        self.claim = claim if np.isnan(claim).all() else claim - np.nanmean(claim)
        self.claim = np.nan_to_num(self.claim).clip(-1 / CLAIM, 1 / CLAIM)
        self.said = self.label[:, None] == np.arange(len(code))
        self.usual = float(logit(USUAL_ACCURACY) + np.log(len(code) - 1))

    @cached_property
    def imitation(self) -> Floats:
        """What it would be expected to say of each text, from what it said of others. Pairs need no such teacher."""
        problem, nothing = self._problem, np.zeros(self.said.shape)
        if problem.appearance is not None:
            return nothing
        label = self.label.copy()
        label[np.random.default_rng(0).permutation(np.flatnonzero(label >= 0))[IMITATED:]] = -1
        scores = problem.scores(label_evidence(label, nothing.shape[1], IMITATED_EVIDENCE), nothing)
        return np.asarray(scores - scores.mean(axis=0))

    @cached_property
    def prior_odds(self) -> float:
        """Of the slab, as log-odds. A machine that knows anything tends to say yes of pairs that look alike.

        The Bayes factor is for a correlation anywhere from 0 to 1, against none. Agreement proves nothing new.
        """
        rows, appearance = self.label >= 0, self._problem.appearance
        if appearance is None or not (np.ptp(self.label[rows]) and np.ptp(appearance[rows])):
            return float(logit(USEFUL))
        z = np.corrcoef(self.label[rows], appearance[rows])[0, 1] * np.sqrt(rows.sum())
        return float(logit(USEFUL) + min(0, np.log(2 * np.pi / rows.sum()) / 2 + z**2 / 2 + log_ndtr(z)))

    def useful(self, rows: Ints, scores: Floats, evidence: Floats, weight: Floats) -> float:
        """The slab's posterior probability, with the strength of its label integrated out on a grid."""
        if np.count_nonzero(counts := self.said.sum(axis=0)) == 1 and counts.max() > max(FEW, len(self.said) / 2):
            return 0.0  # it says the same of everything
        steps = np.linspace(-1.5, 2, 8)
        strengths = np.append(0, self.usual * (1 + STRENGTH_SPREAD * steps))
        chances = log_softmax(scores + strengths[:, None, None] * self.said[rows], axis=2)
        fits = logsumexp(chances + evidence, axis=2) @ weight
        return float(expit(self.prior_odds + logsumexp(fits[1:] + log_softmax(-(steps**2) / 2)) - fits[0]))


def advise(machines: Mapping[str, Machine], scores: Floats, evidence: Floats, weight: float = 1.0) -> Advice:
    """`scores` are without each tuple's own `evidence`, and `weight` is as in `Problem.scores`."""
    if not machines:
        return NO_ADVICE
    rows = np.flatnonzero(evidence.any(axis=1))
    weights = np.where(np.ptp(evidence[rows], axis=1) >= FINAL, 1.0, weight)
    useful = {name: each.useful(rows, scores[rows], evidence[rows], weights) for name, each in machines.items()}
    design, shared, expected = _features([*machines.values()], [*useful.values()])
    labelled = np.any([(each.label >= 0) & (useful[name] > 0.5) for name, each in machines.items()], axis=0)
    if not len(rows):
        return Advice(expected, useful, labelled)
    fold, centred = np.arange(len(rows)) % FOLDS, scores - scores[rows].mean(axis=0)
    if next(iter(machines.values())).imitation.any():  # then the scores and the imitation say much the same
        shared.append(RESCALING_SPREAD * max(useful.values()) * centred)
    fitted = fit(
        design[rows],
        evidence[rows],
        (scores + expected)[rows],
        weights[:, None] * (fold[:, None] != np.arange(FOLDS + 1)),  # the last fit leaves nothing out
        np.array([each[rows] for each in shared]),
    )

    def added(at: Ints | slice, which: int) -> Floats:
        common = sum(factor * each[at] for factor, each in zip(fitted.shared[:, which], shared, strict=True))
        return np.asarray(expected[at] + design[at] @ fitted.by_class[:, which] + common)

    total = added(slice(None), FOLDS)
    for which in range(FOLDS):
        total[rows[fold == which]] = added(rows[fold == which], which)
    return Advice(total, useful, labelled)


def _features(machines: Sequence[Machine], useful: Sequence[float]) -> tuple[Floats, list[Floats], Floats]:
    """The confusion matrices' features, the shared ones, and the scores at the prior's mean.

    Machines that label one tuple divide one machine's say between them, until answers show that they earn more.
    """
    voices = np.dot(useful, [each.label >= 0 for each in machines])
    crowding, unheard = np.maximum(voices, 1)[:, None], (voices < max(useful) / 2)[:, None]
    together = max(1.0, sum(useful))
    design, shared, expected = [], [], np.zeros(machines[0].said.shape)
    for each, chance in zip(machines, useful, strict=True):
        say, imitation = chance * each.said / crowding, chance * each.imitation / together
        expected += say * (each.usual + CLAIM * each.claim[:, None]) + IMITATION * unheard * imitation
        say, imitation = say * np.sqrt(crowding), imitation * np.sqrt(together)
        design.append(CONFUSION_SPREAD * say)
        shared += [STRENGTH_SPREAD * each.usual * say, CLAIM_SPREAD * each.claim[:, None] * say]
        shared.append(IMITATION_SPREAD * imitation)
    return np.hstack(design), shared, expected
