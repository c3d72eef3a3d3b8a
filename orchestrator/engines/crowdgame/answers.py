"""The answer log as annotations on tuples or on rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.columns import column
from orchestrator.engines.crowdgame.problem import YES_NO, Problem
from orchestrator.questions import AnswerLog, Ask, Json, Question
from orchestrator.votes.annotations import Annotations


@dataclass(frozen=True)
class IndexedAnswers:
    asked: Ints  # the tuple or rule that each of the annotations' items stands for, ascending
    annotations: Annotations

    def tally(self, size: int) -> Ints:
        """The answers of each class, for each of all the tuples or rules."""
        tally = np.zeros((size, self.annotations.classes), np.int64)
        tally[self.asked] = self.annotations.tally()
        return tally


def indexed_answers(
    log: AnswerLog, index: Callable[[Question], int | None], classes: Sequence[Json] = YES_NO
) -> IndexedAnswers:
    """The answers to the questions that `index` gives a place: `Problem.index`, or `rule_index` for some rules."""
    code = {value: at for at, value in enumerate(classes)}
    place = column(log.answers, "question").array(lambda question: -1 if (at := index(question)) is None else at)
    label = column(log.answers, "value").array(lambda value: code.get(value, -1))
    kept = (place >= 0) & (label >= 0)
    asked, item = np.unique(place[kept], return_inverse=True)
    worker = column(log.answers, "worker").take(kept).codes
    return IndexedAnswers(asked, Annotations(item, worker, label[kept], len(asked), len(classes)))


def places(index: Callable[[Question], int | None], questions: Iterable[Question]) -> list[int]:
    """Of those that `index` gives one."""
    return [at for at in map(index, questions) if at is not None]


def obtainable(log: AnswerLog, asks: Iterable[Ask]) -> list[Ask]:
    return [ask for ask in asks if ask.question.key not in log.unanswerable]


def final_labels(log: AnswerLog, problem: Problem) -> Ints:
    """The owner's class for each tuple, or -1. A label given in review replaces one in `known`."""
    final = problem.known.copy()
    for question, value in log.final.items():
        if (at := problem.index(question)) is not None and value in problem.classes:
            final[at] = problem.classes.index(value)
    return final
