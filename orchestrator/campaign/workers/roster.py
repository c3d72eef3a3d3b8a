"""Who has worked, how well and for what pay, and who may go on. None of this ever withholds pay."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING, Literal

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.errors import OrchestratorError
from orchestrator.jobs.base import Outcome
from orchestrator.money import Money
from orchestrator.questions import by_variable

if TYPE_CHECKING:
    from orchestrator.votes.quality import WorkerQuality

Standing = Literal["trusted", "blocked", "left out"]

FIRST_REVIEW = 100  # answers
REVIEW_GROWTH = 1.25  # reviewing whenever the log has grown by this much keeps the total cost linear


@dataclass(frozen=True)
class Worker:
    worker: str
    answers: int
    accuracy: float | None
    seconds_per_answer: float | None
    paid: Money
    hourly: Money | None
    flags: Mapping[str, str]  # each with its reason
    standing: str  # active, barred, or the owner's word


def list_workers(desk: Desk, outcome: Outcome | None = None) -> list[Worker]:
    """Pass the job's `outcome` if it is at hand."""
    store, money = desk.books.store, desk.settings.money
    qualities = _assess(desk, outcome)
    paid = dict(store.run("SELECT worker, sum(amount) FROM payments WHERE state = 'paid' GROUP BY worker"))
    worked = dict(store.run("SELECT worker, sum(seconds) FROM assignments WHERE NOT rejected GROUP BY worker"))
    inventions = {name: {"inventing": reason} for name, reason in store.get("fabricators", {}).items()}
    workers = []
    for name, answers, standing, barred in store.run(
        "SELECT worker, answers, standing, barred FROM workers ORDER BY answers DESC, worker"
    ):
        quality, cents, seconds = qualities.get(name), paid.get(name, 0), worked.get(name)
        workers.append(
            Worker(
                name,
                answers,
                accuracy=quality.accuracy if quality else None,
                seconds_per_answer=quality.seconds if quality else None,
                paid=money(cents),
                hourly=money(round(cents * 3600 / seconds)) if seconds else None,
                flags={**(quality.flags if quality else {}), **inventions.get(name, {})},
                standing=standing or ("barred" if barred else "active"),
            )
        )
    return workers


def set_standing(desk: Desk, workers: Sequence[str], standing: Standing) -> None:
    store = desk.books.store
    with store.transaction():
        for worker in workers:
            if not store.run("UPDATE workers SET standing = ? WHERE worker = ?", standing, worker).rowcount:
                raise OrchestratorError(f"No worker {worker!r} has taken part. `orchestrator workers` lists them.")
        store.add("revision")


def review(desk: Desk) -> None:
    """Flag the workers whose answers are poor. One who was flagged by bad luck is let back in."""
    store = desk.books.store
    answers = store.get("answers", 0)
    if not desk.settings.bars_flagged or answers < max(FIRST_REVIEW, store.get("reviewed", 0) * REVIEW_GROWTH):
        return
    flagged = [(bool(quality.flags), name) for name, quality in _assess(desk).items()]
    with store.transaction():
        store.run_many("UPDATE workers SET flagged = ? WHERE worker = ?", flagged)
        store.set(reviewed=answers)


def enforce(desk: Desk, marketplace: Marketplace) -> None:
    """Tell the marketplace who is barred. Our own holds each worker's share itself, HIT by HIT."""
    settings, store = desk.settings, desk.books.store
    capped_here = settings.worker_share < 1 and not marketplace.gateway.ours
    limit = ceil(settings.worker_share * store.get("ordered", 0)) if capped_here else None
    changes = store.run(
        "SELECT worker, NOT barred FROM workers WHERE barred != coalesce(answers > ? OR CASE standing "
        "WHEN 'trusted' THEN 0 WHEN 'blocked' THEN 1 WHEN 'left out' THEN 1 "
        "ELSE flagged AND ? OR worker IN (SELECT key FROM json_each(?)) END, 0)",
        limit,
        settings.bars_flagged,
        json.dumps({} if settings.workers.bar_flagged is False else store.get("fabricators", {})),
    ).fetchall()
    for worker, barred in changes:
        marketplace.funding.bar(worker, bool(barred))
        store.run("UPDATE workers SET barred = ? WHERE worker = ?", barred, worker)


def _assess(desk: Desk, outcome: Outcome | None = None) -> dict[str, WorkerQuality]:
    from orchestrator.columns import AnswerColumns
    from orchestrator.votes.quality import assess, over_variables

    everyone = desk.books.answers.log(everyone=True)
    if not everyone.answers:
        return {}
    outcome = outcome or desk.job.outcome(desk.log())
    found = {}
    for name, each in (outcome.variables or {"": outcome}).items():
        gold = {question.key: by_variable(label)[name] for question, label in desk.gold.items()}
        answers = AnswerColumns.of(everyone.answers).of_variable(name) if name else everyone.answers
        found[name] = assess(replace(everyone, answers=answers), gold, each.posteriors, each.classes)
    return {
        each[0].worker: over_variables(dict(zip(found, each, strict=True)))
        for each in zip(*found.values(), strict=True)
    }
