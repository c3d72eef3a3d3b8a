"""How each worker is doing: accuracy, speed, and flags with their reasons."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean, median
from typing import TypeAlias

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.columns import AnswerColumns, Coded
from orchestrator.questions import CANT_TELL, AnswerLog, Json
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.model import AnnotatorModel, Prior
from orchestrator.votes.suspicion import CONVINCING, copying, guessing

Posteriors: TypeAlias = Mapping[str, float] | Mapping[str, Sequence[float]]

LEAST_CHECKED = 15  # tuple checks, before a worker has an accuracy, or can be called a guesser
CONSTANT_SHARE = 0.9  # a guesser who gives one answer this often is constant, and any other is random
EVASIVE = 0.5  # how far a worker's share of "can't tell" may exceed the others'
TOO_FAST = 0.25  # of the typical worker's time
LEAST_TIMED = 10  # answers


@dataclass(frozen=True)
class WorkerQuality:
    worker: str
    answers: int
    accuracy: float | None  # estimated, on tuple checks; None for a worker who did too few
    seconds: float | None  # the median for one answer; None if none was timed
    flags: Mapping[str, str]  # "random", "constant", "too fast", "copying" or "can't tell", each with its reason


def assess(
    log: AnswerLog, gold: Mapping[str, Json], posteriors: Posteriors, classes: Sequence[Json] = (0, 1)
) -> list[WorkerQuality]:
    """Every worker in the log, the busiest first.

    `gold` and `posteriors` (the engine's chance of yes, or of each class) are by question key, and either may be
    empty. Only tuple checks have a right answer, so other answers count for speed alone.
    """
    answers, code = AnswerColumns.of(log.answers), {value: at for at, value in enumerate(classes)}
    flags: defaultdict[str, dict[str, str]] = defaultdict(dict)
    accuracy: Mapping[str, float] = {}
    asked = answers.checks()
    classed = asked.value.array(code.__contains__, bool)
    for worker, reason in _evasive(asked.worker, ~classed):
        flags[worker][CANT_TELL] = reason
    if checks := asked.take(classed):
        review = _Review(checks, gold, posteriors, code)
        done = dict(zip(checks.worker.values, np.bincount(checks.worker.codes), strict=True))
        accuracy = {worker: each for worker, each in review.accuracy().items() if done[worker] >= LEAST_CHECKED}
        for worker, flag, reason in review.flags():
            flags[worker][flag] = reason
    seconds = answers.seconds.array(float, float)
    for worker, reason in _too_fast(answers, seconds):
        flags[worker]["too fast"] = reason
    names, workers = answers.worker.values, answers.worker.codes
    usual = _medians(workers[seconds > 0], seconds[seconds > 0])
    found = (
        WorkerQuality(names[at], count, accuracy.get(names[at]), usual.get(at), flags[names[at]])
        for at, count in enumerate(np.bincount(workers).tolist())
    )
    return sorted(found, key=lambda each: (-each.answers, each.worker))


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
        self, checks: AnswerColumns, gold: Mapping[str, Json], posteriors: Posteriors, classes: Mapping[Json, int]
    ) -> None:
        self._yes_or_no = tuple(classes) == (0, 1)
        keys, item = [question.key for question in checks.question.values], checks.question.codes
        self._names, worker, label = checks.worker.values, checks.worker.codes, checks.value.array(classes.__getitem__)
        known = np.array([classes[gold[key]] if key in gold else -1 for key in keys])
        chances = list(map(posteriors.get, keys))
        judged = [at for at in np.flatnonzero(known < 0).tolist() if chances[at] is not None]
        given = np.array([chances[at] for at in judged])
        given = np.column_stack([1 - given, given]) if given.ndim == 1 else given
        self._all = Annotations(item, worker, label, len(keys), len(classes))
        kept = (known[item] >= 0) | _in_first_round(checks.round.array(int), item) | (not posteriors)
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
        for at in np.flatnonzero((self._guessing() > CONVINCING) & (answers >= LEAST_CHECKED) & erred).tolist():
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


def _in_first_round(rounds: Ints, item: Ints) -> Ints:
    first = np.full(item.max() + 1, rounds.max())
    np.minimum.at(first, item, rounds)
    early: Ints = rounds == first[item]
    return early


def _evasive(worker: Coded[str], unclassed: Bools) -> Iterator[tuple[str, str]]:
    """Those who give no class to most items, and far more often than the others do."""
    asked, total = np.bincount(worker.codes), len(unclassed)
    passed = np.bincount(worker.codes[unclassed], minlength=len(asked))
    others = (passed.sum() - passed) / np.maximum(total - asked, 1)
    for at in np.flatnonzero((asked >= LEAST_CHECKED) & (asked < total) & (passed / asked > EVASIVE + others)).tolist():
        reason = f"could not tell on {passed[at]:,} of {asked[at]:,} questions, against the others' {others[at]:.0%}"
        yield worker.values[at], reason


def _medians(group: Ints, values: Floats) -> dict[int, float]:
    """For each group that has any values."""
    ordered, ends = values[np.argsort(group, kind="stable")], np.cumsum(np.bincount(group))
    return {at: float(np.median(own)) for at, own in enumerate(np.split(ordered, ends[:-1])) if len(own)}


def _too_fast(answers: AnswerColumns, seconds: Floats) -> Iterator[tuple[str, str]]:
    """Each kind of question has its own typical pace, in which every worker and our forecast count once."""
    nominal = answers.question.array(lambda question: question.seconds, float)
    timed = (seconds > 0) & (nominal > 0)
    worker, kind = answers.worker.codes[timed], answers.question.map(lambda question: question.kind).codes[timed]
    pace, counts = seconds[timed] / nominal[timed], np.bincount(worker)
    for own in (kind == each for each in np.unique(kind)):
        pace[own] /= median([1.0, *_medians(worker[own], pace[own]).values()])
    for at, usual in _medians(worker, pace).items():
        if counts[at] >= LEAST_TIMED and usual < TOO_FAST:
            yield (
                answers.worker.values[at],
                f"took {usual:.0%} of the typical worker's time, over {counts[at]:,} answers",
            )
