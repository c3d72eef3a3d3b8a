"""The `adaptive` strategy: one probability for each tuple, and each answer bought where it removes most error."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from scipy.special import expit

from orchestrator.engines.crowdgame.problem import Labelling, Problem, Source
from orchestrator.questions import AnswerLog, Ask, Situation
from orchestrator.votes.ballots import Ballots, Floats, Ints
from orchestrator.votes.majority import majority
from orchestrator.votes.weighted import weighted

import os

P = lambda k, v: float(os.environ.get(k, v))

FINAL = 100.0  # the evidence of the owner's own decision
PASSES = int(P("PA",2))
LEAST_WORTH = P("LW", 0.001)
EXPLORING = P("EX", 0.1)
SPARES = 40
USUAL_ROUNDS = 40
LEAST_ROUND = 18


@runtime_checkable
class Tied(Protocol):
    """A problem in which some tuples stand or fall together."""

    def ties(self, odds: Floats) -> Ints:
        """A group number for each tuple, given the final log-odds. An answer on one speaks for its group."""


@dataclass(frozen=True)
class Plan:
    asks: Sequence[Ask]
    spares: Sequence[Ask]
    labelling: Labelling


@dataclass(frozen=True)
class Beliefs:
    odds: Floats
    next_right: Floats
    labelling: Labelling


class Adaptive:
    def __init__(
        self,
        problem: Problem,
        *,
        seed: int = 0,
        votes: Literal["weighted", "majority"] = "weighted",
        use_rules: bool = True,
    ) -> None:
        self._problem, self._seed, self._use_rules = problem, seed, use_rules
        self._vote = weighted if votes == "weighted" else majority

    def labelling(self, log: AnswerLog) -> Labelling:
        return self._believe(log).labelling

    def propose(self, situation: Situation) -> Plan:
        problem, beliefs = self._problem, self._believe(situation.log)
        chance = expit(beliefs.odds)
        right_no, right_yes = beliefs.next_right.T
        says_yes = chance * right_yes + (1 - chance) * (1 - right_no)
        doubt = chance * (1 - chance) * np.maximum(right_no + right_yes - 1, 0)
        group = problem.ties(beliefs.odds) if isinstance(problem, Tied) else np.arange(problem.size)
        doubt *= np.bincount(group)[group]
        worth = doubt / np.sqrt(says_yes * (1 - says_yes))
        waiting = [at for question in situation.open if (at := problem.index(question)) is not None]
        spent = {
            at
            for answer in situation.log.answers
            if answer.question.key in situation.log.unanswerable
            and (at := problem.index(answer.question)) is not None
        }
        doubt[list(spent)] = 0
        doubt[np.isin(group, group[waiting]) | (problem.known >= 0)] = 0
        worthy = np.flatnonzero(doubt > LEAST_WORTH)
        worthy = worthy[np.argsort(beliefs.labelling.tally[worthy].sum(axis=1), kind="stable")]
        worthy = worthy[np.unique(group[worthy], return_index=True)[1]]
        worthy = worthy[np.argsort(-worth[worthy], kind="stable")]
        if not len(worthy):
            return Plan([], [], beliefs.labelling)
        left = situation.money_left / situation.prices.cost(problem.question(int(worthy[0])))
        left = min(left, situation.answers_left if situation.answers_left is not None else left)
        size = max(LEAST_ROUND, ceil(left / (situation.rounds_left or USUAL_ROUNDS)))
        random = np.random.default_rng([self._seed, situation.round])
        explore = int(size * EXPLORING * (situation.rounds_left != 1))
        best, rest = worthy[: size - explore], worthy[size - explore :]
        rest = rest[np.argsort(random.exponential(size=len(rest)) / np.sqrt(worth[rest]))]
        order = np.append(best, rest)[: size + SPARES]
        share = P("PR", .2) * (situation.rounds_left != 1)
        free = (beliefs.labelling.tally.sum(1) == 0) & (problem.known < 0)
        free[order] = False
        probes = []
        for sign, part in ((1, P("PP", .6)), (-1, 1 - P("PP", .6))):
            sure = np.flatnonzero(free & (sign * beliefs.odds > P("SURE", 4.5)))
            keys = sign * beliefs.odds[sure] + P("PN", 2) * random.gumbel(size=len(sure))
            probes += sure[np.argsort(keys)[: round(size * share * part)]].tolist()
        order = np.insert(order, random.integers(0, max(1, min(len(order), size - len(probes))), len(probes)), probes)
        questions = (problem.question(at) for at in order.tolist())
        asks = [Ask(question) for question in questions if question.key not in situation.log.unanswerable]
        return Plan(asks[:size], asks[size:], beliefs.labelling)

    def _believe(self, log: AnswerLog) -> Beliefs:
        problem, known = self._problem, self._problem.known
        said = [
            (at, answer.worker, answer.value)
            for answer in log.answers
            if answer.question.kind == "tuple" and (at := problem.index(answer.question)) is not None
        ]
        asked, item = np.unique(np.array([row[0] for row in said], np.int64), return_inverse=True)
        worker = np.unique([row[1] for row in said], return_inverse=True)[1]
        ballots = Ballots(item, worker, np.array([row[2] for row in said], np.int64), len(asked))
        owner = np.where(known >= 0, FINAL * (2 * known - 1), 0)
        evidence, nothing = owner.copy(), np.zeros(problem.size)
        next_right, tally = np.full((problem.size, 2), 0.85), np.zeros((problem.size, 2), np.int64)
        tally[asked] = ballots.tally()
        odds = problem.believe(evidence, nothing)
        for _ in range(PASSES if said else 0):
            prior = np.where(known[asked] >= 0, known[asked], expit(odds[asked]).clip(1e-3, 1 - 1e-3))
            verdicts = self._vote(ballots, np.column_stack([1 - prior, prior]))
            evidence[asked] = owner[asked] + verdicts.evidence[:, 1] - verdicts.evidence[:, 0]
            next_right[:], next_right[asked] = verdicts.next_right.mean(axis=0), verdicts.next_right
            odds = problem.believe(evidence, nothing)
        odds = odds + evidence
        probability = np.where(known >= 0, known, expit(odds))
        source = np.where(tally.any(axis=1) | (known >= 0), Source.CROWD, Source.MODEL)
        rules = problem.rules(known)
        count = len(rules.text)
        labelling = Labelling(probability, source, tally, rules, np.zeros(count), ["unasked"] * count)
        return Beliefs(odds, next_right, labelling)
