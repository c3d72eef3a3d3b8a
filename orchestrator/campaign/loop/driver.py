"""Everything around a tick: the lock, the log, the connection, the `--live` gate and the alerts."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock, Timeout

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import binding
from orchestrator.campaign.loop.notify import deliver_alerts
from orchestrator.campaign.loop.tick import Tick
from orchestrator.campaign.marketplaces.base import Marketplace, connect
from orchestrator.campaign.models.consent import go_live
from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.store import DATABASE, Store
from orchestrator.errors import Busy, OrchestratorError, TryAgain

FAILURES_BEFORE_ALERT = 10  # ticks in a row that may fail in passing before the owner is told
LOOK_BACK_SECONDS = 3600  # how often a finished campaign's ticks see that the payroll still has its workers' pay
LOG_BYTES = 10_000_000

log = logging.getLogger(__name__)


@contextmanager
def open_desk(settings: Settings, folder: Path, *, create: bool = False) -> Iterator[Desk]:
    """Open the campaign's database. Merely looking at a campaign that has not started leaves no files."""
    path = folder / DATABASE
    with _storage_errors(folder):
        store = Store(path if create or path.exists() else None, durable=not settings.simulated)
        with closing(store):
            yield Desk(settings, folder, Books(store))


@contextmanager
def lock(folder: Path, wait: float) -> Iterator[None]:
    """One driver at a time. The system frees the lock when its holder dies."""
    with _storage_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            held = FileLock(folder.with_name(f"{folder.name}.lock")).acquire(timeout=wait)
        except Timeout:
            raise Busy("Another tick of this campaign is still running. Try again when it is done.") from None
    with held:
        yield


@contextmanager
def drive(settings: Settings, folder: Path, wait: float = 0) -> Iterator["Driver"]:
    with (
        lock(folder, wait),
        open_desk(settings, folder, create=True) as desk,
        _logging_to(folder),
        ExitStack() as stack,
    ):
        yield Driver(desk, stack)


class Driver:
    """Holds the lock, and connects only when there is something to connect for."""

    def __init__(self, desk: Desk, stack: ExitStack) -> None:
        self.desk, self._stack = desk, stack
        self.consulting = False  # whether a language model has more to answer at once

    @cached_property
    def marketplace(self) -> Marketplace:
        marketplace = self._stack.enter_context(connect(self.desk))
        books = self.desk.books
        try:
            binding.bind_marketplace(self.desk, marketplace)
        except OrchestratorError as error:
            if not (marketplace.gateway.ours and marketplace.endpoint == books.store.get("endpoint")):
                raise
            if books.state not in {"stopping", "finished"}:  # else go on, and find every HIT missing
                advice = "If the market's database is lost for good, `orchestrator stop` lists what workers are owed."
                raise OrchestratorError(f"{error} {advice}") from None
        return marketplace

    def start(self, live: bool, announce: Callable[[str], None]) -> None:
        """A campaign that costs real money needs `live`, once."""
        settings, books = self.desk.settings, self.desk.books
        go_live(self.desk, live, announce)
        if books.state != "new":
            return
        cap = f"{settings.budget} {settings.currency}"
        if settings.marketplace.real_money and not live:
            raise OrchestratorError(
                f'This campaign pays real people (kind = "{settings.marketplace.kind}"), up to {cap}. Add --live '
                "once to start it; later ticks remember that. If it has run before and its state is missing, --live "
                "first takes back what it has bought, and counts that against the budget."
            )
        facts = self.desk.job.describe()
        if settings.marketplace.real_money:
            where = {"Marketplace": self.marketplace.endpoint, "Account": self.marketplace.account}
            facts = {"Going live with a hard cap of": cap, **where, **facts}
            announce("\n".join(f"{name}: {value}" for name, value in facts.items()))
        books.move(("new",), "running")

    def tick(self) -> None:
        books = self.desk.books
        try:
            with _storage_errors(self.desk.folder):
                self._work()
        except Exception as error:
            with suppress(sqlite3.Error):  # the failure may be that nothing can be written
                self._report(error)
            raise
        if books.store.get("failures"):
            books.store.set(failures=0)
            books.alerts.clear("failed")
        deliver_alerts(self.desk)

    def _work(self) -> None:
        desk, books = self.desk, self.desk.books
        if books.store.get("file") != desk.settings.path.name:
            books.store.set(file=desk.settings.path.name)  # by which a renamed file finds its state again
        books.calls.write_off()
        if desk.settings.solo:
            self._work_alone()
            return
        if books.state == "finished":
            try:
                binding.amend(desk)
            except OrchestratorError:
                self._look_back()
                raise
        if books.state != "finished":
            (tick := Tick(desk, self.marketplace)).run()
            self.consulting = tick.consulting
            return
        self._look_back()
        desk.update_snapshot()

    def _work_alone(self) -> None:
        desk, books, reason = self.desk, self.desk.books, "Nobody is hired, so there is nothing to run."
        if desk.settings.models:
            from orchestrator.campaign.models.consulting import consult

            binding.amend(desk)
            if books.state == "stopping":
                books.store.set(ending="stopped")
            if books.store.get("ending") != "stopped":
                books.move(("finished",), "running")
            self.consulting = books.state == "running" and consult(desk)
            if self.consulting:
                return
            desk.update_snapshot()
            reason = "Nobody is hired, and no machine has more to do."
        books.move(("running", "stopping"), "finished", reason)

    def _look_back(self) -> None:
        desk, ledger, store = self.desk, self.desk.books.ledger, self.desk.books.store
        due = abs(time.time() - store.get("looked_back", 0)) > LOOK_BACK_SECONDS
        if ledger.totals().reserved or ledger.payments("owed") or store.get("payer_waits"):
            Tick(desk, self.marketplace).look_back()
        elif store.get("doubt") or (due and desk.settings.marketplace.on_payroll):
            store.set(looked_back=time.time())
            with suppress(OrchestratorError):  # its market may well have been shut down
                Tick(desk, self.marketplace).look_back()

    def _report(self, error: Exception) -> None:
        books, expected = self.desk.books, isinstance(error, OrchestratorError)
        log.error("The tick failed: %s", error, exc_info=not expected)
        books.store.add("failures")
        if not isinstance(error, TryAgain) or books.store.get("failures") >= FAILURES_BEFORE_ALERT:
            books.alerts.post("failed", str(error) if expected else f"Unexpected failure: {error!r}", "failed")
        deliver_alerts(self.desk)


@contextmanager
def _storage_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):  # our own mistakes
        raise
    except (sqlite3.DatabaseError, OSError) as error:
        raise OrchestratorError(
            f"Can't use the campaign's files in {folder}: {error}. If the disk is full, nothing is lost: make "
            "room, and try again."
        ) from error


@contextmanager
def _logging_to(folder: Path) -> Iterator[None]:
    logger = logging.getLogger("orchestrator.campaign")
    handler = RotatingFileHandler(folder / "campaign.log", "a", LOG_BYTES, 3, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S%z"))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
