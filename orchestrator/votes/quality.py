"""How each worker is doing: accuracy, speed, and flags with their reasons."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
from scipy.special import expit, logit

from orchestrator.arrays import Floats, Ints
from orchestrator.questions import Answer, AnswerLog
from orchestrator.votes.annotations import Annotations, codes
from orchestrator.votes.suspicion import CONVINCING, consult_peers, copying, guessing

LEAST_CHECKED = 15  # tuple checks, before a worker can be called a guesser
CONSTANT_SHARE = 0.9  # a guesser who gives one answer this often is constant, and any other is random
TOO_FAST = 0.25  # of the typical worker's time
LEAST_TIMED = 10  # answers


@dataclass(frozen=True)
class WorkerQuality:
    worker: str
    answers: int
    accuracy: float | None  # estimated, on tuple checks; None for a worker who did none
    seconds: float | None  # the median for one answer; None if none was timed
    flags: Mapping[str, str]  # "random", "constant", "too fast" or "copying", each with its reason


def assess(log: AnswerLog, gold: Mapping[str, int], posteriors: Mapping[str, float]) -> list[WorkerQuality]:
    """Every worker in the log, the busiest first.

    `gold` and `posteriors` (the engine's chance of yes) are by question key, and either may be empty. Only tuple
    checks have a right answer, so other answers count for speed alone.
    """
    by_worker: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in log.answers:
        by_worker[answer.worker].append(answer)
    flags: defaultdict[str, dict[str, str]] = defaultdict(dict)
    accuracy: Mapping[str, float] = {}
    if checks := [answer for answer in log.answers if answer.question.kind == "tuple"]:
        review = _Review(checks, gold, posteriors)
        accuracy = review.accuracy()
        for worker, flag, reason in review.flags():
            flags[worker][flag] = reason
    for worker, reason in _too_fast(by_worker):
        flags[worker]["too fast"] = reason
    return [
        WorkerQuality(worker, len(answers), accuracy.get(worker), _median_seconds(answers), flags[worker])
        for worker, answers in sorted(by_worker.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]


class _Review:
    """Tuple checks beside two yardsticks: gold and the other workers, and gold and the engine's posteriors.

    An engine asks again where it doubts an answer, so peers across rounds would make honest workers look
    wrong. Where there is an engine, only the answers of a question's first round are peers. Its posteriors
    include the worker's own answer, which can only speak for the worker.
    """

    def __init__(self, checks: Sequence[Answer], gold: Mapping[str, int], posteriors: Mapping[str, float]) -> None:
        keys, item = codes([answer.question.key for answer in checks])
        self._names, worker = codes([answer.worker for answer in checks])
        self._all = Annotations(item, worker, np.array([answer.value for answer in checks], np.int64), len(keys))
        known = np.array([gold.get(key, -1) for key in keys])
        kept = (known[item] >= 0) | _in_first_round(checks, item) | (not posteriors)
        self._unprompted = replace(self._all, item=item[kept], worker=worker[kept], label=self._all.label[kept])
        self._peers = consult_peers(self._unprompted, known)
        believed = np.where(known >= 0, known, [posteriors.get(key, np.nan) for key in keys])
        self._chance: Floats = np.where(np.isnan(believed), expit(self._peers.odds), believed)

    def accuracy(self) -> dict[str, float]:
        annotations, chance = self._all, self._chance[self._all.item]
        right = np.bincount(annotations.worker, np.where(annotations.label, chance, 1 - chance))
        return dict(zip(self._names, (right / np.bincount(annotations.worker)).tolist(), strict=True))

    def flags(self) -> Iterator[tuple[str, str, str]]:
        """Each worker, flag and reason."""
        annotations = self._all
        answers, yeses = np.bincount(annotations.worker), np.bincount(annotations.worker, annotations.label)
        due = np.bincount(annotations.worker, self._chance[annotations.item])
        constant = np.maximum(yeses, answers - yeses) >= CONSTANT_SHARE * answers
        accuracy = self.accuracy()
        for at in np.flatnonzero((self._guessing() > CONVINCING) & (answers >= LEAST_CHECKED)):
            name, said = self._names[at], f"said yes to {yeses[at]:,.0f} of {answers[at]:,} questions"
            if constant[at]:
                yield name, "constant", f"{said}, where about {due[at]:,.0f} deserved it"
            else:
                yield name, "random", f"{said} with no regard to the answer, and was {accuracy[name]:.0%} right"
        for copy in copying(self._unprompted, self._peers):
            if not constant[list(copy.workers)].any():
                reason = f"on {copy.same:,} of {copy.shared:,} shared questions, mistakes included"
                for one, other in (copy.workers, copy.workers[::-1]):
                    yield self._names[one], "copying", f"answered as {self._names[other]} did {reason}"

    def _guessing(self) -> Floats:
        """A question with no peer and no gold says nothing of its worker in the first test."""
        some, every, workers = self._unprompted, self._all, len(self._names)
        odds = self._peers.odds[some.item] - self._peers.given
        checked = (np.bincount(some.item)[some.item] > 1) | np.isin(expit(odds), (0, 1))
        return np.maximum(
            guessing(some.worker[checked], some.label[checked], odds[checked], workers),
            guessing(every.worker, every.label, logit(self._chance)[every.item], workers),
        )


def _in_first_round(checks: Sequence[Answer], item: Ints) -> Ints:
    rounds = np.array([answer.round for answer in checks])
    first = np.full(item.max() + 1, rounds.max())
    np.minimum.at(first, item, rounds)
    early: Ints = rounds == first[item]
    return early


def _median_seconds(answers: Sequence[Answer]) -> float | None:
    timed = [answer.seconds for answer in answers if answer.seconds > 0]
    return median(timed) if timed else None


def _too_fast(by_worker: Mapping[str, Sequence[Answer]]) -> Iterator[tuple[str, str]]:
    """Each kind of question has its own typical pace, in which every worker and our forecast count once."""
    paces: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for worker, answers in by_worker.items():
        for answer in answers:
            if answer.seconds > 0 and answer.question.seconds > 0:
                paces[answer.question.kind][worker].append(answer.seconds / answer.question.seconds)
    relative: defaultdict[str, list[float]] = defaultdict(list)
    for of_kind in paces.values():
        typical = median([1.0, *map(median, of_kind.values())])
        for worker, own in of_kind.items():
            relative[worker].extend(pace / typical for pace in own)
    for worker, own in relative.items():
        if len(own) >= LEAST_TIMED and median(own) < TOO_FAST:
            yield worker, f"took {median(own):.0%} of the typical worker's time, over {len(own):,} answers"
