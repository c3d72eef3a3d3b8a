"""Submitted assignments go in, and the engine's answer log comes out."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from orchestrator.campaign.records import Assignment
from orchestrator.campaign.storage.hits import Hit, HitRepository
from orchestrator.campaign.storage.store import Store
from orchestrator.hits import forms
from orchestrator.questions import AnswerLog, Question
from orchestrator.sheets import Sheet

if TYPE_CHECKING:
    from orchestrator.campaign.storage.history import History

LONGEST_KEPT = 100_000  # characters of a malformed submission


class Answers:
    def __init__(self, store: Store, hits: HitRepository) -> None:
        self._store, self._hits = store, hits
        self._read: dict[tuple[int, int, int], History] = {}

    def record(self, hit: Hit, assignment: Assignment) -> None:
        """Keep an assignment's answers. A worker's second answer to a question is kept, but is no vote."""
        store, worker = self._store, assignment.worker
        form = forms.parse_answers(assignment.answer)
        questions = self._hits.questions(hit.fields)
        values = {
            field: forms.read(question.kind, field, form, question.detail.get("variables", ()))
            for field, question in questions.items()
        }
        row = store.run(
            "INSERT INTO assignments VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?)",
            assignment.id,
            hit.id,
            worker,
            hit.kind,
            assignment.seconds,
            assignment.seconds / hit.seconds,
            assignment.answer[:LONGEST_KEPT] if None in values.values() else None,
        ).lastrowid
        store.run_many(
            "INSERT INTO answers VALUES (NULL, ?1, ?2, ?3, ?4, ?4 IS NOT NULL AND NOT EXISTS "
            "(SELECT 1 FROM answers WHERE field = ?2 AND worker = ?3 AND vote), ?5)",
            [
                (
                    row,
                    field,
                    worker,
                    None if value is None else json.dumps(value, ensure_ascii=False),
                    forms.note(field, form),
                )
                for field, value in values.items()
            ],
        )
        store.run("UPDATE hits SET submitted = submitted + 1 WHERE id = ?", hit.id)
        store.run("INSERT OR IGNORE INTO workers (worker) VALUES (?)", worker)
        store.run("UPDATE workers SET answers = answers + ? WHERE worker = ?", len(values), worker)
        store.add("answers", len(values))
        store.add("revision")
        store.set(last_activity=assignment.submitted_at)

    def reject(self, assignment_id: str) -> None:
        """A person rejected this work at the marketplace: it is neither paid for nor used."""
        (hit,) = self._hits.where("id = (SELECT hit FROM assignments WHERE assignment_id = ?)", assignment_id)
        self._store.run("UPDATE assignments SET rejected = 1 WHERE assignment_id = ?", assignment_id)
        self._store.add("answers", -len(hit.fields))
        self._store.add("rejections")
        self._store.add("revision")

    def assignments_of(self, hit: Hit) -> set[str]:
        return set(self._store.column("SELECT assignment_id FROM assignments WHERE hit = ?", hit.id))

    def votes(self, hit: Hit) -> dict[str, int]:
        """How many votes the HIT brought for each of its questions."""
        rows = self._store.run(
            "SELECT field, count(*) FROM json_each(?) AS mine CROSS JOIN answers ON field = mine.value "
            "CROSS JOIN assignments ON assignments.id = assignment WHERE hit = ? AND vote GROUP BY field",
            json.dumps(hit.fields),
            hit.id,
        )
        return dict.fromkeys(hit.fields, 0) | dict(rows)

    def workers_of(self, questions: Iterable[Question]) -> dict[str, set[str]]:
        """Who has answered each question, by its key."""
        asked = list(questions)
        keys = {field: q.key for q, fields in zip(asked, self._hits.fields(asked), strict=True) for field in fields}
        workers = defaultdict(set)
        for field, worker in self._store.run(
            "SELECT field, worker FROM json_each(?) AS wanted CROSS JOIN answers ON field = wanted.value",
            json.dumps(list(keys)),
        ):
            workers[keys[field]].add(worker)
        return dict(workers)

    def set_aside(self) -> int:
        """How many answers no longer count, because their rows or the wording have changed."""
        gone = json.dumps([field for field, now in self._hits.moved().items() if not now])
        return int(
            self._store.one("SELECT count(*) FROM json_each(?) AS gone JOIN answers ON field = gone.value", gone)
        )

    def workforce(self) -> int:
        """How many workers have taken part, and still may."""
        return int(self._store.one("SELECT count(*) FROM workers WHERE answers AND NOT barred"))

    def out_of_reach(self, hit: Hit) -> bool:
        """Whether only a newcomer could take the HIT, since everyone else has answered or authored part of it."""
        shut_out = self._store.one(
            "SELECT count(*) FROM json_each(?) CROSS JOIN workers ON worker = value WHERE NOT barred",
            json.dumps(list(self._hits.shut_out(hit))),
        )
        return bool(0 < self.workforce() <= shut_out)

    def log(self, *, everyone: bool = False) -> AnswerLog:
        """The votes, less those of workers who are left out, unless `everyone`."""
        self._hits.moved()
        answers = self._history().votes(() if everyone else self._left_out())
        return AnswerLog(answers, self._hits.given_up())

    def sheet(self) -> Sheet:
        """Every answer that is paid for, whether or not it is a vote."""
        return self._history().sheet(self._left_out())

    def by_kind(self) -> dict[str, int]:
        """How many of those are to each kind of question, the commonest first."""
        return self._history().by_kind()

    def _left_out(self) -> list[str]:
        return self._store.column("SELECT worker FROM workers WHERE standing = 'left out'")

    def _history(self) -> History:
        from orchestrator.campaign.storage.history import History

        newest, moved = self._store.one("SELECT coalesce(max(id), 0) FROM answers"), self._hits.moved(load=False)
        now = newest, self._store.get("rejections", 0), len(moved)
        if now not in self._read:
            self._read = {now: History(self._store, newest, moved)}
        return self._read[now]
