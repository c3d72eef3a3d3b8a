"""Keeps `status` abreast of the owner's labels, of a dry run, and of what the report and the exports have shown."""

import sqlite3
from contextlib import suppress
from dataclasses import asdict

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import binding
from orchestrator.errors import OrchestratorError
from orchestrator.jobs.base import Outcome
from orchestrator.questions import AnswerLog, Json, Summary
from orchestrator.reports.status import Checking
from orchestrator.review import records


def appraise(desk: Desk) -> None:
    """It loads the job only if something has changed. If a file can't be read, the last figures stay."""
    with suppress(OrchestratorError):
        _note_review(desk)


def _note_review(desk: Desk) -> None:
    books, store, settings = desk.books, desk.books.store, desk.settings
    owner, seen = records.revision(desk.review_folder), store.get("appraised", {})
    inputs = [owner, *(path.stat().st_mtime_ns for path in settings.files if settings.solo and path.exists())]
    new_round = seen.get("snapshot") != _latest(desk)  # whose own snapshot has no checked estimates
    unpaid_labels = owner or (settings.solo and settings.machines)
    stale = owner != store.get("snapshot_of_owner", 0) or bool(
        unpaid_labels and (new_round or seen.get("inputs") != inputs)
    )
    stale |= bool(settings.simulated and books.round and books.snapshot_is_stale)
    scored = settings.simulated and settings.simulation.truth and books.round
    if not (stale or (scored and new_round)):
        return
    binding.check_terms(desk)
    revision, log = books.revision, desk.log()
    outcome = desk.job.outcome(log)
    notes = {"checking": asdict(checking(desk, log, outcome)), "truth": true_scores(desk, log, outcome)}
    with store.transaction():
        if stale:
            books.take_snapshot(outcome.summary)
            store.set(snapshot_of=revision)  # a tick may have brought answers meanwhile
        store.set(appraised={"inputs": inputs, "snapshot": _latest(desk), **notes})


def keep_summary(desk: Desk, summary: Summary, revision: int) -> None:
    """Let `status` show a result that has been worked out anyway, unless a tick has brought answers since."""
    books = desk.books
    if [summary] != [each.summary for each in books.snapshots(last=1)] and books.state != "new":
        with suppress(sqlite3.OperationalError), books.store.transaction():  # an archived campaign may be read-only
            if books.revision == revision:
                books.take_snapshot(summary)


def checking(desk: Desk, log: AnswerLog, outcome: Outcome) -> Checking:
    from orchestrator.review.progress import advice, checked

    done = checked(log)
    set_aside = desk.records.set_aside(log) if records.revision(desk.review_folder) else 0
    return Checking(len(log.final), done, len(log.sample) - done, set_aside, advice(desk.job, log, outcome))


def true_scores(desk: Desk, log: AnswerLog, outcome: Outcome) -> dict[str, float]:
    if not (desk.settings.simulated and (truth := desk.settings.simulation.truth)):
        return {}
    from orchestrator.simulation import scores

    return scores.true_scores(desk.job, desk.crowd, log, outcome, truth)


def _latest(desk: Desk) -> Json:
    return desk.books.store.one("SELECT max(id) FROM snapshots")
