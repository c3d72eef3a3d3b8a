"""Families of crowds, drawn from wide ranges. They are probit models, which the engines' logistic one is not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from zlib import crc32

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.questions import Question
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.recorded import RecordedCrowd
from orchestrator.simulation.voters import Voters

Range = tuple[float, float]
Recording = Sequence[tuple[int, dict[str, int]]]  # for each task, its true class and what each worker said


@dataclass(frozen=True)
class Family:
    """A worker says yes if skill x (1 or -1, by the truth) + lean + follows x likeness + normal noise is above 0."""

    skill: Range = (0.8, 1.8)
    lean: Range = (-0.2, 0.2)
    shared: Range = (0.1, 0.6)  # the item's part in the noise
    follows: Range = (0, 0)
    variety: Range = (0.1, 0.5)  # how far workers differ, in lean and in the logarithm of skill
    workers: Range = (15, 80)
    busiest: Range = (0.05, 0.15)  # one worker's share of the turns
    spammers: Range = (0, 0.15)
    false_yes: bool = True  # if not, the only errors are misses


ALIKE = {"variety": (0, 0), "spammers": (0, 0)}
FAMILIES = {
    "leans to no": Family(lean=(-1.2, -0.5)),
    "leans to yes": Family(lean=(0.5, 1.2)),
    "shares no errors": Family(shared=(0, 0)),
    "shares all errors": Family(skill=(1, 1.8), shared=(1, 1), **ALIKE),
    "follows likeness": Family(skill=(0.3, 0.9), lean=(-0.8, 0), follows=(0.6, 1.4)),
    "one dominant worker": Family(lean=(-0.6, 0.6), busiest=(0.5, 0.85), variety=(0.4, 0.7)),
    "one flawless coder": Family(skill=(50, 50), workers=(1, 1), **ALIKE),
    "one coder who misses": Family(skill=(0.1, 0.7), workers=(1, 1), false_yes=False, **ALIKE),
    "one noisy coder": Family(skill=(0.9, 1.6), workers=(1, 1), **ALIKE),
    "two coders": Family(lean=(-0.5, 0.5), workers=(2, 2), busiest=(0.5, 0.7), spammers=(0, 0)),
    "guesses": Family(skill=(0, 0), shared=(0, 0), **ALIKE),
    "answers another question": Family(skill=(0, 0), **ALIKE),
    "follows likeness, leans to yes": Family(skill=(0.4, 1), lean=(0.3, 1), follows=(0.5, 1.2)),
    "many spammers": Family(skill=(1.2, 2.2), spammers=(0.3, 0.5)),
}


class DrawnVoters(Voters):
    """One crowd of a family. `likeness` is how much each tuple looks like a yes, from about -2 to 2."""

    def __init__(self, family: Family, truth: GameTruth, likeness: Floats, seed: int) -> None:
        random = np.random.default_rng([seed, crc32(repr(family).encode())])
        size, busiest = round(random.uniform(*family.workers)), random.uniform(*family.busiest)
        super().__init__(truth, seed, [busiest, *(1 - busiest) * random.dirichlet(np.ones(size - 1))])
        variety, self._shared = random.uniform(*family.variety), random.uniform(*family.shared)
        heeds = random.random(size) >= random.uniform(*family.spammers)
        skill = random.uniform(*family.skill) * random.lognormal(0, variety, size)
        lean = np.where(heeds, random.normal(random.uniform(*family.lean), variety, size), random.normal(size=size))
        self._traits = dict(zip(self._names, zip(heeds, skill, lean, strict=True), strict=True))
        self._looks = random.uniform(*family.follows) * likeness
        self._index, self._false_yes = truth.problem.index, family.false_yes

    def answers_left(self, question: Question, answered: Collection[str]) -> int:
        return sum(name not in answered for name in self._names)

    def _vote(self, worker: str, question: Question, label: int) -> int:
        heeds, skill, lean = self._traits[worker]
        item, own = (NormalDist().inv_cdf(self._chance(who, question.key)) for who in ("item", worker))
        at = self._index(question)
        seen = skill * (2 * label - 1) + (0 if at is None else self._looks[at])
        noise = sqrt(self._shared) * item + sqrt(1 - self._shared) * own
        return int(lean + (seen + noise if heeds else own) > 0 and (label or self._false_yes))


def transplanted(recording: Recording, truth: GameTruth, seed: int) -> RecordedCrowd:
    """Real answers on other data: each tuple gets those of a task of its own class, reused only when all are taken."""
    random, answers = np.random.default_rng(seed), []
    for label in (0, 1):
        tasks = [said for true, said in recording if true == label]
        order = random.permutation(len(tasks))
        for turn, at in enumerate(np.flatnonzero(truth.labels == label).tolist()):
            key = truth.problem.question(at).key
            answers += [(key, worker, value) for worker, value in tasks[order[turn % len(tasks)]].items()]
    return RecordedCrowd(answers[at] for at in random.permutation(len(answers)))


def mirrored(recording: Recording) -> Recording:
    """Yes and no change places, so a crowd that leans one way leans the other."""
    return [(1 - true, {worker: 1 - value for worker, value in said.items()}) for true, said in recording]
