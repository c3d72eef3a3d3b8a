"""Calls to language models: what is to be asked, what each call cost, and the replies.

A call is reserved at the most that it can cost before it is sent, under the same CHECK as all other money.
"""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal

from orchestrator.campaign.storage.ledger import Ledger
from orchestrator.campaign.storage.store import Store
from orchestrator.jobs.editions import Origin, Present
from orchestrator.money import PICOS_PER_CENT, Cents, Picos
from orchestrator.questions import Opinion, Question

RECOVERED = "(recovered)"  # the machine to which spending is put down that only a HIT's receipt tells of
MOST_FAILED = 3  # calls about one question, after which it is given up


class Calls:
    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._store, self._ledger = store, ledger

    @property
    def spent(self) -> Picos:
        return int(self._store.one("SELECT spent FROM token_account"))

    def in_cents(self) -> tuple[Cents, Cents]:
        """What the calls add to the account's spent and reserved."""
        sums = self._store.run("SELECT sum(spent), sum(cost) FROM calls").fetchone()
        spent, both = (-(-(each or 0) // PICOS_PER_CENT) for each in sums)
        return spent, both - spent

    def room(self, cap: Cents) -> Picos:
        """What more calls may cost, within the budget and a cap on all tokens together."""
        used: Picos = self._store.one("SELECT spent + reserved FROM token_account")
        return min(self._ledger.totals().left * PICOS_PER_CENT + -used % PICOS_PER_CENT, cap * PICOS_PER_CENT - used)

    def reserve(self, machine: str, question: Question, most: Picos) -> int:
        insert = "INSERT INTO calls (machine, key, state, cost) VALUES (?, ?, 'sent', ?) RETURNING id"
        return int(self._store.one(insert, machine, question.key, most))

    def settle(self, call: int, state: str, cost: Picos, tokens: tuple[int, int] | None = None) -> None:
        change = "UPDATE calls SET state = ?, cost = ?, input_tokens = ?, output_tokens = ? WHERE id = ?"
        self._store.run(change, state, cost, *(tokens or (None, None)), call)

    def write_off(self) -> None:
        """Calls that a kill left in flight count as spent."""
        if self._store.one("SELECT 1 FROM calls WHERE state = 'sent'"):
            self._store.run("UPDATE calls SET state = 'lost' WHERE state = 'sent'")

    def catch_up(self, spent: Picos) -> None:
        """Newer books than these had spent so much."""
        if spent > self.spent:
            insert = "INSERT INTO calls (machine, key, state, cost) VALUES (?, '', 'lost', ?)"
            self._store.run(insert, RECOVERED, spent - self.spent)

    def costs(self) -> dict[str, Decimal]:
        """Each machine's, exact and in the campaign's currency."""
        query = "SELECT machine, sum(spent) FROM calls WHERE state IN ('answered', 'lost') GROUP BY machine"
        return {name: Decimal(cost) / 10**12 for name, cost in self._store.run(query)}

    def plan(self, machine: str, questions: Iterable[Question], present: Present) -> None:
        """These take the place of any that were still to be asked."""
        self._store.run("DELETE FROM replies WHERE machine = ? AND reply ISNULL", machine)
        rows = [(machine, q.key, q.seconds, json.dumps(q.detail), *present.origin(q)) for q in questions]
        self._store.run_many("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL)", rows)

    def to_ask(self, machine: str) -> list[Question]:
        rows = self._store.run(
            "SELECT key, seconds, detail FROM replies WHERE machine = ? AND reply ISNULL ORDER BY rowid", machine
        )
        return [Question("tuple", key, seconds, json.loads(detail)) for key, seconds, detail in rows]

    def failed_too_often(self, machine: str, question: Question, state: str) -> bool:
        count = "SELECT count(*) FROM calls WHERE machine = ? AND key = ? AND state = ?"
        return bool(self._store.one(count, machine, question.key, state) >= MOST_FAILED)

    def record(self, machine: str, question: Question, digest: str, reply: str, opinion: Opinion | None) -> None:
        said = (json.dumps(opinion.value), opinion.probability) if opinion else (None, None)
        change = "UPDATE replies SET digest = ?, reply = ?, value = ?, probability = ?"
        self._store.run(
            f"{change} WHERE machine = ? AND key = ? AND reply ISNULL", digest, reply, *said, machine, question.key
        )
        self._store.add("revision")

    def counts(self, machine: str) -> tuple[int, int]:
        """Its replies, and those of them that are a class."""
        row = self._store.run("SELECT count(reply), count(value) FROM replies WHERE machine = ?", machine).fetchone()
        return row[0], row[1]

    def progress(self) -> str:
        return "{:,} of {:,} replies".format(*self._store.run("SELECT count(reply), count(*) FROM replies").fetchone())

    def replies(self, machine: str) -> Iterator[tuple[Question, Origin, str, Opinion | None]]:
        """Each with the digest of its card."""
        columns = "key, seconds, detail, digest, value, probability, edition, wording, content"
        rows = self._store.run(f"SELECT {columns} FROM replies WHERE machine = ? AND reply NOTNULL", machine)
        for key, seconds, detail, digest, value, probability, *origin in rows.fetchall():
            opinion = Opinion(json.loads(value), probability) if value else None
            yield Question("tuple", key, seconds, json.loads(detail)), Origin(*origin), digest, opinion

    def forget(self, machine: str) -> None:
        self._store.run("DELETE FROM replies WHERE machine = ?", machine)
