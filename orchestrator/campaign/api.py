"""A campaign, from Python. Each command of the CLI is one method here."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from threading import Event
from typing import TYPE_CHECKING, Any

from orchestrator.backups import back_up
from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loading import load_settings
from orchestrator.campaign.loop import binding
from orchestrator.campaign.loop.driver import drive, lock, open_desk
from orchestrator.campaign.loop.identity import earlier_hits
from orchestrator.campaign.marketplaces.base import connect
from orchestrator.campaign.marketplaces.registry import REHEARSAL, TEST_STUDY
from orchestrator.campaign.payments.audit import audit
from orchestrator.campaign.preparation.opening import blank_desk
from orchestrator.campaign.results.appraisal import appraise
from orchestrator.campaign.results.exports import export, predict, with_books
from orchestrator.campaign.results.rehearsal import Rehearsed
from orchestrator.campaign.results.status import read_status
from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.books import Snapshot
from orchestrator.campaign.workers.roster import Standing, Worker, list_workers, set_standing
from orchestrator.errors import Busy, OrchestratorError, TryAgain
from orchestrator.inputs.frames import Data, as_file, library_of
from orchestrator.jobs.base import Outcome
from orchestrator.questions import AnswerLog
from orchestrator.reports.exports import as_csv
from orchestrator.reports.status import Status
from orchestrator.reports.writer import NotOurs, Writer
from orchestrator.review.records import FOLDER as REVIEW
from orchestrator.wording import counted

if TYPE_CHECKING:
    from orchestrator.campaign.preparation.check import Findings
    from orchestrator.reports.forecast import Forecast
    from orchestrator.review.session import ReviewSession

LOCK_WAIT = 120  # seconds that a command typed by a person waits for a tick to end

Say = Callable[[str], None]


def _silent(_: object) -> None:
    pass


class Campaign:
    """A campaign file and its state. The file is read afresh for every call, so amendments take effect."""

    def __init__(self, path: str | PathLike[str], state: str | PathLike[str] | None = None) -> None:
        self.path = Path(path).resolve()
        self._state = Path(state).resolve() if state else None
        self.settings: Settings = load_settings(self.path)

    @property
    def folder(self) -> Path:
        """Each kind of marketplace has its own, so a dry run never stands in the way of the live one."""
        return (self._state or self.settings.usual_state) / self.settings.marketplace.kind

    @contextmanager
    def desk(self) -> Iterator[Desk]:
        """The campaign's job and records, for looking at. It refuses a change that a tick would refuse."""
        with open_desk(self._reload(), self.folder) as desk:
            binding.check_terms(desk)
            yield desk

    def _reload(self) -> Settings:
        self.settings = load_settings(self.path)
        return self.settings

    def _writer(self, *, any_marketplace: bool = False) -> Writer:
        """Every command writes through this. Its record lies beside the state, and so outlasts `restart`."""
        kind = "campaign" if any_marketplace else self.settings.marketplace.kind
        who = "this campaign" if any_marketplace else f'this campaign (kind = "{kind}")'
        return Writer(self.folder.with_name(f"{kind}.written"), who, self.settings.files)

    def _write_page(self, path: Path, page: bytes, *, any_marketplace: bool = False) -> Path:
        from orchestrator.reports.page import is_earlier_page

        writer = self._writer(any_marketplace=any_marketplace)
        return writer.write({path: page}, earlier=lambda _: is_earlier_page(path.read_bytes(), page))[0]

    # Before paying

    def check(self) -> Findings:
        """Everything that can be found wrong without spending, and the facts to read before going live."""
        from orchestrator.campaign.preparation.check import Preflight

        with blank_desk(self._reload(), self.folder) as desk:
            return Preflight(desk).run()

    def preview(self, out: str | PathLike[str] | None = None) -> list[Path]:
        """Write the first HITs of each kind into a folder, as pages to open."""
        from orchestrator.campaign.preparation.preview import preview

        with blank_desk(self._reload(), self.folder) as desk:
            pages = preview(desk, Path(out) if out else self.folder.parent / "preview")
        return self._writer(any_marketplace=True).write(pages, earlier=lambda _: not out)

    def plan(self, out: str | PathLike[str] | None = None) -> Forecast:
        """Forecast result, rounds and worker hours against budget. `out` names a page to write it to."""
        from orchestrator.campaign.preparation.plan import Forecaster
        from orchestrator.reports.page import forecast_page

        if self._reload().solo:
            raise OrchestratorError('With kind = "solo" nothing is bought, so there is nothing to plan.')
        with blank_desk(self.settings, self.folder) as desk:
            forecast = Forecaster(desk).forecast()
        if out:
            self._write_page(Path(out), forecast_page(forecast), any_marketplace=True)
        return forecast

    def rehearse(self, *, drop_out: float = 0.1, progress: Callable[[Status], None] = _silent) -> Rehearsed:
        """Run it as a Prolific campaign, on a stand-in and in a state folder of its own. Nothing leaves this machine.

        `drop_out` is the share of participants who leave their HIT undone.
        """
        rehearse: Callable[[Campaign, float, Callable[[Status], None]], Rehearsed] = resolve_name(REHEARSAL)
        self._reload()
        return rehearse(self, drop_out, progress)

    def test_study(self, email: str, *, say: Say = _silent) -> None:
        """Show one real HIT to a test participant through the live Prolific, for free, and wait until it is done."""
        with blank_desk(self._reload(), self.folder) as desk:
            resolve_name(TEST_STUDY)(desk, email, say)

    # Driving

    def tick(self, *, live: bool = False, say: Say = _silent) -> Status:
        """Collect, pay, and publish the next round if it is time. Raises Busy if another tick is running.

        `say` is given whatever someone should look at.
        """
        return self._ticks(live, say, _silent, again=lambda consulting: consulting)

    def run(self, *, live: bool = False, say: Say = _silent, progress: Callable[[Status], None] = _silent) -> Status:
        """Tick until the campaign has finished, or has paused with nothing open. Passing faults are waited out."""
        from orchestrator.campaign.loop.scheduler import repeat

        pause = self.settings.marketplace.poll_seconds

        def step(interrupted: Event) -> bool:
            try:
                return _at_rest(
                    self._ticks(live, say, progress, lambda busy: (busy or not pause) and not interrupted.is_set())
                )
            except Busy:
                return False
            except TryAgain as error:
                if not self.status().rounds:  # it has never worked, so the fault may well not pass
                    raise
                say(str(error))
                return False

        repeat(step, pause or 1)
        return self.status()

    def _ticks(self, live: bool, say: Say, progress: Callable[[Status], None], again: Callable[[bool], bool]) -> Status:
        with drive(self._reload(), self.folder) as driver:
            driver.start(live, say)
            alerts = driver.desk.books.alerts
            while True:
                driver.tick()
                status = read_status(driver.desk)
                if status.changes[(said := driver.desk.books.store.get("changes_said", 0)) :]:
                    say("\n".join(status.changes[said:]))
                    driver.desk.books.store.set(changes_said=len(status.changes))
                progress(status)
                for alert in alerts.active(unless="printed"):
                    if alert.event != "finished" or progress is _silent:  # else the caller shows the status
                        say(alert.message)
                    alerts.mark(alert, "printed")
                if driver.consulting and progress is not _silent:
                    say(f"Machines: {driver.desk.books.calls.progress()}, {status.money(status.spent)} spent.")
                if _at_rest(status) or not again(driver.consulting):
                    break
            if self.settings.marketplace.real_workers:
                return status
            appraise(driver.desk)  # while the job is loaded
            return read_status(driver.desk)

    def amend(self, earlier_answers: binding.EarlierAnswers | None = None) -> Status:
        """Accept a change that a tick would not take up by itself. It buys nothing.

        If the question or its classes have changed, `earlier_answers` must be "keep" or "discard".
        """
        if earlier_answers not in (None, "keep", "discard"):
            raise OrchestratorError(f'earlier_answers is {earlier_answers!r}. Give "keep" or "discard".')
        with drive(self._reload(), self.folder, LOCK_WAIT) as driver:
            binding.amend(driver.desk, earlier_answers, decided=True)
            books = driver.desk.books
            books.store.set(changes_said=len(books.store.get("changes", [])))
            driver.desk.update_snapshot()
        return self.status()

    def pause(self) -> Status:
        """Publish nothing more. Open HITs stay open, and ticks still collect and pay."""
        with open_desk(self._reload(), self.folder) as desk:
            if not desk.books.move(("running", "paused"), "paused", "Paused by its owner."):
                raise OrchestratorError(f"Only a running campaign can be paused, and this one is {desk.books.state}.")
        return self.status()

    def resume(self) -> Status:
        """Undo a pause or a stop, from the next tick on."""
        with open_desk(self._reload(), self.folder) as desk:
            books = desk.books
            if books.store.get("ending") == "stopped" or books.alerts.message("short-handed"):
                books.reopen()
            if not books.move(("running", "paused", "stopping"), "running"):
                advice = "Start it with `run` or `tick`" if books.state == "new" else "Raise its caps to go on"
                raise OrchestratorError(f"This campaign is {books.state}, so there is nothing to resume. {advice}.")
        return self.status()

    def stop(self) -> Status:
        """Withdraw the open HITs and pay everyone. The state stays `stopping` while a worker holds a HIT."""
        if forgotten := self._forgotten_hits():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_desk(self._reload(), self.folder, create=bool(forgotten)) as desk:
            desk.books.move(("running", "paused", "new") if forgotten else ("running", "paused"), "stopping")
            stopping = desk.books.state == "stopping"
        if stopping:
            with drive(self.settings, self.folder, LOCK_WAIT) as driver:
                driver.tick()
        return self.status()

    def _forgotten_hits(self) -> int:
        """How many HITs a campaign that seems new has bought. Before `--live`, only the owner's `url` is asked."""
        if self.status().state != "new" or not getattr(self.settings.marketplace, "url", None):
            return 0
        with blank_desk(self.settings, self.folder) as desk, connect(desk) as marketplace:
            return len(earlier_hits(desk, marketplace.gateway))

    def backup(self, out: str | PathLike[str]) -> None:
        """Copy the state, at any moment, into a new folder that can take the place of NAME.campaign."""
        if self.status().state == "new" and not self.folder.with_name(REVIEW).exists():
            raise OrchestratorError("This campaign has not started, so it has no state to back up.")
        with lock(self.folder, LOCK_WAIT):
            back_up(self.folder.parent, Path(out))

    def restart(self) -> None:
        """Throw a dry run away, but not the owner's labels. A campaign that people have worked on can't be."""
        if not self._reload().simulated:
            raise OrchestratorError("Only a dry run can be restarted. Give a new campaign another `name` or --state.")
        with lock(self.folder, LOCK_WAIT):
            shutil.rmtree(self.folder)

    @contextmanager
    def review(self) -> Iterator[ReviewSession]:
        """The owner's own labels, at any time. Ticks go on meanwhile."""
        from orchestrator.review.session import ReviewSession

        self._reload()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_desk(settings := self.settings, self.folder, create=True) as desk:
            binding.check_terms(desk)
            yield ReviewSession(
                desk.records, desk.crowd_answers, self._writer(any_marketplace=True), settings.job.encoding
            )

    # Looking

    def status(self) -> Status:
        with open_desk(self._reload(), self.folder) as desk:
            appraise(desk)
            status = read_status(desk)
            with suppress(OrchestratorError):  # the next tick says what is wrong with a file
                if (line := binding.pending(desk)) and not any(line in each for each in status.attention):
                    return replace(status, attention=[*status.attention, line])
            return status

    def log(self) -> AnswerLog:
        """The answers that the result rests on."""
        with self.desk() as desk:
            log = desk.log()
            return replace(log, answers=tuple(log.answers))

    def outcome(self) -> Outcome:
        """The result as of now, with its sheets."""
        with self.desk() as desk:
            return desk.job.outcome(desk.log())

    def history(self) -> list[Snapshot]:
        """The result, the answers and the spend before each round, and at the end."""
        with open_desk(self._reload(), self.folder) as desk:
            return desk.books.snapshots()

    def export(self, out: str | PathLike[str]) -> list[Path]:
        """Write the result, the answers and the ledger into a folder, all as of one instant.

        If the inputs have changed or can't be read, it writes all but the result, and then raises.
        """
        with open_desk(self._reload(), self.folder) as desk:
            return export(desk, self._writer(), Path(out))

    def frames(self, library: str = "pandas") -> dict[str, Any]:
        """What `export` writes, as DataFrames of "pandas" or "polars", by names such as "linked"."""
        with self.desk() as desk, desk.books.store.transaction("DEFERRED"):
            sheets = with_books(desk, desk.job.outcome(desk.log()).sheets)
            return {name.removesuffix(".csv"): sheet.frame(library) for name, sheet in sheets.items()}

    def predict(
        self, items: Data, out: str | PathLike[str] | None = None, *, embeddings: str | PathLike[str] | None = None
    ) -> Any:
        """Label new rows with the campaign's model, for nothing. `embeddings` has their vectors, if it needs those.

        It gives the path `out`, or with none a frame: of the same library as `items`, or of pandas for a file.
        """
        with self.desk() as desk, as_file(items, getattr(self.settings.job, "id", None), self.path.parent) as path:
            sheet = predict(desk, path, Path(embeddings) if embeddings else None)
        if out:
            return self._writer().write({Path(out): as_csv(sheet)})[0]
        return sheet.frame("pandas" if isinstance(items, str | PathLike) else library_of(items))

    def report(self, out: str | PathLike[str] | None = None, *, worker_ids: bool = False) -> Path:
        """Write one offline page. Workers are pseudonymous in it, unless `worker_ids`."""
        from orchestrator.campaign.results.report import gather_report
        from orchestrator.reports.page import report_page

        with self.desk() as desk:
            page = report_page(gather_report(desk, worker_ids=worker_ids))
        if out:
            return self._write_page(Path(out), page)
        name, kind = self.settings.name, self.settings.marketplace.kind
        with suppress(NotOurs):  # such as the dry run's, once the campaign is live
            return self._write_page(self.path.with_name(f"{name}-report.html"), page)
        return self._write_page(self.path.with_name(f"{name}-{kind}-report.html"), page)

    def audit(self) -> list[str]:
        """Every difference between the ledger and the marketplace."""
        if forgotten := self._forgotten_hits():
            hits = counted(forgotten, "HIT")
            return [f"The state is missing, and the marketplace has {hits}. `tick --live` recovers it."]
        if self.status().state == "new" or self.settings.solo:
            return []
        with drive(self.settings, self.folder, LOCK_WAIT) as driver:
            if differences := audit(driver.desk, driver.marketplace):
                driver.desk.books.store.set(doubt=True)  # for the next tick to look into
            return differences

    def workers(self) -> list[Worker]:
        with self.desk() as desk:
            return list_workers(desk)

    def set_standing(self, workers: Sequence[str], standing: Standing) -> None:
        """Block workers, leave them out of every result as well, or trust them whatever their flags say.

        Results change at once, and access at the next tick. Their pay never does.
        """
        with self.desk() as desk:
            set_standing(desk, workers, standing)
            desk.update_snapshot()


def init(
    *files: Data,
    out: str | PathLike[str] = "campaign.toml",
    budget: str = "20.00",
    job: str | None = None,
    question: str | None = None,
    entity: str | None = None,
    classes: str | Sequence[str] = (),
    encoding: str = "utf-8",
    force: bool = False,
    solo: bool = False,
    say: Say = _silent,
) -> Campaign:
    """Write a commented campaign for these files or frames. `say` is told what was made of them."""
    from orchestrator.campaign.preparation.starter import Starter

    if Path(out).exists() and not force:
        raise OrchestratorError(f"{out} exists already. Give another name to --out, or add --force.")
    labels = next(csv.reader([classes], skipinitialspace=True)) if isinstance(classes, str) else classes
    Starter(Path(out), encoding, say, solo, labels).write(files, str(budget), job, question, entity)
    return Campaign(out)


def _at_rest(status: Status) -> bool:
    return status.state == "finished" or (status.state == "paused" and not status.open_hits)
