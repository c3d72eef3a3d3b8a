"""The answer log as annotations on tuples or on rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.questions import AnswerLog, Question
from orchestrator.votes.annotations import Annotations


@dataclass(frozen=True)
class IndexedAnswers:
    asked: Ints  # the tuple or rule that each of the annotations' items stands for, ascending
    annotations: Annotations

    def tally(self, size: int) -> Ints:
        """The "no" and the "yes" answers for each of all the tuples or rules."""
        tally = np.zeros((size, 2), np.int64)
        tally[self.asked] = self.annotations.tally()
        return tally


def indexed_answers(log: AnswerLog, index: Callable[[Question], int | None]) -> IndexedAnswers:
    """The answers to the questions that `index` gives a place: `Problem.index`, or `rule_index` for some rules."""
    workers: dict[str, int] = {}
    said = [
        (at, workers.setdefault(answer.worker, len(workers)), answer.value)
        for answer in log.answers
        if (at := index(answer.question)) is not None
    ]
    place, worker, label = np.array(said, np.int64).reshape(-1, 3).T
    asked, item = np.unique(place, return_inverse=True)
    return IndexedAnswers(asked, Annotations(item, worker, label, len(asked)))
