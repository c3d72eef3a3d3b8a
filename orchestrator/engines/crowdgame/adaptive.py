"""The `adaptive` strategy: one probability for each tuple, and each answer bought where it removes most error.

It is the paper's game on the same rules and estimates, with both players drawing on one budget and one measure
of worth. The problem supplies the model, `trust` weighs the answers, `vetting` the rules, and `selection` chooses.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from scipy.special import expit, logit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.answers import IndexedAnswers, indexed_answers
from orchestrator.engines.crowdgame.parameters import GameParameters
from orchestrator.engines.crowdgame.problem import Labelling, Plan, Problem, Source, Untaught, Weighing
from orchestrator.engines.crowdgame.rules import apply, expected_precision, rule_question
from orchestrator.engines.crowdgame.selection import Selection, TuplePosterior
from orchestrator.engines.crowdgame.vetting import Vetting
from orchestrator.questions import AnswerLog, Situation
from orchestrator.votes.majority import USUAL_ACCURACY, majority
from orchestrator.votes.trust import PLAIN, Trust

FINAL = 100.0  # the evidence of the owner's own decision
SETTLED = 1.5  # log-odds from which an answered tuple counts as checked, for the rules and for transitivity
MOST_VALIDATIONS = 50  # in a round
DISTRUSTED = (
    "The answers follow how the tuples look more than what they are, so they were given little weight. "
    "Clearer `instructions`, with examples of hard cases, may help."
)


@runtime_checkable
class Tied(Protocol):
    """A problem in which some tuples stand or fall together."""

    def ties(self, odds: Floats) -> Ints:
        """A group number for each tuple, given the final log-odds. An answer on one speaks for its group."""

    def untied(self, evidence: Floats) -> Floats:
        """Like `log_odds`, but the answers have no say in which tuples are tied. Only such odds can judge them."""


@dataclass(frozen=True)
class Adaptive:
    problem: Problem
    parameters: GameParameters
    seed: int = 0
    votes: Literal["weighted", "majority"] = "weighted"

    def labelling(self, log: AnswerLog) -> Labelling:
        return self._judge(log)[2]

    def propose(self, situation: Situation) -> Plan:
        posterior, vetting, labelling = self._judge(situation.log)
        if isinstance(self.problem, Tied):
            posterior = replace(posterior, group=self.problem.ties(posterior.odds))
        selection = Selection(self.problem, posterior, situation, self.seed)
        worth = vetting.worth_asking(posterior.odds, min(selection.size, MOST_VALIDATIONS))
        asks, spares = selection.asks([(rule_question(vetting.rules, at), gain) for at, gain in worth])
        return Plan(asks, spares, labelling)

    def _judge(self, log: AnswerLog) -> tuple[TuplePosterior, Vetting, Labelling]:
        problem, known = self.problem, self.problem.known
        answers = indexed_answers(log, problem.index)
        posterior = self._posterior(answers)
        agreed = (posterior.odds * posterior.evidence > 0) & (np.abs(posterior.odds) > SETTLED)
        checked = np.where(agreed, posterior.odds > 0, -1)
        rules = problem.rules(checked)
        vetting = Vetting(rules, self.parameters, log, checked, expit(posterior.odds))
        if (rule_odds := vetting.odds()).any():
            posterior = replace(posterior, odds=problem.log_odds(posterior.evidence, rule_odds) + posterior.evidence)

        probability = np.where(known >= 0, known, expit(posterior.odds))
        label, precision = probability > 0.5, expected_precision(rules, probability)
        accepted = np.flatnonzero(vetting.status == "accepted")
        ruled, _ = apply(rules.only(accepted), precision[accepted])
        source = np.select(
            [posterior.odds * posterior.evidence > 0, problem.infer(checked) == label, ruled == label],
            [Source.CROWD, Source.INFERRED, Source.RULE],
            Source.MODEL,
        )
        notes = [DISTRUSTED] if posterior.weight < 0.5 else []
        tally, status = answers.tally(problem.size), vetting.status.tolist()
        return posterior, vetting, Labelling(probability, source, tally, rules, precision, status, notes)

    def _posterior(self, answers: IndexedAnswers) -> TuplePosterior:
        """The beliefs before any rule has its say."""
        problem, asked = self.problem, answers.asked
        evidence, odds, weight = self._owner, self._starting_odds, 1.0
        next_right = np.full((problem.size, 2), USUAL_ACCURACY)
        if len(asked) and self.votes == "weighted":
            # The crowd is weighed against the starting model, and then against the one that it has taught.
            first = self._weigh(answers, odds, None)
            weighing = self._weigh(answers, self._taught(self._evidence(asked, first.evidence)), first)
            evidence, weight = self._evidence(asked, weighing.evidence), weighing.weight
            answered, next_right[:] = weighing.next_right()
            next_right[asked] = answered
        elif len(asked):
            verdicts = majority(answers.annotations)
            evidence, next_right[:] = self._evidence(asked, np.diff(verdicts.evidence)[:, 0]), verdicts.next_right[0]
        if len(asked):
            odds = problem.log_odds(evidence, np.zeros(problem.size))
        count = answers.tally(problem.size).sum(axis=1)
        return TuplePosterior(odds + evidence, evidence, count, next_right, weight, np.arange(problem.size))

    def _evidence(self, asked: Ints, said: Floats) -> Floats:
        return np.where(self._owner, self._owner, np.bincount(asked, said, self.problem.size))

    def _taught(self, evidence: Floats) -> Floats:
        if isinstance(self.problem, Tied):
            return self.problem.untied(evidence)
        return self.problem.log_odds(evidence, np.zeros(self.problem.size))

    def _weigh(self, answers: IndexedAnswers, odds: Floats, earlier: Weighing | None) -> Weighing:
        odds = odds[answers.asked].clip(-PLAIN, PLAIN) + self._owner[answers.asked]
        if isinstance(self.problem, Untaught):
            return self.problem.weigh(answers.annotations, odds)
        return Trust(
            answers.annotations, odds, self._looks[answers.asked], earlier if isinstance(earlier, Trust) else None
        )

    @cached_property
    def _owner(self) -> Floats:
        return np.where(self.problem.known >= 0, FINAL * (2 * self.problem.known - 1), 0)

    @cached_property
    def _starting_odds(self) -> Floats:
        return self.problem.log_odds(self._owner, np.zeros(self.problem.size))

    @cached_property
    def _looks(self) -> Floats:
        return np.asarray(logit(self.problem.guess(np.full(self.problem.size, -1))))
