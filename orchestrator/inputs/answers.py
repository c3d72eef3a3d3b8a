"""Answers that were collected elsewhere: a table of task, worker and label, or MTurk's batch results."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, cycle
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.inputs.cells import FLAGS
from orchestrator.inputs.tables import MissingColumn, Table, read_table

IDLE_ENDING = re.compile(r"(?<=\d)[.,]0$|(?<=\w)\.$")
REMARKS = re.compile("comment|feedback|remark|explanation|submit", re.IGNORECASE)  # fields that are no vote


@dataclass(frozen=True)
class GivenAnswers:
    """Three aligned columns. A label may be blank."""

    tasks: list[str]
    workers: list[str]
    labels: list[str]
    rejected: int = 0  # assignments left out
    inputs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # what was shown, by column and task


def read_answers(
    path: Path, encoding: str, task: str | None, worker: str | None, labels: Sequence[str]
) -> GivenAnswers:
    """Columns that are not named have their usual names. Each of several label columns is its own task."""
    usual = (task or "task", worker or "worker", *(labels or ["label"]))
    try:
        table = read_table(path, encoding=encoding, required=usual)
    except MissingColumn as missing:
        try:
            table = read_table(path, encoding=encoding, required=("HITId", "WorkerId"))
        except MissingColumn:
            raise InputError(f"{missing} Name other columns with --task, --worker and --label.") from None
        return _batch_results(table, task or "HITId", worker or "WorkerId", labels)
    return _stacked(table, usual[0], usual[1], usual[2:])


def _stacked(table: Table, task: str, worker: str, labels: Sequence[str]) -> GivenAnswers:
    tasks = table.filled(task)
    if len(labels) > 1:
        tasks = [f"{name}:{label}" for label in labels for name in tasks]
    cells = [cell for label in labels for cell in table.column(label)]
    return GivenAnswers(tasks, table.filled(worker) * len(labels), _one_spelling(cells))


def _batch_results(table: Table, task: str, worker: str, labels: Sequence[str]) -> GivenAnswers:
    statuses = table.column("AssignmentStatus") if table.has("AssignmentStatus") else [""] * len(table)
    kept = [status.casefold() != "rejected" for status in statuses]
    table = replace(table, rows=list(compress(table.rows, kept)), lines=list(compress(table.lines, kept)))
    labels = [f"Answer.{name}" if table.has(f"Answer.{name}") else name for name in labels]
    answers = _stacked(table, task, worker, labels or _answer_columns(table))
    shown = [name for name in table.columns if name.casefold().startswith("input.")]
    inputs = {name: dict(zip(answers.tasks, cycle(table.column(name)))) for name in shown}
    return replace(answers, rejected=kept.count(False), inputs=inputs)


def _answer_columns(table: Table) -> list[str]:
    """The form's one field, or its several fields if they all offer the same choices."""
    fields = [name for name in table.columns if name.casefold().startswith("answer.")]
    choices = {name: set(map(str.casefold, table.column(name))) - {""} for name in fields}
    votes = [name for name in fields if choices[name] and not REMARKS.search(name)]
    widest = max((choices[name] for name in votes), key=len, default=None)
    if widest and all(choices[name] <= widest for name in votes):
        return votes
    raise InputError(
        f"{table.path}: say with --label which column holds the answer. Its Answer columns are:"
        f" {', '.join(fields) or 'none'}."
    )


def _one_spelling(labels: Sequence[str]) -> list[str]:
    """`Yes.` and `yes`, or `1` and `1.0`, become whichever is commoner. Classes `a` and `A` stay apart."""
    counts = Counter(labels)
    yes_or_no = all(label.casefold() in FLAGS for label in counts if label)
    commonest: dict[str, str] = {}
    spelling = {}
    for label, _ in counts.most_common():
        key = IDLE_ENDING.sub("", " ".join(unicodedata.normalize("NFKC", label).split()))
        spelling[label] = commonest.setdefault(key.casefold() if len(key) > 1 or yes_or_no else key, label)
    return [spelling[label] for label in labels]
