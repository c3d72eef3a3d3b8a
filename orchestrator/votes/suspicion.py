"""Likelihood ratio tests for guessing and for copying, in any number of classes.

The model of annotators says how each item came across to the others. A worker's attention is the share of questions
on which they give that class; on the rest they give labels at rates of their own (Hovy et al., 2013). With two
classes it is Youden's J. Answers that nothing can be checked against leave the ratios where they were.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit, logsumexp

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations, shares
from orchestrator.votes.groups import Group

CONVINCING = np.log(50)
HONEST = np.array([0.35, 0.5, 0.65, 0.8, 0.9, 0.999])  # the attention of honest workers
HONEST_SHARES = np.array([1, 3, 6, 6, 3, 1]) / 20
HABIT_STEPS = 4  # of EM
STEPS, SUREST = 100, 10.0  # a worker's answers of one label are pooled in so many steps of log-odds, from -10 to 10

COPY_SLIP = 0.01  # how often a copier's answer differs
LEAST_OVERLAP, ENOUGH_OVERLAP = 15, 1000  # questions that two workers share; past that, an even sample is tested
MOST_COMPARED = 2000  # the busiest workers; the table of pairs grows with the square of this


def guessing(worker: Ints, label: Ints, expected: Floats, workers: int) -> Floats:
    """Each worker's log-likelihood ratio for ignoring the question. `expected` has a row of chances for each answer."""
    due, classes = expected[np.arange(len(label)), label], expected.shape[1]
    step = np.rint(STEPS / 2 * (1 + logit(due.clip(0, 1)).clip(-SUREST, SUREST) / SUREST)).astype(np.int64)
    kinds, kind, count = np.unique(
        (worker * classes + label) * (STEPS + 1) + step, return_inverse=True, return_counts=True
    )
    cell, due = kinds // (STEPS + 1), np.bincount(kind, due) / count

    def fit(attention: float) -> Floats:
        said = attention * due + (1 - attention) * _habit(cell, count, due, attention, classes)
        return np.bincount(cell // classes, count * np.log(said), workers).astype(float)

    return np.asarray(fit(0) - logsumexp([fit(attention) for attention in HONEST], 0, HONEST_SHARES[:, None]))


def _habit(cell: Ints, count: Ints | int, due: Floats, attention: float, classes: int) -> Floats:
    """For each answer, the likeliest rate at which its worker gives that label when not attending.

    A `cell` is a worker and a label, and each entry stands for `count` answers.
    """
    cells, guessed = (cell.max(initial=0) // classes + 1) * classes, np.ones(len(cell))
    for _ in range(HABIT_STEPS if attention else 1):
        counts = np.bincount(cell, count * guessed, cells).reshape(-1, classes)
        habit = shares(np.asarray(counts + 1e-9)).ravel()[cell]
        guessed = (1 - attention) * habit / (attention * due + (1 - attention) * habit)
    return np.asarray(habit)


@dataclass(frozen=True)
class Copy:
    workers: tuple[int, int]
    shared: int  # questions
    same: int


def copying(annotations: Annotations, crowd: Group) -> Iterator[Copy]:
    """Pairs who answer alike even where everyone else says that they are wrong. Who copies is unknown."""
    places = csr_array((np.arange(len(annotations.item)) + 1, (annotations.worker, annotations.item)))
    threshold = CONVINCING + np.log(places.shape[0])  # each worker's partner was picked from all the others
    for pair in _likest_pairs(annotations):
        one, other = (slice(*places.indptr[worker : worker + 2]) for worker in pair)
        items, *at = np.intersect1d(places.indices[one], places.indices[other], return_indices=True)
        both = np.array([places.data[one][at[0]], places.data[other][at[1]]]) - 1
        labels, some = annotations.label[both], both[:, :: 1 + len(items) // ENOUGH_OVERLAP]
        if _copy_ratio(annotations.label[some], crowd.perceived_without(*some)) > threshold:
            yield Copy(pair, len(items), int(np.sum(labels[0] == labels[1])))


def _likest_pairs(annotations: Annotations) -> list[tuple[int, int]]:
    """Each busy worker with the one other who would be the likeliest copy if answers were coin tosses."""
    busy = np.argsort(-np.bincount(annotations.worker), kind="stable")[:MOST_COMPARED]

    def in_common(column: Ints) -> Floats:
        marks = csr_array((np.ones(len(column)), (annotations.worker, column)))[busy]
        return np.asarray((marks @ marks.T).toarray())

    shared, same = in_common(annotations.item), in_common(annotations.item * annotations.classes + annotations.label)
    likeness = shared * np.log(2) + (shared - same) * logit(COPY_SLIP)
    likeness[(shared < LEAST_OVERLAP) | np.eye(len(busy), dtype=bool)] = 0
    pairs = np.sort([busy, busy[likeness.argmax(1)]], axis=0).T[likeness.max(1) > 0]
    return [(one, other) for one, other in np.unique(pairs, axis=0).tolist()]


def _copy_ratio(labels: Ints, expected: Floats) -> float:
    """One worker and an echo, against two independent workers of one kind, whichever kind fits best."""
    due, classes, same = expected[np.arange(len(expected)), labels], expected.shape[1], labels[0] == labels[1]
    echo = np.log(np.where(same, 1 - COPY_SLIP, COPY_SLIP / (classes - 1))).sum()
    copied, apart = [], []
    for attention in (0, *HONEST):
        habit = _habit(labels.ravel(), 1, due.ravel(), attention, classes).reshape(2, -1)
        said = attention * due + (1 - attention) * habit
        copied.append(np.log(said[0]).sum() + echo)
        apart.append(np.log(said[0] * said[1] + attention**2 * due[0] * (same - due[1])).sum())
    return float(max(copied) - max(apart))
