"""Rules in the `adaptive` strategy: a validation is evidence on every tuple that the rule covers.

The paper lets an accepted rule label its tuples outright. Here it moves their log-odds, by as much as the vote
was a surprise, so that a wrong rule can be outweighed. Tuple checks refute it as in the paper.
"""

from functools import partial

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.answers import indexed_answers
from orchestrator.engines.crowdgame.parameters import GameParameters
from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.engines.crowdgame.published.generator import generate
from orchestrator.engines.crowdgame.rules import best, checks, estimate, expected_precision, rule_index
from orchestrator.questions import AnswerLog

VOTE_ODDS = 0.8  # log-odds between a rule that passed its vote and the same rule had it failed
STRICTNESS = 6  # a worker is taken to pass a rule if this many tuples that come to mind all bear it out
LEAST_SURPRISE = 0.15
CHECKS_TO_ACCEPT = 5  # passed, for a rule that was never put to a vote


class Vetting:
    """`checked` has the crowd's label for each tuple or -1, and `chance` its posterior before any rule."""

    def __init__(self, rules: Rules, parameters: GameParameters, log: AnswerLog, checked: Ints, chance: Floats) -> None:
        self.rules = rules
        no, yes = indexed_answers(log, partial(rule_index, rules)).tally(len(rules)).T
        passed, refuted = checks(rules, checked)
        stands = estimate(parameters.usual_prior, passed, refuted) > parameters.threshold
        self._unasked = no + yes == 0
        precision = expected_precision(rules, chance)
        self._expected = (precision**STRICTNESS).clip(LEAST_SURPRISE, 1 - LEAST_SURPRISE)
        # The more of a rule's tuples have been checked, the less its vote can add.
        self._reach = VOTE_ODDS * stands / (1 + (passed + refuted) / CHECKS_TO_ACCEPT)
        self._surprise = np.where(self._unasked, 0, yes / np.maximum(no + yes, 1) - self._expected)
        if len(rules.classes) > 2:  # a rule may pass most of its few checks, and yet be wrong more often than not
            stands &= (precision > 0.5) | (refuted == 0)
        borne_out = self._unasked & stands & (passed >= CHECKS_TO_ACCEPT)
        self.status = np.select(
            [borne_out, self._unasked, yes <= no, stands], ["accepted", "unasked", "rejected", "accepted"], "refuted"
        )

    def scores(self) -> Floats | float:
        """What the votes add to each tuple and class. Of rules that overlap, the strongest counts."""
        voted = np.flatnonzero(self._reach * self._surprise)
        if not len(voted):
            return 0.0
        rules, shift = self.rules.only(voted), (self._reach * self._surprise)[voted]
        return np.asarray(best(rules, shift) - best(rules, -shift)).T

    def worth_asking(self, margin: Floats, count: int) -> list[tuple[int, float]]:
        """The generator's move, with the wrong labels that each validation is expected to put right.

        A vote can only turn the tuples whose `margin` is within its reach. The user's own rules come first.
        """
        rules = self.rules
        swing = self._reach * np.sqrt(self._expected * (1 - self._expected))
        stake = np.maximum(VOTE_ODDS / 2 - margin, 0) / 2
        promise = self._unasked * (swing / (VOTE_ODDS / 2)) ** 2
        shortlist = np.argsort(-promise * (rules.covers @ stake), kind="stable")[: 4 * count]
        chosen = generate(rules.only(shortlist), 0.0, np.broadcast_to(-stake, (len(rules.classes), len(stake))), count)
        own = [at for (text, _), at in rules.places.items() if text in rules.own] if rules.own else []
        worth = {int(shortlist[at]): gain * promise[shortlist[at]] for at, gain in chosen}
        worth |= {at: np.inf for at in own if self._unasked[at] and rules.coverage[at]}
        return [(at, gain) for at, gain in worth.items() if gain > 0]
