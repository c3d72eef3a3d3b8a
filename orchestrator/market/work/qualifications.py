"""What workers are qualified for: scores that are granted, earned in a test, or worked out by the market."""

import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from orchestrator.market.refusals import RequestError, TurnedAway
from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.market.work import qualification_tests
from orchestrator.mturk_formats import APPROVAL_RATE, APPROVED_HITS

LOCALE = "00000000000000000071"
WORKED_OUT = {APPROVAL_RATE, APPROVED_HITS, LOCALE}
# Adult and the two Masters. Amazon vouched for these; here the requester grants them like any other.
VOUCHED = {"00000000000000000060", "2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6"}
UNRATED_SUBMISSIONS = 100  # the approval rate reads 100 until a worker has submitted this many

ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanOrEqualTo": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanOrEqualTo": operator.ge,
}

Requirement: TypeAlias = Mapping[str, Any]  # a QualificationRequirement, as the API spells it


def satisfies(value: int | str | None, requirement: Requirement) -> bool:
    """`value` is a score, a locale such as "US-NY", or None for a worker who has neither."""
    comparator: str = requirement["Comparator"]
    if comparator in ("Exists", "DoesNotExist"):
        return (value is not None) == (comparator == "Exists")
    if value is None:
        return False
    if comparator in ORDERINGS:
        return bool(ORDERINGS[comparator](value, requirement["IntegerValues"][0]))
    if isinstance(value, str):
        country, _, subdivision = value.partition("-")
        listed = any(
            place["Country"] == country and place.get("Subdivision", subdivision) == subdivision
            for place in requirement["LocaleValues"]
        )
    else:
        listed = value in requirement["IntegerValues"]
    return listed if comparator in ("EqualTo", "In") else not listed


class Qualifications:
    def __init__(self, store: MarketStore) -> None:
        self._store = store

    def find_type(self, type_id: str) -> Row | None:
        return self._store.row("SELECT * FROM qualification_types WHERE id = ? AND name NOTNULL", type_id)

    def type(self, type_id: str) -> Row:
        if found := self.find_type(type_id):
            return found
        raise RequestError("QualificationTypeDoesNotExist", f"QualificationType {type_id} does not exist.")

    def record(self, type_id: str, worker: str) -> Row | None:
        """The worker's qualification, whether granted or revoked."""
        return self._store.row("SELECT * FROM qualifications WHERE type_id = ? AND worker = ?", type_id, worker)

    def grant(self, type_id: str, worker: str, value: int) -> None:
        self._store.run(
            "INSERT INTO qualifications VALUES (NULL, ?, ?, ?, 'Granted', ?) ON CONFLICT DO UPDATE "
            "SET value = excluded.value, status = 'Granted', granted_at = excluded.granted_at",
            *(type_id, worker, value, self._store.now),
        )

    def unmet(self, worker: Row, hit_type: Row | Mapping[str, str]) -> list[Requirement]:
        requirements = json.loads(hit_type["requirements"])
        return [r for r in requirements if not satisfies(self._value(worker, r["QualificationTypeId"]), r)]

    def _value(self, worker: Row, type_id: str) -> int | str | None:
        if type_id == LOCALE:
            return worker["locale"] or None
        if type_id not in WORKED_OUT:
            record = self.record(type_id, worker["id"])
            return record["value"] if record and record["status"] == "Granted" else None
        submitted, approved, rejected = (
            int(self._store.value("SELECT count(*) FROM assignments WHERE worker = ? AND status = ?", *which))
            for which in ((worker["id"], status) for status in ("Submitted", "Approved", "Rejected"))
        )
        if type_id == APPROVED_HITS:
            return approved
        rated = rejected and submitted + approved + rejected >= UNRATED_SUBMISSIONS
        return 100 * approved // (approved + rejected) if rated else 100

    def open_to(self, worker: Row, requirements: str) -> bool:
        """Whether the worker meets these requirements, which are JSON, or could earn what they lack."""
        unmet = self.unmet(worker, {"requirements": requirements})
        return not unmet or bool(self.within_reach(worker["id"], unmet))

    # Earning one

    def pass_mark(self, type_id: str) -> Requirement | None:
        """What the newest type of HIT that needs this qualification asks of it."""
        found = self._store.value(
            "SELECT value FROM hit_types, json_each(requirements) "
            "WHERE json_extract(value, '$.QualificationTypeId') = ? ORDER BY hit_types.rowid DESC LIMIT 1",
            type_id,
        )
        return json.loads(found) if found else None

    def in_percent(self, type_id: str) -> bool:
        return bool((kind := self.find_type(type_id)) and "PercentageMapping" in (kind["answer_key"] or ""))

    def verdict(self, record: Row) -> str:
        """Of a score: passed, failed, or just scored while no HIT needs it."""
        if not (mark := self.pass_mark(record["type_id"])):
            return "scored"
        return "passed" if record["status"] == "Granted" and satisfies(record["value"], mark) else "failed"

    def test_results(self, worker: str) -> Iterator[str]:
        """For the owner: how the worker did in each test that they began."""
        begun = "SELECT * FROM qualification_types JOIN attempts ON type_id = id WHERE worker = ? ORDER BY number"
        for kind in self._store.rows(begun, worker):
            if record := self.record(kind["id"], worker):
                yield f"{self.verdict(record)} ({record['value']})"
            else:
                yield "in progress" if self.seconds_left(kind, worker) else "timed out"

    def within_reach(self, worker: str, unmet: Iterable[Requirement]) -> Row | None:
        """The qualification to go for next, provided that the worker can go for all that they lack."""
        wanted = [
            None if each["Comparator"] == "DoesNotExist" else self._on_offer(each["QualificationTypeId"], worker)
            for each in unmet
        ]
        return wanted[0] if wanted and all(wanted) else None

    def _on_offer(self, type_id: str, worker: str) -> Row | None:
        """A score that the requester gave or took away is never overwritten by asking."""
        kind, record = self.find_type(type_id), self.record(type_id, worker)
        if not kind or kind["status"] != "Active" or (record and record["status"] == "Revoked"):
            return None
        if not (attempt := self._attempt(type_id, worker)):
            return kind if not record and (kind["test"] or kind["auto_value"] is not None) else None
        delay = kind["retry_delay"]
        may_retry = delay is not None and self._store.now >= attempt["started_at"] + delay
        timed_out = not attempt["finished"] and not record
        return kind if may_retry or timed_out or self.seconds_left(kind, worker) else None

    def _attempt(self, type_id: str, worker: str) -> Row | None:
        return self._store.row("SELECT * FROM attempts WHERE type_id = ? AND worker = ?", type_id, worker)

    def seconds_left(self, kind: Row, worker: str) -> float:
        """In the test that the worker is taking; 0 if they are taking none."""
        attempt = self._attempt(kind["id"], worker)
        if not attempt or attempt["finished"]:
            return 0
        return float(max(attempt["started_at"] + kind["test_duration"] - self._store.now, 0))

    def request(self, type_id: str, worker: str) -> Row:
        """Grant an automatic qualification, or start its test. A test in progress carries on."""
        if not (kind := self._on_offer(type_id, worker)):
            raise TurnedAway("This qualification is not open to you at the moment.")
        if not kind["test"]:
            self.grant(type_id, worker, kind["auto_value"])
        elif not self.seconds_left(kind, worker):
            self._store.run("REPLACE INTO attempts VALUES (?, ?, ?, 0)", type_id, worker, self._store.now)
        return kind

    def finish_test(self, type_id: str, worker: str, form: Iterable[tuple[str, str]]) -> None:
        """Mark the answers and grant the score. Sending them again changes nothing."""
        attempt = self._attempt(type_id, worker)
        if attempt and attempt["finished"]:
            return
        kind = self._on_offer(type_id, worker)
        if not kind or not self.seconds_left(kind, worker):
            raise TurnedAway("The time for this test has run out, so it was not marked. You can take it again.", 410)
        self._store.run("UPDATE attempts SET finished = 1 WHERE type_id = ? AND worker = ?", type_id, worker)
        self.grant(type_id, worker, qualification_tests.score(kind["answer_key"], form))
