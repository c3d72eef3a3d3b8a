"""Reads a campaign's status from its database alone, so it is quick at any size."""

import json
from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from statistics import median

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.payments.fair_pay import FEWEST, paces, top_up
from orchestrator.campaign.storage.ledger import Totals
from orchestrator.money import Cents, to_cents, to_decimal
from orchestrator.questions import Summary
from orchestrator.reports.status import SAMPLE_SIZE, Checking, Status
from orchestrator.wording import counted

WAGE_SAMPLE = 5000  # assignments
LABEL_SECONDS = 9  # that the owner needs, where no question has been timed yet


def read_status(desk: Desk) -> Status:
    settings, books, store = desk.settings, desk.books, desk.books.store
    with store.transaction("DEFERRED"):
        totals = books.ledger.totals() if store.get("terms") else Totals(to_cents(settings.budget), 0, 0)
        tariff = replace(settings.tariff(), pace=paces(books, FEWEST))
        latest, wage = books.snapshots(last=1), _hourly_wage(desk)
        appraised = store.get("appraised", {})
        review = Checking(**appraised.get("checking", {}))
        seconds = store.one("SELECT avg(seconds) FROM (SELECT seconds FROM questions WHERE kind = 'tuple' LIMIT 100)")
        return Status(
            name=settings.name,
            job=settings.job_kind,
            marketplace=settings.marketplace.kind,
            endpoint=store.get("endpoint"),
            account=store.get("account"),
            state=books.state,
            ending=store.get("ending"),
            reason=store.get("reason"),
            currency=settings.currency,
            budget=to_decimal(totals.budget),
            spent=to_decimal(totals.spent),
            reserved=to_decimal(totals.reserved),
            left=to_decimal(totals.left),
            owed=to_decimal(books.ledger.amount("owed")),
            top_ups_expected=to_decimal(
                sum(top_up(h, tariff) * h.submitted for h in books.hits.in_state("open", "closed"))
            ),
            hourly_wage=None if wage is None else to_decimal(wage),
            answers=store.get("answers", 0),
            rounds=books.round,
            workers=store.one("SELECT count(*) FROM workers"),
            hits=store.one("SELECT count(*) FROM hits WHERE submitted"),
            machines=len(settings.machines),
            open_hits=store.one("SELECT count(*) FROM hits WHERE state = 'open'"),
            summary=latest[0].summary if latest else Summary("Nothing yet", 0),
            result_answers=latest[0].answers if latest else 0,
            attention=list(_attention(desk, review)),
            folder=str(desk.folder),
            review=review,
            review_command=desk.command("review"),
            review_minutes=ceil(SAMPLE_SIZE * (seconds or LABEL_SECONDS) / 60),
            truth=appraised.get("truth", {}),
            changes=store.get("changes", []),
        )


def _hourly_wage(desk: Desk) -> Cents | None:
    """The median over the paid assignments. Of very many, it takes an evenly spaced sample."""
    store = desk.books.store
    newest = store.one("SELECT coalesce(max(id), 0) FROM assignments")
    wages = store.column(
        "SELECT (SELECT sum(amount) FROM payments INDEXED BY payments_by_assignment "
        "WHERE assignment_id = assignments.assignment_id AND state = 'paid') * 3600 / seconds "
        "FROM assignments WHERE id IN (SELECT value FROM json_each(?))",
        json.dumps(list(range(1, newest + 1, newest // WAGE_SAMPLE + 1))),
    )
    known = [wage for wage in wages if wage is not None]
    return round(median(known)) if known else None


def _attention(desk: Desk, review: Checking) -> Iterator[str]:
    books, settings = desk.books, desk.settings
    alerts = {alert.name: alert.message for alert in books.alerts.active() if alert.event != "finished"}
    yield from alerts.values()
    untouched = not books.store.get("answers") and books.hits.in_state("open")
    if untouched and "untaken" not in alerts and not settings.simulated:
        yield f"Nobody has taken a HIT yet. If that lasts: {settings.marketplace.why_untaken}"
    if review.set_aside:
        yield (
            f"{counted(review.set_aside, 'of your labels is', 'of your labels are')} not used, because the row or "
            "the question has changed since. Nothing is deleted, and a label counts again if you put that back."
        )
    if books.state == "stopping":
        yield "It ends once the workers who hold HITs have submitted or run out of time, and are paid. Keep ticking."
