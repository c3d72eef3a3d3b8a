"""The real market, served from a thread of this process, on a clock that moves only when told to."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from starlette.types import ASGIApp

from orchestrator.market.admission import Admission
from orchestrator.market.app import create_app
from orchestrator.market.core import Market
from orchestrator.market.server import serving
from orchestrator.money import Cents, Fees


@dataclass(frozen=True)
class OpenHit:
    id: str
    slots: int
    unfilled: int  # the slots that are free or held
    page: str


class _VirtualMarket(Market):
    def __init__(self, folder: Path, fees: Fees) -> None:
        super().__init__(folder, fees, durable=False)
        self.store.nonce = ()
        self.ahead = 0.0  # of the stored clock, for a moment
        with self.store.transaction():
            if self.store.get("clock") is None:
                self.store.set("clock", int(time.time()))
                self.store.set("id_salt", b"simulated")  # so that a seed gives the same ids on every run
        self.store.clock = lambda: self.store.get("clock") + self.ahead

    def _apply_deadlines(self) -> None:
        """One worker's glimpse of the future must not end what the others have yet to start."""
        if not self.ahead:
            super()._apply_deadlines()


class EmbeddedMarket:
    """A context manager. All its state is in `folder`, and a killed process loses nothing acknowledged.

    `wrap` puts something in front of the app, such as a source of faults. `core` is the market itself.
    """

    url: str
    key_id: str
    secret: str

    def __init__(
        self,
        folder: Path,
        fees: Fees,
        wrap: Callable[[ASGIApp], ASGIApp] | None = None,
        admission: Admission | None = None,
    ) -> None:
        self._folder, self._fees, self._wrap, self._admission = folder, fees, wrap, admission

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.core = _VirtualMarket(self._folder, self._fees)
            stack.callback(self.core.close)
            self._store = self.core.store
            with self._store.transaction():
                self.key_id, self.secret = self.core.keys()
            app = create_app(self.core, admission=self._admission)
            self.url = stack.enter_context(serving(self._wrap(app) if self._wrap else app))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def now(self) -> float:
        with self._store.transaction():
            return self._store.now

    def advance(self, seconds: float) -> None:
        with self._store.transaction():
            self._store.set("clock", self._store.get("clock") + seconds)

    def set_balance(self, cents: Cents | None) -> None:
        """What is available from now on, besides the money on hold. None, the default, is no limit."""
        with self.core.transaction():
            self.core.accounts.set_available(cents)

    # For simulated workers

    @contextmanager
    def later(self, seconds: float) -> Iterator[None]:
        """Requests inside this happen that much later, and then the clock is back where it was.

        That is how workers who are simulated one after another can all have started at the same moment.
        """
        self.core.ahead = seconds
        try:
            yield
        finally:
            self.core.ahead = 0.0

    def catch_up(self) -> None:
        """Move the clock past every submission that was made `later`."""
        with self._store.transaction():
            latest = self._store.value("SELECT max(submitted_at) FROM assignments") or 0
            self._store.set("clock", max(self._store.now, math.ceil(latest)))

    def invite(self, worker: str) -> str:
        """The personal link of the worker with this id, who is added if need be."""
        with self.core.transaction():
            return f"{self.url}/join/{self.core.workers.invite(self.core.workers.enrol(worker, worker))}"

    def open_hits(self) -> Iterator[OpenHit]:
        """The HTML HITs that invited workers could still submit, oldest first."""
        with self.core.transaction():
            hits = self._store.rows(
                "SELECT * FROM hits WHERE payable > 0 AND payable > submitted AND pool = '' ORDER BY number"
            )
        for hit in hits:
            with self._store.transaction():
                page = self.core.hits.page(hit)
            if page:
                yield OpenHit(hit["id"], hit["slots"], hit["payable"] - hit["submitted"], page)
