"""The `paper` strategy: CrowdGame as published (Yang et al., PVLDB 2018). See docs/methods/crowdgame.md.

A task is three answers to one question. In Phase I the generator and the refuter take turns, a round each
(Algorithm 1). Phase II checks the tuples that no accepted rule covers, the likeliest "yes" first.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil

import numpy as np
from scipy.special import expit, logit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.answers import final_labels, indexed_answers, obtainable, places
from orchestrator.engines.crowdgame.parameters import Beta, GameParameters
from orchestrator.engines.crowdgame.problem import Labelling, Plan, Problem, Source
from orchestrator.engines.crowdgame.published.generator import generate
from orchestrator.engines.crowdgame.published.refuter import AcceptedRules, refute
from orchestrator.engines.crowdgame.rules import (
    apply,
    best,
    checks,
    estimate,
    expected_precision,
    rule_index,
    rule_question,
)
from orchestrator.questions import AnswerLog, Ask, Question, Situation
from orchestrator.votes.majority import majority

VOTES = 3
PHASE_TWO_ROUNDS = 10  # at most; what follows by transitivity is struck off between them
RULES_TO_FIT = 10  # validated rules, before a prior is fitted to them
INFERRED_CERTAINTY = 0.95
BARE_MAJORITY = 0.51  # the majority stands, however unlikely its label was beforehand


class Votes:
    """The majority of three on each tuple, or on each rule."""

    def __init__(self, log: AnswerLog, index: Callable[[Question], int | None], size: int) -> None:
        self._index, self.answers = index, indexed_answers(log, index)
        self.tally = self.answers.tally(size)
        self.missing = np.maximum(VOTES - self.tally.sum(axis=1), 0)
        if log.unanswerable:
            self.close(answer.question for answer in log.answers if answer.question.key in log.unanswerable)
        no, yes = self.tally.T
        decided = (no != yes) & ((self.missing == 0) | (np.maximum(no, yes) > VOTES // 2))
        self.verdict = np.where(decided, yes > no, -1)

    def close(self, questions: Iterable[Question]) -> None:
        """No more answers are to be ordered for these."""
        self.missing[places(self._index, questions)] = 0

    @property
    def wanting(self) -> Ints:
        """Those without a verdict that can still get one."""
        return np.flatnonzero((self.missing > 0) & (self.verdict < 0))

    @property
    def begun(self) -> int:
        return int(np.count_nonzero(self.missing < VOTES))


class Position:
    """The state of the game, which follows from the answers alone."""

    def __init__(self, problem: Problem, parameters: GameParameters, log: AnswerLog) -> None:
        self._problem, self._parameters = problem, parameters
        self.tuples = Votes(log, problem.index, problem.size)
        self.final = final_labels(log, problem)
        self.tuples.missing[self.final >= 0] = 0
        self.checked = np.where(self.final >= 0, self.final, self.tuples.verdict)
        self.rules = problem.rules(self.checked)
        self.validations = Votes(log, partial(rule_index, self.rules), len(self.rules))
        self.prior = self._prior()
        self.passed, self.refuted = checks(self.rules, self.checked)
        self.precision = estimate(self.prior, self.passed, self.refuted)
        self.accepted = np.flatnonzero((self.validations.verdict == 1) & (self.precision > parameters.threshold))
        self.in_play = self.rules.only(self.accepted)
        self.ruled, self._ruled_precision = apply(self.in_play, self.precision[self.accepted])
        self.settled = problem.infer(self.checked)

    @cached_property
    def guess(self) -> Floats:
        return self._problem.guess(self.checked)

    def labelling(self) -> Labelling:
        """A tuple's own answers come first, then what follows from others', then the rules, then the guess."""
        deciders = [self.checked >= 0, self.settled >= 0, self.ruled >= 0]
        probability = np.select(
            deciders,
            [
                self._voted(),
                np.where(self.settled, INFERRED_CERTAINTY, 1 - INFERRED_CERTAINTY),
                np.where(self.ruled, self._ruled_precision, 1 - self._ruled_precision),
            ],
            self.guess,
        )
        source = np.select(
            [self.final >= 0, *deciders], [Source.OWNER, Source.CROWD, Source.INFERRED, Source.RULE], Source.MODEL
        )
        verdict, posterior = self.validations.verdict, np.column_stack([1 - probability, probability])
        status = np.select(
            [verdict < 0, verdict == 0, self.precision > self._parameters.threshold],
            ["unasked", "rejected", "accepted"],
            "refuted",
        )
        precision = np.where(verdict == 1, self.precision, expected_precision(self.rules, posterior))
        return Labelling(posterior, source, self.tuples.tally, self.rules, precision, status.tolist())

    def _voted(self) -> Floats:
        asked, known = self.tuples.answers.asked, self.final
        no, yes = majority(self.tuples.answers.annotations).evidence.T
        chance = np.zeros(self._problem.size)
        chance[asked] = expit(logit(self.guess[asked]) + yes - no)
        chance = np.where(self.checked == 1, np.maximum(chance, BARE_MAJORITY), np.minimum(chance, 1 - BARE_MAJORITY))
        return np.where(known >= 0, known, chance)

    def _prior(self) -> Beta:
        """A fitted prior takes the validated rules' tuples as checked, or else as guessed."""
        parameters = self._parameters
        if isinstance(parameters.prior, Beta):
            return parameters.prior
        validated = np.flatnonzero(self.validations.verdict == 1)
        if parameters.prior == "fitted" and len(validated) >= RULES_TO_FIT:
            probability = np.where(self.checked >= 0, self.checked, self.guess)
            sample = expected_precision(self.rules.only(validated), np.column_stack([1 - probability, probability]))
            fitted = Beta.from_moments(float(sample.mean()), float(sample.var()))
            if fitted and fitted.mean > parameters.threshold:
                return fitted
        return parameters.usual_prior


@dataclass(frozen=True)
class Paper:
    problem: Problem
    parameters: GameParameters
    seed: int = 0

    def labelling(self, log: AnswerLog) -> Labelling:
        return Position(self.problem, self.parameters, log).labelling()

    def propose(self, situation: Situation) -> Plan:
        position = Position(self.problem, self.parameters, situation.log)
        for votes in (position.tuples, position.validations):
            votes.close(situation.open)
        turn = Turn(
            self.problem, self.parameters, position, situation, np.random.default_rng([self.seed, situation.round])
        )
        return Plan(turn.first_checks() or turn.phase_one() or turn.phase_two(), [], position.labelling())


@dataclass(frozen=True)
class Turn:
    """The moves that could be made in one round."""

    problem: Problem
    parameters: GameParameters
    position: Position
    situation: Situation
    random: np.random.Generator

    def first_checks(self) -> list[Ask]:
        """Labels to draw rules from, if the owner gave too few: half likely "yes", and half at random."""
        count = min(self.parameters.first_checks - self.position.tuples.begun, self._phase_one_tasks() // 2)
        if self.situation.round > 1 or self.situation.rounds_left == 1 or count <= 0:
            return []
        order = self._likeliest_first(self.position.tuples.wanting)
        self.random.shuffle(order[count // 2 :])
        return self._checks(order, count)

    def phase_one(self) -> list[Ask]:
        """The move of the player whose turn it is, or the other's if that one has none.

        Under a cap on rounds, Phase I has the first half of them, and its batches grow to fit.
        """
        tasks, situation = self._phase_one_tasks(), self.situation
        count = self.parameters.batch
        if situation.rounds_left is not None:
            rounds = (situation.rounds_left - situation.round + 1) // 2
            count = max(count, ceil(tasks / rounds)) if rounds > 0 else 0
        if (count := min(count, tasks)) <= 0:
            return []
        first, second = (self.generator, self.refuter) if situation.round % 2 else (self.refuter, self.generator)
        return first(count) or second(count)

    def generator(self, count: int) -> list[Ask]:
        """It stops at rules that are expected to cover less than one more tuple: a check would be cheaper."""
        position, threshold = self.position, self.parameters.threshold
        wanting = position.validations.wanting
        margin = position.prior.mean - threshold
        wanting = wanting[position.precision[wanting] > threshold]
        held = best(position.in_play, position.precision[position.accepted] - threshold)
        chosen = generate(position.rules.only(wanting), margin, held, count)
        rules = [int(wanting[at]) for at, gain in chosen if gain >= margin]
        asks = (Ask(rule_question(position.rules, rule), int(position.validations.missing[rule])) for rule in rules)
        return obtainable(self.situation.log, asks)

    def refuter(self, count: int) -> list[Ask]:
        position, accepted = self.position, self.position.accepted
        if not len(accepted):
            return []
        in_play = AcceptedRules(
            position.in_play,
            position.passed[accepted],
            position.refuted[accepted],
            position.prior,
            self.parameters.threshold,
        )
        chosen = refute(in_play, position.guess, position.tuples.wanting, count, self.random)
        return self._checks(np.array([at for at, _ in chosen], np.int64), count)

    def phase_two(self) -> list[Ask]:
        position, rounds = self.position, self.situation.rounds_left
        wanting = position.tuples.wanting
        wanting = wanting[(position.ruled[wanting] < 0) & (position.settled[wanting] < 0)]
        count = max(self.parameters.batch, ceil(min(self._all_tasks(), self.problem.size) / PHASE_TWO_ROUNDS))
        if rounds:
            count = max(count, ceil(min(self._affordable_tasks(), len(wanting)) / rounds))
        return self._checks(self._likeliest_first(wanting), count)

    def _phase_one_tasks(self) -> int:
        """What is left of its share. However large the budget, that is a share of checking every tuple."""
        return int(self.parameters.rule_share * min(self._all_tasks(), self.problem.size)) - self._tasks_begun()

    def _all_tasks(self) -> int:
        return self._tasks_begun() + self._affordable_tasks()

    def _tasks_begun(self) -> int:
        position = self.position
        return position.tuples.begun + position.validations.begun - int((position.final >= 0).sum())

    def _affordable_tasks(self) -> int:
        return int(self.situation.affordable(self.problem.question(0))) // VOTES

    def _likeliest_first(self, tuples: Ints) -> Ints:
        return tuples[np.argsort(-self.position.guess[tuples], kind="stable")]

    def _checks(self, tuples: Ints, count: int) -> list[Ask]:
        missing, log = self.position.tuples.missing, self.situation.log
        some = tuples[: count + len(log.unanswerable)].tolist()
        return obtainable(log, (Ask(self.problem.question(at), int(missing[at])) for at in some))[:count]
