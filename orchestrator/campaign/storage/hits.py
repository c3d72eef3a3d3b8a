"""The campaign's HITs and their questions, as the store has them.

A HIT is `intended` (money reserved, perhaps published), then `open`, then `closed` (nobody can claim it,
and only its top-up is undecided), then `settled`. One that the marketplace no longer knows is `lost`.
"""

import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from orchestrator.campaign.storage.store import Store
from orchestrator.jobs.editions import Origin, Present
from orchestrator.money import Cents
from orchestrator.questions import Kind, Question


@dataclass(frozen=True)
class Hit:
    id: int
    token: str
    hit_id: str
    state: str
    round: int
    attempt: int
    field_list: str
    kind: Kind
    seconds: float
    expected_seconds: float
    slots: int
    submitted: int
    reward: Cents
    fee: Cents
    timed: bool
    created_at: float
    expires_at: float

    @property
    def fields(self) -> list[str]:
        return self.field_list.split()

    @property
    def vacant(self) -> int:
        return self.slots - self.submitted

    @property
    def is_over(self) -> bool:
        return self.state in {"closed", "settled"}

    @property
    def top_up_hold(self) -> str:
        return f"top-up:{self.id}"


class HitRepository:
    present: Callable[[], Present]  # given by the desk, since it loads the job

    def __init__(self, store: Store) -> None:
        self._store = store
        self._questions: dict[str, Question] = {}
        self.forget_data()

    def forget_data(self) -> None:
        """The data or the wording has changed."""
        self._moved: dict[str, Question | None] = {}
        self._fields: dict[str, list[str]] = {}  # by a question's present key
        self._moved_to = self._fields_to = 0  # the last row that each has read

    @cached_property
    def campaign_id(self) -> str:
        """Marks this campaign's HITs at the marketplace."""
        return self._random_note("id", 8)

    @cached_property
    def _salt(self) -> bytes:
        return self._random_note("salt", 16).encode()

    def _random_note(self, name: str, size: int) -> str:
        self._store.run("INSERT OR IGNORE INTO notes VALUES (?, ?)", name, json.dumps(secrets.token_hex(size)))
        return str(self._store.get(name))

    def identify(self, **notes: str) -> None:
        """Take over the `id` or the `salt` with which this campaign's earlier HITs were made."""
        self._store.set(**notes)
        for cached in ("campaign_id", "_salt"):
            vars(self).pop(cached, None)

    def annotation(self, hit: Hit) -> str:
        return f"{self.campaign_id}:{hit.token}"

    # Questions

    def field(self, question: Question) -> str:
        """A name for the question that tells a worker nothing about it, not even whether it is gold."""
        return self.fields([question])[0][0]

    def fields(self, questions: Iterable[Question]) -> list[list[str]]:
        """Every name of each question. It has several where a change of the data has made two questions one."""
        moved, present = self.moved(), self.present()
        rows = self._store.run("SELECT rowid, field, key FROM questions WHERE rowid > ?", self._fields_to).fetchall()
        for self._fields_to, field, key in rows:
            if field not in moved:
                self._fields.setdefault(key, []).append(field)
            elif now := moved[field]:
                self._fields.setdefault(now.key, []).append(field)
        when = f"{present.job.edition}{present.wording}{self._store.get('decisions', '')}"
        return [
            self._fields.get(key) or ["q" + blake2b(f"{when}{key}".encode(), key=self._salt, digest_size=8).hexdigest()]
            for key in (question.key for question in questions)
        ]

    def remember(self, questions: Iterable[Question]) -> None:
        """A question stays as it was first asked, unless it names its authors, who may have grown in number."""
        asked, present = list(questions), self.present()
        for question, (field, *_) in zip(asked, self.fields(asked), strict=True):
            self.keep(field, question, present.origin(question))

    def keep(self, field: str, question: Question, origin: Origin | None) -> None:
        detail = json.dumps(question.detail)
        row = field, question.kind, question.key, question.seconds, detail, question.reward
        is_new = self._store.run("INSERT OR IGNORE INTO questions VALUES (?, ?, ?, ?, ?, ?, 0)", *row).rowcount
        if question.authors:
            self._store.run("UPDATE questions SET key = ?, detail = ? WHERE field = ?", question.key, detail, field)
            self._questions.pop(field, None)
            self._moved.pop(field, None)
        if origin and (is_new or question.authors):
            self._store.run("REPLACE INTO origins VALUES (?, ?, ?, ?)", field, *origin)

    def origins(self, condition: str, *params: object) -> dict[str, tuple[Question, Origin]]:
        rows = self._store.run(f"SELECT * FROM origins WHERE {condition} ORDER BY rowid", *params).fetchall()
        questions = self.questions([field for field, *_ in rows])
        return {field: (questions[field], Origin(*origin)) for field, *origin in rows}

    def moved(self, *, load: bool = True) -> Mapping[str, Question | None]:
        """By field, the questions from another edition or wording as they are now. None: it no longer counts.

        Unless it may `load` the job, it gives what it last found.
        """
        newest = self._store.one("SELECT coalesce(max(rowid), 0) FROM origins")
        if load and newest > self._moved_to:
            present = self.present()
            other = "rowid > ? AND (edition != ? OR wording != ?)", self._moved_to, present.job.edition, present.wording
            self._moved |= {field: present.find(*each) for field, each in self.origins(*other).items()}
            self._moved_to = newest
        return self._moved

    def current(self, fields: Sequence[str]) -> dict[str, Question]:
        """Like `questions`, but in terms of the present data, and only those that still count."""
        moved, asked = self.moved() if fields else {}, self.questions(fields)
        return {field: now for field, was in asked.items() if (now := moved.get(field, was))} if moved else asked

    def given_up(self) -> frozenset[str]:
        fields = self._store.column("SELECT field FROM questions WHERE unanswerable")
        return frozenset(question.key for question in self.current(fields).values())

    def authors(self, hit: Hit) -> set[str]:
        """The workers whose own entries the HIT checks."""
        return {worker for question in self.questions(hit.fields).values() for worker in question.authors}

    def shut_out(self, hit: Hit) -> set[str]:
        """Who can't take the HIT: those authors, and whoever has answered part of it."""
        query = "SELECT worker FROM json_each(?) AS mine CROSS JOIN answers ON field = mine.value"
        return self.authors(hit).union(self._store.column(query, json.dumps(hit.fields)))

    def questions(self, fields: Sequence[str]) -> dict[str, Question]:
        """The questions of those fields that are ours, as they were asked, in the same order."""
        if missing := [field for field in fields if field not in self._questions]:
            rows = self._store.run(
                "SELECT field, kind, questions.key, seconds, detail, reward "
                "FROM json_each(?) AS wanted JOIN questions ON field = wanted.value",
                json.dumps(missing),
            )
            for field, kind, key, seconds, detail, reward in rows:
                self._questions[field] = Question(kind, key, seconds, json.loads(detail), reward)
        return {field: self._questions[field] for field in fields if field in self._questions}

    def give_up(self, fields: Iterable[str]) -> None:
        """No further answer will come for these questions."""
        self._store.run_many("UPDATE questions SET unanswerable = 1 WHERE field = ?", [(f,) for f in fields])
        self._store.add("revision")

    # HITs

    def in_state(self, *states: str) -> list[Hit]:
        return self.where(f"state IN ({', '.join('?' * len(states))})", *states)

    def live(self) -> list[Hit]:
        """Those that may still bring answers."""
        return self.in_state("intended", "open")

    def where(self, condition: str, *params: object) -> list[Hit]:
        return [Hit(*row) for row in self._store.run(f"SELECT * FROM hits WHERE {condition} ORDER BY id", *params)]

    def newest_hit_id(self) -> str | None:
        hit_id: str | None = self._store.one("SELECT hit_id FROM hits WHERE hit_id NOTNULL ORDER BY id DESC LIMIT 1")
        return hit_id

    def add(self, page: str, **columns: object) -> Hit:
        """Write down the intent to publish a HIT."""
        token = f"{secrets.token_hex(16)}:{self._store.get('mark', '')}"
        columns = {"token": token, "state": "intended", "submitted": 0} | columns
        marks = ", ".join("?" * len(columns))
        row = self._store.run(f"INSERT INTO hits ({', '.join(columns)}) VALUES ({marks})", *columns.values())
        self._store.run("INSERT INTO pages VALUES (?, ?)", row.lastrowid, page)
        return self.where("id = ?", row.lastrowid)[0]

    def page(self, hit: Hit) -> str:
        return str(self._store.one("SELECT page FROM pages WHERE hit = ?", hit.id))

    def update(self, hit: Hit, **columns: object) -> None:
        with self._store.transaction():
            self._store.update("hits", "id", hit.id, columns)
            if hit.state == "intended" and "state" in columns:
                self._store.run("DELETE FROM pages WHERE hit = ?", hit.id)

    def answers_ordered(self) -> int:
        """Those received, and those that live HITs may still bring: what `max_answers` caps."""
        return int(self._store.get("answers", 0)) + sum(hit.vacant * len(hit.fields) for hit in self.live())

    def open_questions(self) -> dict[Question, int]:
        """How many answers each question is waiting for."""
        waiting: Counter[str] = Counter()
        for hit in self.live():
            waiting.update(dict.fromkeys(hit.fields, hit.vacant))
        awaited: Counter[Question] = Counter()
        for field, question in self.current(list(+waiting)).items():
            awaited[question] += waiting[field]
        return dict(awaited)
