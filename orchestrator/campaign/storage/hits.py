"""The campaign's HITs and their questions, as the store has them.

A HIT is `intended` (money reserved, perhaps published), then `open`, then `closed` (nobody can claim it,
and only its top-up is undecided), then `settled`. One that the marketplace no longer knows is `lost`.
"""

import json
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from orchestrator.campaign.storage.store import Store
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
    def top_up_hold(self) -> str:
        return f"top-up:{self.id}"


class HitRepository:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._questions: dict[str, Question] = {}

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
        return "q" + blake2b(question.key.encode(), key=self._salt, digest_size=8).hexdigest()

    def remember(self, questions: Iterable[Question]) -> None:
        """A question stays as it was first asked, unless it names its authors, who may have grown in number."""
        fields = [(self.field(question), question) for question in questions]
        rows = [(field, q.kind, q.key, q.seconds, json.dumps(q.detail), q.reward) for field, q in fields]
        self._store.run_many("INSERT OR IGNORE INTO questions VALUES (?, ?, ?, ?, ?, ?, 0)", rows)
        for field, question in fields:
            if question.authors:
                self._store.run("UPDATE questions SET detail = ? WHERE field = ?", json.dumps(question.detail), field)
                self._questions.pop(field, None)

    def authors(self, hit: Hit) -> set[str]:
        """The workers whose own entries the HIT checks."""
        return {worker for question in self.questions(hit.fields).values() for worker in question.authors}

    def shut_out(self, hit: Hit) -> set[str]:
        """Who can't take the HIT: those authors, and whoever has answered part of it."""
        query = "SELECT worker FROM json_each(?) AS mine CROSS JOIN answers ON field = mine.value"
        return self.authors(hit).union(self._store.column(query, json.dumps(hit.fields)))

    def questions(self, fields: Sequence[str]) -> dict[str, Question]:
        """The questions of those fields that are ours, in the same order."""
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
        changes = ", ".join(f"{name} = ?" for name in columns)
        with self._store.transaction():
            self._store.run(f"UPDATE hits SET {changes} WHERE id = ?", *columns.values(), hit.id)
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
        return {question: waiting[field] for field, question in self.questions(list(+waiting)).items()}
