"""Each tuple's posterior. The annotator model and the problem's classifier take turns, as in EM."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.answers import IndexedAnswers
from orchestrator.engines.crowdgame.problem import Clustered, Problem
from orchestrator.learning.classifier import two_classes
from orchestrator.votes.majority import USUAL_ACCURACY, majority
from orchestrator.votes.model import AnnotatorModel, Prior

FINAL = 100.0  # the evidence of the owner's own decision
SUREST = 9.0  # log-odds: no classifier is believed beyond this when the crowd is judged by it
# A crowd that follows appearances has errors that the classifier could learn, and more answers don't average those
# out. So once appearance sways a crowd as much as truth does, its answers teach as much as this many tuples at most.
MOST_TAUGHT = 100


@dataclass(frozen=True)
class Evidence:
    """What the answers and the owner's decisions say, as log-likelihood ratios of "yes"."""

    ratios: Floats  # for each tuple; 0 where there is neither
    next_right: Floats  # tuples x labels: if that label is true, the chance that one more answer gives it
    informedness: float = 1.0  # Youden's J for an answer on a doubtful tuple: its sensitivity + specificity - 1
    sway: float = 0.0  # how far appearance moves the answers, against how far truth does
    shift: float = 0.0  # by which the classifier's starting log-odds are out
    weight: float = 1.0  # of the answers, when the classifier learns from them
    unproven: float = 0.0  # as in `AnnotatorModel`


@dataclass(frozen=True)
class TuplePosterior:
    odds: Floats  # from everything
    evidence: Evidence
    tally: Ints  # tuples x labels

    @property
    def prior(self) -> Floats:
        """The log-odds from everything but each tuple's own evidence."""
        return self.odds - self.evidence.ratios

    @property
    def probability(self) -> Floats:
        """Of a "yes", for each tuple."""
        unproven = self.evidence.unproven
        return np.asarray((1 - unproven) * expit(self.odds) + unproven * expit(self.prior))


class Inference:
    def __init__(self, problem: Problem, method: Literal["weighted", "majority"]) -> None:
        self._problem, self._method = problem, method
        self._owner = np.where(problem.known >= 0, FINAL * (2 * problem.known - 1), 0)

    def posterior(self, answers: IndexedAnswers) -> TuplePosterior:
        """Before any rule has its say."""
        tally = answers.tally(self._problem.size)
        if not len(answers.asked):
            evidence = Evidence(self._owner, np.full(tally.shape, USUAL_ACCURACY))
            return TuplePosterior(self._starting_odds + self._owner, evidence, tally)
        evidence = self._weighted(answers) if self._method == "weighted" else self._by_majority(answers)
        return TuplePosterior(self.odds(evidence), evidence, tally)

    def odds(self, evidence: Evidence, rule_odds: Floats | float = 0.0) -> Floats:
        offset = np.full(self._problem.size, evidence.shift) + rule_odds
        return self._problem.log_odds(evidence.ratios, offset, evidence.weight) + evidence.ratios

    def _by_majority(self, answers: IndexedAnswers) -> Evidence:
        voted = majority(answers.annotations)
        return Evidence(self._ratios(answers, voted.evidence), np.tile(voted.next_right[0], (self._problem.size, 1)))

    def _weighted(self, answers: IndexedAnswers) -> Evidence:
        """The crowd is weighed against the starting classifier, and then against the one that it has taught."""
        problem = self._problem
        model = AnnotatorModel(answers.annotations, self._prior(answers, self._starting_odds))
        shift = float(np.diff(model.calibration.shift)[0])
        first = self._evidence(answers, model, shift)
        log_odds = problem.unclustered if isinstance(problem, Clustered) else problem.log_odds
        taught = log_odds(first.ratios, np.full(problem.size, first.shift), first.weight)
        model.refit(self._prior(answers, taught))
        evidence = self._evidence(answers, model, shift)
        return replace(evidence, shift=first.shift)

    def _evidence(self, answers: IndexedAnswers, model: AnnotatorModel, shift: float) -> Evidence:
        crowd = model.groups[0]
        next_right = np.empty((self._problem.size, 2))
        next_right[:] = crowd.first_right(self._covariate)
        next_right[answers.asked] = crowd.next_right()
        sway = 0 if model.flawless else crowd.perception.slope / crowd.perception.signal
        informedness = 1.0 if model.flawless else float(crowd.first_right(None).sum() - 1)
        return Evidence(
            self._ratios(answers, model.evidence),
            next_right,
            informedness,
            sway,
            shift=shift / (1 + sway**4),
            weight=informedness**2 / (1 + sway**4 * len(answers.asked) / MOST_TAUGHT),
            unproven=model.unproven,
        )

    def _ratios(self, answers: IndexedAnswers, log_likelihood: Floats) -> Floats:
        said = np.bincount(answers.asked, np.diff(log_likelihood)[:, 0], self._problem.size)
        return np.where(self._owner, self._owner, said)

    def _prior(self, answers: IndexedAnswers, odds: Floats) -> Prior:
        asked, covariate = answers.asked, self._covariate
        share = (expit(odds).sum() + 1) / (len(odds) + 2)
        return Prior(
            scores=two_classes(odds[asked].clip(-SUREST, SUREST)),
            base_rates=np.array([1 - share, share]),
            independent=covariate is not None,
            covariate=None if covariate is None else covariate[asked],
            final=self._problem.known[asked],
        )

    @cached_property
    def _starting_odds(self) -> Floats:
        return self._problem.log_odds(self._owner, np.zeros(self._problem.size))

    @cached_property
    def _covariate(self) -> Floats | None:
        appearance = self._problem.appearance
        return None if appearance is None else np.column_stack([-appearance, appearance])
