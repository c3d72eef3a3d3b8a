"""Each tuple's posterior. The annotator model and the problem's classifier take turns, as in EM.

Scores are log-probabilities up to a constant, and evidence is log-likelihoods. Both are tuples x classes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy.special import softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.answers import IndexedAnswers
from orchestrator.engines.crowdgame.machines import NO_ADVICE, Advice, Machine, advise
from orchestrator.engines.crowdgame.problem import FINAL, Clustered, Problem, Separable
from orchestrator.learning.classifier import label_evidence
from orchestrator.votes.majority import USUAL_ACCURACY, majority
from orchestrator.votes.model import AnnotatorModel, Prior

SUREST = 9.0  # log-odds: no classifier is believed beyond this when the crowd is judged by it
# A crowd that follows appearances has errors that the classifier could learn, and more answers don't average those
# out. So once appearance sways a crowd as much as truth does, its answers teach as much as this many tuples at most.
MOST_TAUGHT = 100
HALF_HEEDED = 3.0  # the sway at which they count half on their own tuples, since unseen appearance passes for truth
FEW_UNCHECKED = 30  # tuples: on so few, a biased crowd can pass for a flawless one that has found the classifier out
# A classifier that knows only what the crowd taught it can't show the crowd's biases, and those that are fitted are
# mostly noise. Until about so many answers are repeats, it learns as if all workers and classes were alike.
ENOUGH_REPEATS = 60  # for each bit of a label
ENOUGH_SCORES = 400_000  # tuples times classes: past this, a sample of the unanswered ones gives the base rates


@dataclass(frozen=True)
class Evidence:
    """What the answers say."""

    logs: Floats  # what a tuple's answers count for on that tuple; 0 where there are none
    lesson: Floats  # and on others. Less, where answers stand only because nothing has yet shown that people err
    next_right: Floats  # if that class is a tuple's true one, the chance that one more answer gives it
    informedness: float = 1.0  # Youden's J for an answer on a doubtful tuple: its sensitivity + specificity - 1
    sway: float = 0.0  # how far appearance moves the answers, against how far truth does
    shift: Floats | float = 0.0  # by which the classifier's starting scores are out
    weight: float = 1.0  # of the answers, when the classifier learns from them
    unproven: float = 0.0  # as in `AnnotatorModel`


@dataclass(frozen=True)
class TuplePosterior:
    prior: Floats  # the scores from everything but each tuple's own answers and final label
    evidence: Evidence
    tally: Ints
    final: Ints  # the owner's class, or -1
    advice: Advice = NO_ADVICE  # the machines' part in the prior
    provisional: bool = False  # the prior is the one that the crowd was judged by, and has yet to learn from that

    @cached_property
    def scores(self) -> Floats:
        return self.prior + _with_final(self.evidence.logs, self.final)

    @cached_property
    def probability(self) -> Floats:
        probability = np.asarray(softmax(self.scores, axis=1))
        rows, unproven = np.flatnonzero(self.tally.any(axis=1) & (self.final < 0)), self.evidence.unproven
        probability[rows] += unproven * (softmax(self.prior[rows], axis=1) - probability[rows])
        probability[self.final >= 0] = np.eye(probability.shape[1])[self.final[self.final >= 0]]
        return probability

    @cached_property
    def leaders(self) -> Ints:
        """Two columns: each tuple's likeliest class, and the runner-up."""
        first = self.scores.argmax(axis=1)
        rest = self.scores.copy()
        rest[np.arange(len(first)), first] = -np.inf
        return np.column_stack([first, rest.argmax(axis=1)])

    def lead(self, scores: Floats) -> Floats:
        """By how much some scores put each tuple's likeliest class ahead of the runner-up."""
        return np.asarray(-np.diff(np.take_along_axis(scores, self.leaders, axis=1))[:, 0])


class Inference:
    def __init__(self, problem: Problem, method: Literal["weighted", "majority"]) -> None:
        self._problem, self._method, self._shape = problem, method, (problem.size, len(problem.classes))
        self._start: tuple[Ints, Floats] | None = None

    def posterior(self, answers: IndexedAnswers, final: Ints, machines: Mapping[str, Machine]) -> TuplePosterior:
        """Before any rule has its say."""
        tally, taught = answers.tally(self._problem.size), None
        if not len(answers.asked):
            evidence = Evidence(np.zeros(self._shape), np.zeros(self._shape), np.full(self._shape, USUAL_ACCURACY))
            if not machines:
                return TuplePosterior(self._starting_scores(final), evidence, tally, final)
        elif self._method == "weighted":
            evidence, taught = self._weighted(answers, final, machines)
        else:
            evidence = self._by_majority(answers)
        if taught is not None and taught.shape == self._shape:
            return TuplePosterior(taught, evidence, tally, final, provisional=True)
        prior, advice = self.prior(evidence, final, machines)
        return TuplePosterior(prior, evidence, tally, final, advice)

    def prior(
        self, evidence: Evidence, final: Ints, machines: Mapping[str, Machine], rule_scores: Floats | float = 0.0
    ) -> tuple[Floats, Advice]:
        offset = np.broadcast_to(evidence.shift + rule_scores, self._shape)
        problem, lesson = self._problem, _with_final(evidence.lesson, final)
        if machines and isinstance(problem, Clustered):  # what they say of one pair bears on its rivals
            advice = advise(machines, problem.unclustered(lesson, offset, evidence.weight), lesson, evidence.weight)
            scores = problem.scores(lesson, offset + advice.scores, evidence.weight)
        else:
            scores = problem.scores(lesson, offset, evidence.weight)
            advice = advise(machines, scores, lesson)
            scores = scores + advice.scores
        return scores + problem.correction(scores, evidence.lesson, final), advice

    def _by_majority(self, answers: IndexedAnswers) -> Evidence:
        voted = majority(answers.annotations)
        logs = self._widened(answers, voted.evidence)
        return Evidence(logs, logs, np.broadcast_to(voted.next_right[0], self._shape))

    def _weighted(
        self, answers: IndexedAnswers, final: Ints, machines: Mapping[str, Machine]
    ) -> tuple[Evidence, Floats]:
        """The crowd is weighed against the starting classifier, and then against the scores that it has taught.

        Among several classes, a starting classifier knows only their names, so a plain vote does the first teaching.
        """
        problem, rows = self._problem, np.arange(self._problem.size)
        if (step := np.prod(self._shape) // ENOUGH_SCORES) > 1 and isinstance(problem, Separable):
            rows = np.unique(np.concatenate([rows[::step], answers.asked, np.flatnonzero(final >= 0)]))
            scores: Callable[..., Floats] = partial(problem.scores_among, rows)
        else:
            scores = problem.unclustered if isinstance(problem, Clustered) else problem.scores
        model, level = None, np.zeros((len(rows), self._shape[1]))
        if self._shape[1] == 2:
            every = len(rows) == problem.size
            start = self._starting_scores(final) if every else scores(_with_final(np.zeros(self._shape), final), level)
            model = AnnotatorModel(answers.annotations, self._crowd_prior(answers, rows, start, final))
        first = self._evidence(answers, model) if model else self._by_majority(answers)
        taught = scores(_with_final(first.lesson, final), level + first.shift, first.weight)
        if machines:
            whole = np.zeros(self._shape)
            whole[rows] = taught
            taught = (whole + advise(machines, whole, _with_final(first.lesson, final), first.weight).scores)[rows]
        prior = self._crowd_prior(answers, rows, taught, final)
        if model:
            model.refit(prior)
        evidence = self._evidence(answers, model or AnnotatorModel(answers.annotations, prior))
        return replace(evidence, shift=first.shift), taught

    def _evidence(self, answers: IndexedAnswers, model: AnnotatorModel) -> Evidence:
        crowd = model.groups[0]
        next_right = np.full(self._shape, crowd.first_right(self._covariate))
        next_right[answers.asked] = crowd.next_right()
        sway = crowd.perception.slope / crowd.perception.signal
        informedness = float(crowd.first_right(None).sum() - 1) / (self._shape[1] - 1)
        logs, lesson = model.evidence, model.log_likelihood
        if self._covariate is None:
            repeats = len(answers.annotations.item) - len(answers.asked)
            plain = np.exp(-repeats / ENOUGH_REPEATS / np.log2(self._shape[1]))
            voted = majority(answers.annotations)
            lesson = (1 - plain) * lesson + plain * voted.evidence
            if self._shape[1] > 2 and not model.flawless:  # or its own errors, on doubtful items, pass for the crowd's
                logs = lesson
                next_right *= 1 - plain
                next_right += plain * voted.next_right[0]
        asked, unchecked = len(answers.asked), model.flawless and self._covariate is not None
        heed = asked**2 / (asked**2 + FEW_UNCHECKED**2) if unchecked else 1.0
        return Evidence(
            self._widened(answers, logs / (1 + (sway / HALF_HEEDED) ** 4)),
            self._widened(answers, lesson),
            next_right,
            informedness,
            sway,
            shift=heed * model.calibration.shift / (1 + sway**4),
            weight=heed * informedness**2 / (1 + sway**4 * asked / MOST_TAUGHT),
            unproven=model.unproven,
        )

    def _widened(self, answers: IndexedAnswers, log_likelihood: Floats) -> Floats:
        logs = np.zeros(self._shape)
        logs[answers.asked] = log_likelihood - log_likelihood.max(axis=1, keepdims=True)
        return logs

    def _crowd_prior(self, answers: IndexedAnswers, rows: Ints, scores: Floats, final: Ints) -> Prior:
        """From the scores of these rows, which include the answered ones."""
        asked, covariate = answers.asked, self._covariate
        counts = softmax(scores, axis=1).sum(axis=0) + 1
        own = scores[np.searchsorted(rows, asked)].astype(float)
        return Prior(
            scores=(own - own.max(axis=1, keepdims=True)).clip(-SUREST),
            base_rates=counts / counts.sum(),
            independent=covariate is not None,
            covariate=None if covariate is None else covariate[asked],
            final=final[asked],
            shift_spread=self._problem.shift_spread,
        )

    def _starting_scores(self, final: Ints) -> Floats:
        """From the owner's labels alone, which seldom change between rounds."""
        if self._start is None or not np.array_equal(self._start[0], final):
            nothing = np.zeros(self._shape)
            self._start = final, self._problem.scores(_with_final(nothing, final), nothing)
        return self._start[1]

    @cached_property
    def _covariate(self) -> Floats | None:
        appearance = self._problem.appearance
        return None if appearance is None else np.column_stack([-appearance, appearance])


def _with_final(logs: Floats, final: Ints) -> Floats:
    if not len(owned := np.flatnonzero(final >= 0)):
        return logs
    logs = logs.copy()
    logs[owned] = label_evidence(final[owned], logs.shape[1], FINAL)
    return logs
