"""How each worker is doing: accuracy, speed, and flags with their reasons."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean, median
from typing import TypeAlias

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.questions import CANT_TELL, Answer, AnswerLog, Json
from orchestrator.votes.annotations import Annotations, codes
from orchestrator.votes.model import AnnotatorModel, Prior
from orchestrator.votes.suspicion import CONVINCING, copying, guessing

Posteriors: TypeAlias = Mapping[str, float] | Mapping[str, Sequence[float]]

LEAST_CHECKED = 15  # tuple checks, before a worker can be called a guesser
CONSTANT_SHARE = 0.9  # a guesser who gives one answer this often is constant, and any other is random
EVASIVE = 0.5  # how far a worker's share of "can't tell" may exceed the others'
TOO_FAST = 0.25  # of the typical worker's time
LEAST_TIMED = 10  # answers


@dataclass(frozen=True)
class WorkerQuality:
    worker: str
    answers: int
    accuracy: float | None  # estimated, on tuple checks; None for a worker who did none
    seconds: float | None  # the median for one answer; None if none was timed
    flags: Mapping[str, str]  # "random", "constant", "too fast", "copying" or "can't tell", each with its reason


def assess(
    log: AnswerLog, gold: Mapping[str, Json], posteriors: Posteriors, classes: Sequence[Json] = (0, 1)
) -> list[WorkerQuality]:
    """Every worker in the log, the busiest first.

    `gold` and `posteriors` (the engine's chance of yes, or of each class) are by question key, and either may be
    empty. Only tuple checks have a right answer, so other answers count for speed alone.
    """
    by_worker: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in log.answers:
        by_worker[answer.worker].append(answer)
    flags: defaultdict[str, dict[str, str]] = defaultdict(dict)
    accuracy: Mapping[str, float] = {}
    code, asked = (
        {value: at for at, value in enumerate(classes)},
        [a for a in log.answers if a.question.kind == "tuple"],
    )
    for worker, reason in _evasive(asked, code):
        flags[worker][CANT_TELL] = reason
    if checks := [answer for answer in asked if answer.value in code]:
        review = _Review(checks, gold, posteriors, code)
        accuracy = review.accuracy()
        for worker, flag, reason in review.flags():
            flags[worker][flag] = reason
    for worker, reason in _too_fast(by_worker):
        flags[worker]["too fast"] = reason
    return [
        WorkerQuality(worker, len(answers), accuracy.get(worker), _median_seconds(answers), flags[worker])
        for worker, answers in sorted(by_worker.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]


def over_variables(parts: Mapping[str, WorkerQuality]) -> WorkerQuality:
    """One worker's mean accuracy, and any flags if half of the variables raise one, since one may just be too hard."""
    accuracies = [each.accuracy for each in parts.values() if each.accuracy is not None]
    flagged = {name: each.flags for name, each in parts.items() if each.flags}
    flags = {flag: f"{name}: {why}" if name else why for name, each in flagged.items() for flag, why in each.items()}
    accuracy = mean(accuracies) if accuracies else None
    return replace(next(iter(parts.values())), accuracy=accuracy, flags=flags if 2 * len(flagged) >= len(parts) else {})


class _Review:
    """Tuple checks beside two yardsticks: gold and the other workers, and gold and the engine's posteriors.

    An engine asks again where it doubts an answer, so peers across rounds would make honest workers look
    wrong. Where there is an engine, only the answers of a question's first round are peers. Its posteriors
    include the worker's own answer, which can only speak for the worker.
    """

    def __init__(
        self, checks: Sequence[Answer], gold: Mapping[str, Json], posteriors: Posteriors, classes: Mapping[Json, int]
    ) -> None:
        self._yes_or_no = tuple(classes) == (0, 1)
        keys, item = codes([answer.question.key for answer in checks])
        self._names, worker = codes([answer.worker for answer in checks])
        label = np.array([classes[answer.value] for answer in checks], np.int64)
        known = np.array([classes[gold[key]] if key in gold else -1 for key in keys])
        judged = [at for at, key in enumerate(keys) if key in posteriors and known[at] < 0]
        given = np.array([posteriors[keys[at]] for at in judged])
        given = np.column_stack([1 - given, given]) if given.ndim == 1 else given
        self._all = Annotations(item, worker, label, len(keys), len(classes))
        kept = (known[item] >= 0) | _in_first_round(checks, item) | (not posteriors)
        self._unprompted = replace(self._all, item=item[kept], worker=worker[kept], label=label[kept])
        model = AnnotatorModel(self._unprompted, Prior(final=known))
        self._crowd, self._gold, self._chances = model.groups[0], known >= 0, model.posterior
        self._chances[judged] = np.pad(given, [(0, 0), (0, self._all.classes - given.shape[1])])

    def accuracy(self) -> dict[str, float]:
        annotations = self._all
        right = np.bincount(annotations.worker, self._chances[annotations.item, annotations.label])
        return dict(zip(self._names, (right / np.bincount(annotations.worker)).tolist(), strict=True))

    def flags(self) -> Iterator[tuple[str, str, str]]:
        """Each worker, flag and reason."""
        annotations, accuracy = self._all, self.accuracy()
        given = replace(annotations, item=annotations.worker, items=len(self._names)).tally()
        answers, binary = given.sum(1), self._yes_or_no
        constant = given.max(1) >= CONSTANT_SHARE * answers
        named = np.ones_like(answers) if binary else given.argmax(1)  # the label that a reason speaks of
        due = np.bincount(annotations.worker, self._chances[annotations.item, named[annotations.worker]])
        erred = answers * (1 - np.array(list(accuracy.values()))) >= 1  # always no is fine where no is always right
        for at in np.flatnonzero((self._guessing() > CONVINCING) & (answers >= LEAST_CHECKED) & erred):
            name, verb = self._names[at], "said yes" if binary else "gave one label"
            said = f"{verb} to {given[at, named[at]]:,} of {answers[at]:,} questions"
            if constant[at]:
                yield name, "constant", f"{said}, where about {due[at]:,.0f} deserved it"
            else:
                yield name, "random", f"{said} with no regard to the answer, and was {accuracy[name]:.0%} right"
        for copy in copying(self._unprompted, self._crowd):
            if not constant[list(copy.workers)].any():
                reason = f"on {copy.same:,} of {copy.shared:,} shared questions, mistakes included"
                for one, other in (copy.workers, copy.workers[::-1]):
                    yield self._names[one], "copying", f"answered as {self._names[other]} did {reason}"

    def _guessing(self) -> Floats:
        """A question with no peer and no gold says nothing of its worker in the first test."""
        some, every, workers = self._unprompted, self._all, len(self._names)
        checked = np.flatnonzero((np.bincount(some.item)[some.item] > 1) | self._gold[some.item])
        return np.maximum(
            guessing(some.worker[checked], some.label[checked], self._crowd.perceived_without(checked), workers),
            guessing(every.worker, every.label, self._chances[every.item], workers),
        )


def _in_first_round(checks: Sequence[Answer], item: Ints) -> Ints:
    rounds = np.array([answer.round for answer in checks])
    first = np.full(item.max() + 1, rounds.max())
    np.minimum.at(first, item, rounds)
    early: Ints = rounds == first[item]
    return early


def _evasive(checks: Sequence[Answer], classes: Collection[Json]) -> Iterator[tuple[str, str]]:
    """Those who give no class to most items, and far more often than the others do."""
    passed = Counter(answer.worker for answer in checks if answer.value not in classes)
    asked = Counter(answer.worker for answer in (checks if passed else ()))
    for worker, count in passed.items():
        others = (passed.total() - count) / max(len(checks) - asked[worker], 1)
        if LEAST_CHECKED <= asked[worker] < len(checks) and count / asked[worker] > EVASIVE + others:
            yield (
                worker,
                f"could not tell on {count:,} of {asked[worker]:,} questions, against the others' {others:.0%}",
            )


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
