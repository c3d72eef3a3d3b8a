"""Every answer in the books, read column by column.

SQLite hands over a column as one JSON array several times faster than it hands over rows. NumPy does the joins.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from orchestrator.arrays import Bools
from orchestrator.campaign.storage.store import Store
from orchestrator.columns import AnswerColumns, Coded
from orchestrator.questions import Question
from orchestrator.sheets import Joined, Sheet

BATCH = 500_000  # rows, so that no array nears SQLite's limit on the length of a text

COLUMNS = ("round", "hit_id", "assignment_id", "worker", "kind", "question", "answer", "used", "seconds", "note")


class History:
    """Those of the assignments that nobody rejected, oldest first."""

    def __init__(self, store: Store, through: int, moved: Mapping[str, Question | None]) -> None:
        """`moved` is as in `HitRepository`."""
        fields, assignments, values, votes, notes = _columns(
            store,
            ("field", "assignment", "value", "vote", "note"),
            f"answers WHERE rowid <= {through} AND assignment NOT IN (SELECT id FROM assignments WHERE rejected)",
            through,
        )
        field, assignment = Coded.of(fields), Coded.of(assignments)
        rows = store.run(
            "SELECT assignments.id, round, hit_id, assignment_id, worker, pace "
            "FROM assignments CROSS JOIN hits ON hits.id = hit"
        )
        by_id = {row[0]: row[1:] for row in rows}
        self._assignment = Coded([by_id[each] for each in assignment.values], assignment.codes)
        self._question = Coded(_questions(store, field.values), field.codes)
        self._worker = self._assignment.map(lambda row: row[3])
        self._value, self._vote, self._note = Coded.of(values), np.array(votes, bool), Coded.of(notes)

        self._has_moved = bool(moved)
        if moved:
            now = [moved.get(name) or was for name, was in zip(field.values, self._question.values, strict=True)]
            self._question = Coded(now, field.codes)
            self._vote &= field.array(lambda name: moved.get(name, True) is not None, bool)
            self._drop_repeats()

        paces = self._assignment.array(lambda row: row[4], float)
        seconds = paces * self._question.array(lambda question: question.seconds, float)
        distinct, codes = np.unique(seconds, return_inverse=True)
        self._seconds = Coded(distinct.tolist(), codes).take(slice(None))

    def votes(self, without: Sequence[str]) -> AnswerColumns:
        """Less those of some workers."""
        return self._votes.take(_others(self._votes.worker, without)) if without else self._votes

    def sheet(self, left_out: Sequence[str]) -> Sheet:
        """answers.csv"""
        used = self._vote & _others(self._worker, left_out)
        said = (json.loads(text) if text and text[0] == '"' else text for text in self._value.values)
        parts = (
            ([row[:4] for row in self._assignment.values], self._assignment.codes),
            ([(question.kind, question.key) for question in self._question.values], self._question.codes),
            ([(text,) for text in said], self._value.codes),
            ([(0,), (1,)], used.astype(np.int64)),
            ([(round(seconds, 1),) for seconds in self._seconds.values], self._seconds.codes),
            ([(note,) for note in self._note.values], self._note.codes),
        )
        return Sheet(COLUMNS, Joined([(cells, codes.tolist()) for cells, codes in parts]))

    def by_kind(self) -> dict[str, int]:
        kind = self._question.map(lambda question: question.kind)
        return dict(Counter(dict(zip(kind.values, np.bincount(kind.codes).tolist(), strict=True))).most_common())

    def _drop_repeats(self) -> None:
        """A change of the data may make two questions one, and a worker may have answered both."""
        rows, key = np.flatnonzero(self._vote), self._question.map(lambda question: question.key)
        _, first = np.unique((key.codes * len(self._worker.values) + self._worker.codes)[rows], return_index=True)
        self._vote[np.delete(rows, first)] = False

    @cached_property
    def _votes(self) -> AnswerColumns:
        value = Coded([json.loads(text or "null") for text in self._value.values], self._value.codes)
        rounds = self._assignment.map(lambda row: row[0])
        votes = AnswerColumns(self._question, self._worker, value, rounds, self._seconds, self._note).take(self._vote)
        if not self._has_moved:
            return votes
        return replace(votes, question=votes.question.map(lambda question: question, lambda question: question.key))


def _others(worker: Coded[str], names: Sequence[str]) -> Bools:
    return ~worker.array(set(names).__contains__, bool)


def _questions(store: Store, fields: Sequence[str]) -> list[Question]:
    last = store.one("SELECT coalesce(max(rowid), 0) FROM questions")
    names = "field", "kind", "key", "printf('%!.17g', seconds)", "json(detail)", "reward"
    known, kinds, keys, seconds, details, rewards = _columns(store, names, "questions WHERE 1", last)
    questions = dict(zip(known, map(Question, kinds, keys, map(float, seconds), details, rewards), strict=True))
    return [questions[field] for field in fields]


def _columns(store: Store, names: Sequence[str], source: str, last: int) -> list[list[Any]]:
    """A range of row ids is searched in order."""
    columns: list[list[Any]] = [[] for _ in names]
    arrays = ", ".join(f"json_group_array({name})" for name in names)
    for start in range(0, last, BATCH):
        batch = store.run(f"SELECT {arrays} FROM {source} AND rowid > ? AND rowid <= ?", start, start + BATCH)
        for cells, text in zip(columns, batch.fetchone(), strict=True):
            cells += json.loads(text)
    return columns
