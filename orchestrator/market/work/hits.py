"""HITs and their pages. Their status and counts are columns that the schema keeps up to date."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.market.accounts import Accounts
from orchestrator.market.refusals import RequestError
from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.market.work.documents import read_task
from orchestrator.money import LARGE_HIT


@dataclass(frozen=True)
class HitExtensions:
    """What this market can do for a HIT, and Amazon could not. docs/reference/market.md describes each."""

    exclusion_keys: Sequence[str] = ()
    allowance: tuple[str, int, int] | None = None  # its name, this HIT's uses, each worker's limit
    expected_seconds: float | None = None
    paid_elsewhere: bool = False
    pool: str = ""
    excluded_workers: Sequence[str] = ()


class Hits:
    def __init__(self, store: MarketStore, accounts: Accounts) -> None:
        self._store, self._accounts = store, accounts

    def find(self, hit_id: str) -> Row | None:
        return self._store.row("SELECT * FROM typed_hits WHERE id = ?", hit_id)

    def get(self, hit_id: str) -> Row:
        if hit := self.find(hit_id):
            return hit
        raise RequestError("HITDoesNotExist", f"Hit {hit_id} does not exist.")

    def in_state(self, hit_id: str, *allowed: str) -> Row:
        """The HIT, if it has one of these statuses; with none given, if it is not disposed."""
        hit = self.get(hit_id)
        if hit["disposed"] or (allowed and hit["status"] not in allowed):
            raise RequestError(
                "InvalidHITState",
                f"This HIT is currently in the state '{hit['status']}'. This operation can be called with a "
                f"status of: {', '.join(allowed) or 'Assignable, Unassignable, Reviewable, Reviewing'}",
            )
        return hit

    def question(self, hit: Row) -> str:
        deflated = self._store.value("SELECT deflated_xml FROM questions WHERE hit = ?", hit["number"])
        return zlib.decompress(deflated).decode()

    def page(self, hit: Row) -> str | None:
        """The HTML of an HTMLQuestion."""
        return read_task(self.question(hit)).html

    def create(
        self, type_id: str, question: str, slots: int, lifetime: int, annotation: str | None, more: HitExtensions
    ) -> Row:
        reward = self._store.value("SELECT reward FROM hit_types WHERE type_id = ?", type_id)
        if reward is None:
            raise RequestError("HITTypeDoesNotExist", f"HITType {type_id} does not exist.")
        task, number = read_task(question), self._store.next_number("hits")
        hit_id = self._store.make_id("hit", number, *self._store.nonce)
        allowance, uses, limit = more.allowance or (None, None, None)
        self._store.insert(
            "hits",
            number=number,
            id=hit_id,
            type_id=type_id,
            slots=slots,
            fee=self._accounts.fees.on_reward(reward, slots),
            created_at=self._store.now,
            expires_at=self._store.now + lifetime,
            annotation=annotation,
            external_url=task.url,
            frame_height=task.height,
            expected_seconds=more.expected_seconds,
            paid_elsewhere=more.paid_elsewhere,
            pool=more.pool,
            allowance=allowance,
            allowance_uses=uses,
            allowance_limit=limit,
        )
        self._store.insert("questions", hit=number, deflated_xml=zlib.compress(question.encode(), 1))
        self._store.run(
            "INSERT INTO exclusion_keys SELECT DISTINCT ?, value FROM json_each(?)",
            *(number, json.dumps(more.exclusion_keys)),
        )
        if more.excluded_workers:  # by a key of this HIT alone, which they are taken to have used
            self._store.insert("exclusion_keys", hit=number, key=hit_id)
            used = "INSERT INTO used_keys SELECT DISTINCT value, ? FROM json_each(?)"
            self._store.run(used, hit_id, json.dumps(more.excluded_workers))
        self._accounts.require_funds()
        return self.get(hit_id)

    def add_slots(self, hit_id: str, more: int) -> None:
        hit = self.in_state(hit_id)
        if hit["slots"] < LARGE_HIT <= hit["slots"] + more:  # its fee was set for a small HIT
            raise RequestError(
                "InvalidMaximumAssignmentsIncrease",
                f"A HIT created with fewer than {LARGE_HIT} assignments cannot grow to {LARGE_HIT} or more.",
            )
        self._store.update("hits", hit, slots=hit["slots"] + more)
        self._accounts.require_funds()

    def set_expiry(self, hit_id: str, when: float) -> None:
        """A past time expires the HIT now, and a future one reopens it."""
        hit, now = self.in_state(hit_id), self._store.now
        if when > now or not hit["expired"]:
            self._store.update("hits", hit, expires_at=max(when, now), expired=when <= now)
            self._accounts.require_funds()

    def dispose(self, hit_id: str) -> None:
        hit = self.in_state(hit_id, "Reviewable", "Reviewing")
        if hit["submitted"]:
            raise RequestError(
                "InvalidHITState",
                f"This HIT is currently in the state '{hit['status']}', with assignments still to be approved "
                "or rejected.",
            )
        self._store.update("hits", hit, disposed=True, expired=True)
