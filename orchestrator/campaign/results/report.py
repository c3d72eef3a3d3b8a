"""Gathers the report's figures from a campaign's books and its job's outcome."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from heapq import nlargest
from importlib.metadata import version
from typing import Any

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.campaign.desk import Desk
from orchestrator.campaign.results.appraisal import checking, keep_summary, true_scores
from orchestrator.campaign.results.status import read_status
from orchestrator.campaign.workers.roster import Worker, list_workers
from orchestrator.columns import AnswerColumns
from orchestrator.inputs.personal import is_personal
from orchestrator.jobs.base import Outcome
from orchestrator.money import SYMBOLS, to_cents
from orchestrator.questions import AnswerLog, Estimate, by_variable
from orchestrator.reports.classes import Classes
from orchestrator.reports.machines import MachineRow, compare
from orchestrator.reports.page_data import RULES_SHOWN, Branch, Report, RuleRow, StudyDesign, Work, WorkerRow
from orchestrator.sheets import Sheet

RULE_STATUSES = ("accepted", "refuted", "rejected")
EXAMPLES = 2  # of each rule
SAMPLE = 10  # entities

Row = dict[str, Any]


def gather_report(desk: Desk, *, worker_ids: bool = False) -> Report:
    """Without `worker_ids`, workers are numbered by how much they answered."""
    with desk.books.store.transaction("DEFERRED"):
        report, revision = _report(desk, worker_ids), desk.books.revision
    keep_summary(desk, report.status.summary, revision)
    return report


def _report(desk: Desk, worker_ids: bool) -> Report:
    log, stored = desk.log(), read_status(desk)
    outcome = desk.job.outcome(log)
    status = replace(
        stored,
        summary=outcome.summary,
        result_answers=stored.answers,
        review=checking(desk, log, outcome),
        truth=true_scores(desk, log, outcome),
    )
    history = {
        shot.spent / 100: shot.summary if shot.answers or status.machines else replace(shot.summary, estimates={})
        for shot in desk.books.snapshots()
    }
    history[float(status.spent)] = outcome.summary
    sheets = outcome.sheets
    decisions = _rows(sheets.get("matches.csv") or sheets.get("labels.csv"))
    entities = list(_rows(sheets.get("entities.csv")))
    return Report(
        status,
        _design(desk),
        _work(desk, desk.books.answers.log()),
        history=sorted(history.items()),
        sources=dict(Counter(row["source"] for row in decisions).most_common()),
        rules=_rules(outcome),
        branches=_branches(sheets.get("remaining.csv")) if status.informed else [],
        sample=_sample(entities),
        known=max(len(entities) - outcome.summary.found, 0),
        workers=worker_rows(list_workers(desk, outcome), worker_ids),
        machines=list(_machines(desk, log)),
        comparisons=compare(desk.job, log, outcome),
        variables=[
            Classes.of(name, each.classes, each.sheets)
            for name, each in (outcome.variables or {"": outcome}).items()
            if "shares.csv" in each.sheets and status.informed
        ],
    )


def _rows(sheet: Sheet | None) -> Iterator[Row]:
    return sheet.records() if sheet else iter(())


def _sample(entities: Sequence[Row]) -> list[Row]:
    """The most mentioned. A report is passed around, so it leaves personal columns out."""
    top = nlargest(SAMPLE, entities, key=lambda entity: entity["mentions"])
    cells = {name: [str(entity[name] or "") for entity in entities] for name in (top[0] if top else ())}
    shown = [name for name in cells if not is_personal(name, cells[name])]
    return [{name: entity[name] for name in shown} for entity in top]


def _machines(desk: Desk, log: AnswerLog) -> Iterator[MachineRow]:
    costs, currency = desk.books.calls.costs(), desk.settings.currency
    for each in desk.settings.machines:
        opinions = log.machines.get(each.name, {})
        row = MachineRow(each.name, each.model, len(opinions))
        if each.answers:
            yield replace(row, file=each.answers.name)
            continue
        sent = desk.books.store.get(f"prompts {each.name}", {})  # the instructions may have been amended since
        yield replace(
            row,
            cost=f"{SYMBOLS[currency]}{costs.get(each.name, 0):,.4f}",
            prompt="\n\n".join(f"{system}\n\n{user}" for system, user in sent.items()),
            simulated=not desk.settings.marketplace.real_workers,
        )


def _design(desk: Desk) -> StudyDesign:
    settings = desk.settings
    return StudyDesign(
        version=version("crowd-orchestrator"),
        strategy=settings.job.strategy,
        votes="majority" if settings.job.strategy == "paper" else settings.votes.method,
        seed=settings.seed,
        hourly=None if settings.job.sets_own_prices else settings.money(to_cents(settings.pay.hourly)),
        instructions=settings.instructions.strip(),
        replayed=settings.replay is not None,
        imagined=settings.simulated and settings.simulation.truth is None,
        data=desk.job.describe(),
    )


def _work(desk: Desk, log: AnswerLog) -> Work:
    store, money = desk.books.store, desk.settings.money
    paid = "FROM payments WHERE state = 'paid'"
    amounts = dict(store.run(f"SELECT kind, sum(amount) {paid} GROUP BY kind"))
    times = store.run("SELECT min(created_at), max(created_at) FROM hits WHERE submitted").fetchone()
    first, last = (datetime.fromtimestamp(time or 0, UTC).date() for time in times)
    checks = AnswerColumns.of(log.answers).checks()
    tested = [
        by_variable(answer.value)[name] == right
        for answer in (checks.take(checks.question.array(desk.gold.__contains__, bool)) if desk.gold else ())
        for name, right in by_variable(desk.gold[answer.question]).items()
    ]
    return Work(
        answers=desk.books.answers.by_kind(),
        seconds=store.one("SELECT total(seconds) FROM assignments WHERE NOT rejected"),
        rewards=money(amounts.get("reward", 0)),
        bonuses=money(amounts.get("bonus", 0)),
        fees=money(store.one(f"SELECT coalesce(sum(fee), 0) {paid}")),
        dates=(first, last) if times[0] and not desk.settings.simulated else None,
        gold=(sum(tested), len(tested)),
        agreement=_agreement(checks),
        left_out=store.one("SELECT count(*) FROM workers WHERE standing = 'left out'"),
        amendments=store.one("SELECT count(*) FROM amendments"),
    )


def _agreement(checks: AnswerColumns) -> tuple[int, int]:
    """The pairs of answers to one tuple check that agree, and all such pairs."""
    pairs = agreeing = 0
    for name in by_variable(checks.value.values[0]) if checks else ():
        said, question = checks.of_variable(name).value, checks.question.codes
        pairs += _pairs(question)
        agreeing += _pairs(question * len(said.values) + said.codes)
    return agreeing, pairs


def _pairs(codes: Ints) -> int:
    counts = np.unique(codes, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _rules(outcome: Outcome) -> Mapping[str, list[RuleRow]]:
    rules: defaultdict[str, list[RuleRow]] = defaultdict(list)
    judged = (row for row in _rows(outcome.sheets.get("rules.csv")) if row["status"] in RULE_STATUSES)
    for row in sorted(judged, key=lambda row: (RULE_STATUSES.index(row["status"]), -row["coverage"])):
        shown = len(rules[row["status"]]) < RULES_SHOWN
        examples = outcome.rule_examples.get(row["rule"], ())[:EXAMPLES] if shown else ()
        label = row["label"] if isinstance(row["label"], str) else ("no", "yes")[row["label"]]
        label = f"{row['variable']}: {label}" if "variable" in row else label
        rules[row["status"]].append(RuleRow(row["rule"], label, row["coverage"], row["precision"], examples))
    return rules


def _branches(sheet: Sheet | None) -> list[Branch]:
    return [
        Branch(row["column"], row["value"], row["found"], Estimate(row["remaining"], row["low"], row["high"]))
        for row in _rows(sheet)
        if row["column"]
    ]


def worker_rows(workers: Sequence[Worker], worker_ids: bool) -> list[WorkerRow]:
    """The reason for a flag may name another worker, so pseudonyms go into those too."""
    aliases = {} if worker_ids else {each.worker: f"Worker {at}" for at, each in enumerate(workers, 1)}

    def pseudonymised(text: str) -> str:
        return " ".join(aliases.get(word, word) for word in text.split(" "))

    return [
        WorkerRow(
            aliases.get(each.worker, each.worker),
            each.answers,
            each.accuracy,
            each.paid,
            each.hourly,
            notes=[*{each.standing} - {"active"}, *map(pseudonymised, each.flags.values())],
        )
        for each in workers
    ]
