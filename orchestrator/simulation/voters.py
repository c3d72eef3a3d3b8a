"""Simulated workers who answer tuple checks and rule validations."""

from abc import abstractmethod
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate
from math import exp, log, sqrt
from statistics import NormalDist

from orchestrator.questions import CANT_TELL, Json, Question
from orchestrator.simulation.crowd import Crowd, Reply, Truth

_normal = NormalDist().inv_cdf

# No rule votes were ever published, so these are assumed, in the spirit of CrowdGame's Appendix B.1.
# A rule of precision 0.5, 0.9, 0.99 or 1 looks sound with a chance of 0.21, 0.5, 0.81 or 0.99.
EVEN_CHANCE_PRECISION = 0.9
RULE_DISCERNMENT = 0.6
UNNOTICEABLE_ERROR = 1e-4

# Assumed too: the recorded answers carry no times. The spreads are standard deviations of log seconds.
ANSWER_TIME_SPREAD = 0.2
WORKER_PACE_SPREAD = 0.35
SPAMMER_PACE = 0.5
DROP_OUT_CHANCE = 0.04

# With a codebook, also assumed. Of a careful worker's misses, these shares go to "can't tell" and to the one
# wrong class that the item suggests to everybody.
UNSURE, LURED = 0.1, 0.5


@dataclass(frozen=True)
class VoterPopulation:
    """What the realistic crowd is drawn from. benchmarks/votes/crowd_fit.py fits the defaults to real answers.

    Averaged over the items, a worker who is no spammer is right with chance Phi(skill + bias) when the
    truth is no, and Phi(skill - bias) when it is yes.
    """

    workers: int = 176
    activity_spread: float = 1.73  # of the log of a worker's number of answers
    skill: float = 1.11
    skill_spread: float = 0.33
    bias: float = 0.89  # toward "no"
    bias_spread: float = 0.87
    shared_error: tuple[float, float] = (0.46, 0.45)  # the item's part in the noise, for a true no and yes
    spammers: tuple[tuple[float, float], ...] = ((0.04, 0.0), (0.1, 0.56), (0.03, 0.89))  # share, P(yes)


class Voters(Crowd):
    """A pool of workers, some of them busier than others. Every chance is a hash, so nothing is kept."""

    def __init__(self, truth: Truth, seed: int, activity: Sequence[float], labels: Sequence[str] = ()) -> None:
        """`labels` are a codebook's."""
        self._truth, self._seed, self._labels = truth, seed, labels
        self._names = [f"ASIM{number:04}" for number in range(len(activity))]
        self._turns = list(accumulate(activity))

    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        hit, came = self._chance(*(question.key for question in questions)), set()
        for turn in range(len(self._names)):
            name = self._names[bisect(self._turns, self._chance("turn", hit, turn) * self._turns[-1])]
            if name not in came:
                came.add(name)
                yield name
        yield from (name for name in self._names if name not in came)

    def reply(self, worker: str, question: Question) -> Reply:
        label = self._truth.label(question) if question.kind == "tuple" else self._looks_sound(question)
        haste = exp(ANSWER_TIME_SPREAD * _normal(self._chance("time", worker, question.key)))
        answer = self._choose if self._labels and question.kind == "tuple" else self._vote
        return Reply(answer(worker, question, label), question.seconds * self._pace(worker) * haste)

    @abstractmethod
    def _vote(self, worker: str, question: Question, label: int) -> int: ...

    def _choose(self, worker: str, question: Question, label: int) -> Json:
        """Right as often as a vote is, and otherwise any other class, evenly."""
        return self._labels[label] if self._vote(worker, question, 1) else self._other(label, worker, question.key)

    def _other(self, label: int, *about: object) -> str:
        count = len(self._labels)
        return self._labels[(label + 1 + int(self._chance("other", *about) * (count - 1))) % count]

    def _pace(self, worker: str) -> float:
        return 1.0

    def _looks_sound(self, rule: Question) -> int:
        """Whether a careful reader would pass the rule. A flaw that one overlooks, all overlook."""
        precision = min(max(self._truth.precision(rule), UNNOTICEABLE_ERROR), 1 - UNNOTICEABLE_ERROR)
        merit = RULE_DISCERNMENT * (_log_odds(precision) - _log_odds(EVEN_CHANCE_PRECISION))
        return int(_log_odds(self._chance("rule", rule.key)) < merit)

    def _chance(self, *about: object) -> float:
        """A uniform draw from the open interval (0, 1), fixed by the seed and its subject."""
        digest = blake2b(ascii((self._seed, about)).encode(), digest_size=6).digest()
        return (int.from_bytes(digest) + 0.5) / 2**48


class EvenVoters(Voters):
    """The papers' crowd: every answer is right with the same chance, whatever the other answers are."""

    WORKERS = 48

    def __init__(self, truth: Truth, seed: int, accuracy: float, labels: Sequence[str] = ()) -> None:
        super().__init__(truth, seed, [1.0] * self.WORKERS, labels)
        self._accuracy = accuracy

    def _vote(self, worker: str, question: Question, label: int) -> int:
        return label if self._chance("vote", worker, question.key) < self._accuracy else 1 - label


@dataclass(frozen=True, slots=True)
class _Traits:
    skill: float
    bias: float
    pace: float
    habit: float | None  # a spammer's chance of saying yes, whatever the question


class RealisticVoters(Voters):
    """Mixed skill, a bias toward "no", spammers, items that fool most people, drop-outs and varied speed."""

    def __init__(self, truth: Truth, seed: int, population: VoterPopulation, labels: Sequence[str] = ()) -> None:
        size = population.workers
        activity = [exp(-population.activity_spread * _normal((rank + 0.5) / size)) for rank in range(size)]
        super().__init__(truth, seed, activity, labels)
        self._population = population
        self._roster = {name: self._draw_traits(rank) for rank, name in enumerate(self._names)}

    def drops_out(self, worker: str, questions: Sequence[Question]) -> bool:
        return self._chance("drop", worker, *(question.key for question in questions)) < DROP_OUT_CHANCE

    def _vote(self, worker: str, question: Question, label: int) -> int:
        traits, chance = self._traits(worker), self._chance("vote", worker, question.key)
        if traits.habit is not None:
            return int(chance < traits.habit)
        noise = self._noise(question, self._population.shared_error[label], chance)
        return label if noise < traits.skill + (-traits.bias if label else traits.bias) else 1 - label

    def _choose(self, worker: str, question: Question, label: int) -> Json:
        """No class is favoured, but by the spammers who always give the first."""
        traits, chance = self._traits(worker), self._chance("vote", worker, question.key)
        if traits.habit is not None:
            return self._labels[int(chance * len(self._labels)) if traits.habit else 0]
        if self._noise(question, self._population.shared_error[1], chance) < traits.skill:
            return self._labels[label]
        miss = self._chance("miss", worker, question.key)
        return CANT_TELL if miss < UNSURE else self._other(label, miss < UNSURE + LURED or worker, question.key)

    def _noise(self, question: Question, shared: float, chance: float) -> float:
        return sqrt(shared) * _normal(self._chance("item", question.key)) + sqrt(1 - shared) * _normal(chance)

    def _pace(self, worker: str) -> float:
        return self._traits(worker).pace

    def _traits(self, worker: str) -> _Traits:
        """Someone from outside the pool, such as a gathering job's worker, takes after one of its members."""
        twin = worker if worker in self._roster else self._names[int(self._chance(worker) * len(self._names))]
        return self._roster[twin]

    def _draw_traits(self, rank: int) -> _Traits:
        """Irrational strides spread each trait evenly over the busiest few, so no seed's crowd is a freak."""
        kind, skill, bias, pace = (
            (self._chance("trait", trait) + rank * sqrt(prime)) % 1 for trait, prime in enumerate((2, 3, 7, 13))
        )
        people = self._population
        shares = accumulate(share for share, _ in people.spammers)
        habit = next((yes for upto, (_, yes) in zip(shares, people.spammers, strict=True) if kind < upto), None)
        return _Traits(
            skill=people.skill + people.skill_spread * _normal(skill),
            bias=people.bias + people.bias_spread * _normal(bias),
            pace=exp(WORKER_PACE_SPREAD * _normal(pace)) * (1 if habit is None else SPAMMER_PACE),
            habit=habit,
        )


def voters(truth: Truth, accuracy: float | None, seed: int, labels: Sequence[str] = ()) -> Crowd:
    """A crowd whose answers are each right with chance `accuracy`, or with None the realistic crowd."""
    if accuracy is None:
        return RealisticVoters(truth, seed, VoterPopulation(), labels)
    return EvenVoters(truth, seed, accuracy, labels)


def _log_odds(chance: float) -> float:
    return log(chance / (1 - chance))
