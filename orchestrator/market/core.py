"""A market's parts, put together over one database."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.market.accounts import Accounts
from orchestrator.market.storage.store import MarketStore
from orchestrator.market.visits import Visits
from orchestrator.market.work.assignments import Assignments
from orchestrator.market.work.hits import Hits
from orchestrator.market.work.offers import Offers
from orchestrator.market.work.projects import Projects
from orchestrator.market.work.qualifications import Qualifications
from orchestrator.market.workers import Workers
from orchestrator.money import Fees

NO_FEES = Fees.flat(0)

_ANYTHING_DUE = """
    SELECT EXISTS (SELECT 1 FROM hits WHERE expired = 0 AND expires_at <= ?1)
        OR EXISTS (SELECT 1 FROM assignments WHERE status = 'Held' AND deadline <= ?1)
        OR EXISTS (SELECT 1 FROM assignments WHERE status = 'Submitted' AND auto_approval_at <= ?1)
"""


class Market:
    """The market kept in `folder`, which is made if need be. Use its parts inside `transaction()`."""

    def __init__(self, folder: Path, fees: Fees = NO_FEES, *, durable: bool = True) -> None:
        self.store = store = MarketStore(folder, durable=durable)
        self.id: str = store.get("account_id")
        self.accounts = Accounts(store, fees)
        self.hits = Hits(store, self.accounts)
        self.assignments = Assignments(store, self.accounts)
        self.workers = Workers(store)
        self.qualifications = Qualifications(store)
        self.offers = Offers(store, self.workers, self.qualifications, self.assignments)
        self.projects = Projects(store, self.workers, self.qualifications, self.offers, self.assignments)
        self.visits = Visits(store, self.workers, self.offers, self.assignments)

    def close(self) -> None:
        self.store.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Each starts by applying the deadlines that have passed, so the market needs no timer."""
        with self.store.transaction():
            self._apply_deadlines()
            yield

    def _apply_deadlines(self) -> None:
        now = self.store.now
        if self.store.value(_ANYTHING_DUE, now):
            self.store.run("UPDATE hits SET expired = 1 WHERE expired = 0 AND expires_at <= ?", now)
            self.store.run("UPDATE assignments SET status = 'Abandoned' WHERE status = 'Held' AND deadline <= ?", now)
            self.assignments.approve_overdue()
            self.store.commit_so_far()

    def keys(self, *, renew: bool = False) -> tuple[str, str]:
        """The requester's key id and secret, made on first use."""
        if renew or not self.store.get("key_id"):
            self.store.set("key_id", "MK" + secrets.token_hex(9).upper())
            self.store.set("secret", secrets.token_hex(20))
        return self.store.get("key_id"), self.store.get("secret")
