"""Answers column by column, each distinct value held once (dictionary encoding), so that millions are quick to use."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from orchestrator.arrays import Bools, Ints
from orchestrator.questions import Answer, Json, Question

Cell = TypeVar("Cell")
Other = TypeVar("Other")


@dataclass(frozen=True)
class Coded(Generic[Cell]):
    """One column. Its `values` are all in use, and in the order of first use."""

    values: Sequence[Cell]
    codes: Ints  # each row's place in `values`

    @staticmethod
    def of(cells: Sequence[Other], key: Callable[[Other], Hashable] | None = None) -> "Coded[Other]":
        """Cells are the same if their `key` is, where they are slow to hash or can't be."""
        keys: Sequence[Any] = list(map(key, cells)) if key else cells
        firsts: dict[Any, int] = {}
        first = np.fromiter(map(firsts.setdefault, keys, range(len(keys))), np.int64, len(keys))
        codes = np.cumsum(first == np.arange(len(first))) - 1
        return Coded([cells[at] for at in firsts.values()], codes[first])

    def __iter__(self) -> Iterator[Cell]:
        return map(self.values.__getitem__, self.codes.tolist())

    def array(self, function: Callable[[Cell], object], dtype: DTypeLike = np.int64) -> NDArray[Any]:
        """Its result for each row, from one call for each value."""
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def map(self, function: Callable[[Cell], Other], key: Callable[[Other], Hashable] | None = None) -> "Coded[Other]":
        new = Coded.of(list(map(function, self.values)), key)
        return Coded(new.values, new.codes[self.codes])

    def take(self, rows: Ints | Bools | slice) -> "Coded[Cell]":
        codes = self.codes[rows]
        first = np.full(len(self.values), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        used = codes[np.sort(first[first < len(codes)])]
        first[used] = np.arange(len(used))
        return Coded([self.values[at] for at in used.tolist()], first[codes])


@dataclass(frozen=True, eq=False, repr=False)
class AnswerColumns(Sequence[Answer]):
    """A log's answers, with a column for each field of `Answer`. The objects are made only if it is iterated."""

    question: Coded[Question]
    worker: Coded[str]
    value: Coded[Json]
    round: Coded[int]
    seconds: Coded[float]
    note: Coded[str]

    @staticmethod
    def of(answers: Sequence[Answer]) -> "AnswerColumns":
        if isinstance(answers, AnswerColumns):
            return answers
        return AnswerColumns(*(column(answers, each.name) for each in fields(Answer)))

    def take(self, rows: Ints | Bools | slice) -> "AnswerColumns":
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return AnswerColumns(*(each.take(rows) for each in self._columns))

    def checks(self) -> "AnswerColumns":
        """The answers to tuple checks."""
        return self.take(self.question.array(lambda question: question.kind == "tuple", bool))

    def of_variable(self, name: str) -> "AnswerColumns":
        """Where an answer has a value for each of several variables, it keeps this one's."""
        own = self.value.map(lambda value: value[name] if isinstance(value, dict) else value, repr)
        return replace(self, value=own)

    def __len__(self) -> int:
        return len(self.worker.codes)

    def __getitem__(self, at: Any) -> Any:
        return self._objects[at]

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._objects)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._objects == tuple(other)

    def __repr__(self) -> str:
        return repr(self._objects)

    @property
    def _columns(self) -> list[Coded[Any]]:
        return [getattr(self, each.name) for each in fields(Answer)]

    @cached_property
    def _objects(self) -> tuple[Answer, ...]:
        return tuple(map(Answer, *self._columns))


def column(answers: Sequence[Answer], name: str) -> Coded[Any]:
    """One field of each answer."""
    if isinstance(answers, AnswerColumns):
        found: Coded[Any] = getattr(answers, name)
        return found
    keys: dict[str, Callable[[Any], Hashable]] = {"question": attrgetter("key"), "value": repr}
    return Coded.of(list(map(attrgetter(name), answers)), keys.get(name))
