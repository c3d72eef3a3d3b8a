"""The `adaptive` strategy: one probability for each tuple, and each answer bought where it removes most error.

It is the paper's game on the same rules and estimates, with both players drawing on one budget and one measure of
worth. `posterior` joins the answers to the problem's classifier, `vetting` weighs the rules, and `selection` chooses.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import softmax

from orchestrator.arrays import Bools, Floats
from orchestrator.engines.crowdgame.answers import final_labels, indexed_answers, places
from orchestrator.engines.crowdgame.machines import Machine
from orchestrator.engines.crowdgame.parameters import GameParameters
from orchestrator.engines.crowdgame.posterior import Inference, TuplePosterior
from orchestrator.engines.crowdgame.problem import Labelling, Plan, Problem, Source
from orchestrator.engines.crowdgame.rules import apply, expected_precision, rule_question
from orchestrator.engines.crowdgame.selection import Selection, by_doubt
from orchestrator.engines.crowdgame.vetting import Vetting
from orchestrator.questions import AnswerLog, Opinion, Question, Situation

SETTLED = 1.5  # log-odds from which an answered tuple counts as checked, for the rules and for transitivity
DOUBTFUL = 4.0  # log-odds, within which a machine's opinion on a pair could matter
USELESS = 0.05  # the chance that a machine knows anything, below which it is neither paid nor credited
MOST_VALIDATIONS = 50  # in a round
# Below this, it takes dozens of answers to match one from a careful person. The second bar is for a crowd whose answers
# follow appearance, since some of what passes for truth in them is appearance that we can't see.
LEAST_INFORMEDNESS, SWAYED = (0.2, 0.27), 2.0
INFORMEDNESS_ERROR = 2.0  # how far its estimate may be out, over the square root of the number of answers
UNINFORMED = (
    "On doubtful questions, the answers say almost nothing that the data doesn't already show, so no more are bought. "
    "Clearer `instructions` with examples of hard cases, or other workers, may do better."
)


@dataclass(frozen=True)
class Adaptive:
    problem: Problem
    parameters: GameParameters
    seed: int = 0
    votes: Literal["weighted", "majority"] = "weighted"
    _indexed: dict[str, tuple[Mapping[Question, Opinion], Machine]] = field(default_factory=dict, init=False)

    def labelling(self, log: AnswerLog) -> Labelling:
        return self._judge(log)[2]

    def propose(self, situation: Situation) -> Plan:
        posterior, vetting, labelling = self._judge(situation.log)
        if _adds_nothing(posterior):
            return Plan([], [], labelling, UNINFORMED)
        selection = Selection(self.problem, posterior, situation, self.seed)
        worth = vetting.worth_asking(posterior.lead(posterior.scores), min(selection.size, MOST_VALIDATIONS))
        asks, spares = selection.asks([(rule_question(vetting.rules, at), gain) for at, gain in worth])
        if not asks and posterior.evidence.informedness < max(LEAST_INFORMEDNESS):
            return Plan([], [], labelling, UNINFORMED)
        return Plan(asks, spares, labelling)

    def most_useful(self, log: AnswerLog, count: int) -> list[Question]:
        """The tuples on which the owner's own label would put most right, best first."""
        posterior = self._judge(log)[0]
        return [self.problem.question(at) for at in by_doubt(self.problem, posterior, self.seed)[:count].tolist()]

    def for_machine(self, log: AnswerLog, name: str, count: int, *, paid: bool) -> list[Question]:
        """Up to `count` tuples on which a machine has no opinion: the owner's, which test it, and then by doubt.

        Of pairs it gets only the doubtful ones. One that is `paid` gets none once it has proved useless.
        """
        posterior, problem = self._judge(log)[0], self.problem
        if paid and posterior.advice.useful.get(name, 1) < USELESS:
            return []
        margin = np.minimum(posterior.lead(posterior.scores), np.abs(posterior.lead(posterior.prior)))
        wanted = np.ones(problem.size, bool) if problem.appearance is None else margin < DOUBTFUL
        wanted[places(problem.index, log.machines.get(name, ()))] = False
        tuples = np.random.default_rng(self.seed).permutation(np.flatnonzero(wanted))
        ranked = tuples[np.lexsort((margin[tuples], posterior.final[tuples] < 0))]
        return list(map(problem.question, ranked[:count].tolist()))

    def predict(self, log: AnswerLog, extended: Problem) -> Floats:
        """The posterior of a problem that has more tuples after ours. Votes on rules have no say in theirs."""
        posterior, more = self._judge(log)[0], extended.size - self.problem.size
        evidence = replace(posterior.evidence, lesson=np.pad(posterior.evidence.lesson, ((0, more), (0, 0))))
        machines = {name: Machine(self.problem, log.machines[name], extended) for name in posterior.advice.useful}
        final = np.pad(posterior.final, (0, more), constant_values=-1)
        scores, _ = Inference(extended, self.votes).prior(evidence, final, machines)
        return np.vstack([posterior.probability, softmax(scores[self.problem.size :], axis=1)])

    def _judge(self, log: AnswerLog) -> tuple[TuplePosterior, Vetting, Labelling]:
        problem, final = self.problem, final_labels(log, self.problem)
        machines = self._machines(log)
        posterior = self._inference.posterior(indexed_answers(log, problem.index, problem.classes), final, machines)
        settled = _by_own_evidence(posterior) & (posterior.lead(posterior.scores) > SETTLED)
        checked = np.where(settled, posterior.leaders[:, 0], -1)
        rules = problem.rules(checked)
        vetting = Vetting(rules, self.parameters, log, checked, posterior.probability)
        rule_scores = vetting.scores()
        if posterior.provisional or np.any(rule_scores):
            prior, advice = self._inference.prior(posterior.evidence, final, machines, rule_scores)
            posterior = replace(posterior, prior=prior, advice=advice)
        label, precision = posterior.leaders[:, 0], expected_precision(rules, posterior.probability)
        accepted = np.flatnonzero(vetting.status == "accepted")
        ruled, _ = apply(rules.only(accepted), precision[accepted])
        source = np.select(
            [final >= 0, _by_own_evidence(posterior), problem.infer(checked) == label, ruled == label],
            [Source.OWNER, Source.CROWD, Source.INFERRED, Source.RULE],
            Source.MODEL,
        )
        bare = problem.featureless & (final < 0)
        source[bare] = np.where(posterior.tally[bare].any(axis=1), Source.CROWD, Source.UNASKED)
        for name, machine in machines.items():
            if posterior.advice.useful[name] >= USELESS:
                source[(machine.label == label) & np.isin(source, [Source.MODEL, Source.UNASKED])] = Source.MACHINE
        status, notes = vetting.status.tolist(), [UNINFORMED] * _adds_nothing(posterior)
        labelling = Labelling(posterior.probability, source, posterior.tally, rules, precision, status, notes)
        return posterior, vetting, labelling

    def _machines(self, log: AnswerLog) -> dict[str, Machine]:
        """Opinions seldom change between one log and the next, and imitating them takes a fit."""
        for name, opinions in log.machines.items():
            if name not in self._indexed or self._indexed[name][0] != opinions:
                self._indexed[name] = dict(opinions), Machine(self.problem, opinions)
        return {name: self._indexed[name][1] for name in log.machines if self._indexed[name][1].said.any()}

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.problem, self.votes)


def _by_own_evidence(posterior: TuplePosterior) -> Bools:
    """Whether each tuple's own answers, or its final label, speak for its likeliest class."""
    return np.asarray((posterior.final >= 0) | (posterior.lead(posterior.evidence.logs) > 0))


def _adds_nothing(posterior: TuplePosterior) -> bool:
    error = INFORMEDNESS_ERROR / np.sqrt(1 + posterior.tally.sum())
    evidence = posterior.evidence
    weak = evidence.informedness + error < LEAST_INFORMEDNESS[int(evidence.sway > SWAYED)]
    return bool(weak and not evidence.unproven)  # answers that are taken at their word do add something
