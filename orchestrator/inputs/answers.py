"""Answers that were collected elsewhere: a table of task, worker and label, a wide sheet, or MTurk's batch results."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, cycle
from pathlib import Path
from typing import Literal

from orchestrator.errors import InputError
from orchestrator.inputs.cells import FLAGS
from orchestrator.inputs.labels import one_form, one_spelling, spelling
from orchestrator.inputs.tables import MissingColumn, Table, read_table

REMARKS = re.compile("comment|feedback|remark|explanation|submit", re.IGNORECASE)  # fields that are no vote
BATCH_IDS = (("HITId", "WorkerId"), ("HIT ID", "Worker ID"))
ANSWER_FIELD = re.compile(r"answer([. _]|\d*$)", re.IGNORECASE)
ROW_NAMES = re.compile(r"(.*[ _])?id|task|item|worker|coder|rater", re.IGNORECASE)
CORNER = "(first column)"
QUALTRICS = re.compile(  # the columns that it adds to a survey's own
    r"(start|end|recorded)date|status|ipaddress|progress|duration \(in seconds\)|finished|externalreference"
    r"|recipient(lastname|firstname|email)|location(lat|long)itude|distributionchannel|userlanguage",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class GivenAnswers:
    """Three aligned columns. A label may be blank."""

    tasks: list[str]
    workers: list[str]
    labels: list[str]
    rejected: int = 0  # assignments left out
    inputs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # what was shown, by column and task
    ignored: Sequence[str] = ()  # columns of a wide sheet that hold no answers


def read_answers(
    path: Path, encoding: str, task: str | None, worker: str | None, labels: Sequence[str]
) -> GivenAnswers:
    """Columns that are not named have their usual names. Each of several label columns is its own task."""
    usual = (task or "task", worker or "worker", *(labels or ["label"]))
    complaints = []
    for required in (usual, *BATCH_IDS):
        try:
            table = read_table(path, encoding=encoding, required=required)
        except MissingColumn as missing:
            complaints.append(missing)
            continue
        if required is not usual:
            return _batch_results(table, task or required[0], worker or required[1], labels)
        if table.has("AssignmentStatus") or any(all(map(table.has, ids)) for ids in BATCH_IDS):
            return _batch_results(table, usual[0], usual[1], usual[2:])
        return _stacked(table, usual[0], usual[1], {name: table.column(name) for name in usual[2:]})
    raise InputError(
        f"{complaints[0]} Name other columns with --task, --worker and --label. If each coder or item has a column,"
        " say --wide coders or --wide items."
    )


def read_wide(
    path: Path, encoding: str, wide: Literal["coders", "items"], names: str | None, labels: Sequence[str]
) -> GivenAnswers:
    """A sheet whose columns are coders, or items. `names` is the column that names its rows, if not the first."""
    table = read_table(path, encoding=encoding, required=[*filter(None, [names]), *labels], corner=CORNER)
    if wide == "items" and table.has("ResponseId"):
        table, names = _responses(table, [*labels, names]), names or "ResponseId"
    values = {
        name: set(map(spelling, set(cells))) - {""} for name, *cells in zip(table.columns, *table.rows, strict=True)
    }
    spread = Counter(cell for name in table.columns[1:] for cell in values[name])

    def is_free_text(name: str) -> bool:
        """Its cells are in no other column. Items may have choices of their own, so there they must not repeat."""
        unique = len(values[name]) == len(table) > 2 or bool(REMARKS.search(name) or "note" in name.casefold())
        stranger = wide == "coders" and values[name] and max(spread.values()) > 1
        return bool(unique or stranger) and all(spread[cell] == 1 for cell in values[name])

    first, *others = table.columns
    numbered = first == CORNER and others and ROW_NAMES.fullmatch(others[0])  # as R and pandas save a frame
    at = table.position(names) if names else int(bool(numbered))
    others = [name for name in table.columns if name not in (table.columns[at], CORNER)]
    chosen = labels or [name for name in others if not is_free_text(name)]
    try:
        rows, columns = table.ids(table.columns[at]) * len(chosen), [name for name in chosen for _ in table.rows]
    except InputError as error:
        option = "--task" if wide == "coders" else "--worker"
        raise InputError(f"{error} The first column names the rows, unless {option} names another.") from None
    cells = one_spelling([cell for name in chosen for cell in table.column(name)])
    tasks, workers = (rows, columns) if wide == "coders" else (columns, rows)
    return GivenAnswers(tasks, workers, cells, ignored=[] if labels else list(filter(is_free_text, others)))


def _responses(table: Table, named: Sequence[str | None]) -> Table:
    """A Qualtrics export without the owner's previews, or the columns about each visit."""
    marks = [table.position(name) for name in ("Status", "DistributionChannel") if table.has(name)]
    table = table.where([not any("preview" in row[mark].lower() for mark in marks) for row in table.rows])
    kept = [not QUALTRICS.fullmatch(name) or name in named for name in table.columns]
    rows = [list(compress(row, kept)) for row in table.rows]
    return replace(table, columns=list(compress(table.columns, kept)), rows=rows)


def _stacked(table: Table, task: str, worker: str, labels: Mapping[str, list[str]]) -> GivenAnswers:
    tasks = one_form(table.filled(task))
    if len(labels) > 1:
        tasks = [f"{name}:{label}" for label in labels for name in tasks]
    cells = [cell for column in labels.values() for cell in column]
    return GivenAnswers(tasks, one_form(table.filled(worker)) * len(labels), one_spelling(cells))


def _batch_results(table: Table, task: str, worker: str, labels: Sequence[str]) -> GivenAnswers:
    status = next(filter(table.has, ("AssignmentStatus", "Assignment Status", "Status")), None)
    kept = [cell.casefold() != "rejected" for cell in table.column(status)] if status else [True] * len(table)
    table = table.where(kept)
    fields = [column for name in labels for column in _named_fields(table, name)] or _answer_columns(table)
    answers = _stacked(table, task, worker, _radio_groups({name: table.column(name) for name in fields}))
    shown = [name for name in table.columns if name.casefold().startswith("input.")]
    inputs = {name: dict(zip(answers.tasks, cycle(table.column(name)))) for name in shown}
    return replace(answers, rejected=kept.count(False), inputs=inputs)


def _named_fields(table: Table, name: str) -> list[str]:
    """The column of that name, with or without `Answer.`, or else those of that group's options."""
    starts = f"answer.{name}.".casefold(), f"{name}.".casefold()
    options = [column for column in table.columns if column.casefold().startswith(starts)]
    return list(filter(table.has, (f"Answer.{name}", name)))[:1] or options or [name]


def _answer_columns(table: Table) -> list[str]:
    """The form's one field, or its several fields if they all offer the same choices."""
    fields = list(filter(ANSWER_FIELD.match, table.columns))
    choices = {name: set(map(str.casefold, table.column(name))) - {""} for name in fields}
    votes = [name for name in fields if choices[name] and not REMARKS.search(name)]
    widest = max((choices[name] for name in votes), key=len, default=None)
    if widest and all(choices[name] <= widest or choices[name] <= {"true", "false"} for name in votes):
        return votes
    raise InputError(
        f"{table.path}: say with --label which column holds the answer. Its Answer columns are:"
        f" {', '.join(fields) or 'none'}."
    )


def _radio_groups(fields: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Make one field of the true/false columns `Answer.GROUP.OPTION`, or `Answer.OPTION.on`, if nobody ticked two."""
    groups: dict[str, dict[str, str]] = {}
    for name, cells in fields.items():
        if name.count(".") > 1 and all(cell.casefold() in FLAGS for cell in set(cells) - {""}):
            *group, option = name.split(".", 2)
            if option in ("on", group[1]) and sum(other.startswith(name[: -len(option)]) for other in fields) == 1:
                option = group.pop()
            groups.setdefault(".".join(group), {})[name] = option
    joined = dict(fields)
    for title, options in groups.items():
        rows = zip(*(fields[name] for name in options), strict=True)
        ticked = [list(compress(options.values(), (FLAGS.get(cell.casefold()) for cell in row))) for row in rows]
        if len(options) > 1 and all(len(each) < 2 for each in ticked) and 2 * ticked.count([]) < len(ticked):
            joined = {name: cells for name, cells in joined.items() if name not in options}
            joined[title] = ["".join(each) for each in ticked]
    return joined
