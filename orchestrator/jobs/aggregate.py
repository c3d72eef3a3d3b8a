"""Vote on a file of answers, with no campaign around it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np

from orchestrator.errors import InputError
from orchestrator.estimates.agreement import krippendorff_alpha
from orchestrator.inputs.answers import GivenAnswers, read_answers, read_wide
from orchestrator.inputs.frames import Data, as_file
from orchestrator.questions import Estimate
from orchestrator.sheets import Sheet
from orchestrator.votes.annotations import Annotations, codes
from orchestrator.votes.majority import majority
from orchestrator.votes.weighted import weighted

METHODS = {"weighted": weighted, "majority": majority}
MAX_CLASSES = 1000
MAX_TALLIES = 10_000_000  # tasks times classes


@dataclass(frozen=True)
class Aggregate:
    labels: Sheet  # task, label, probability, the majority's label, and the votes for each class
    summary: str  # what was counted and what was left out
    agreement: Estimate | None = None  # Krippendorff's alpha, where tasks have several answers


def aggregate(
    answers: Data,
    *,
    method: Literal["weighted", "majority"] = "weighted",
    encoding: str = "utf-8",
    task: str | None = None,
    worker: str | None = None,
    labels: Sequence[str] = (),
    without: Collection[str] = (),
    wide: Literal["coders", "items"] | None = None,
) -> Aggregate:
    """Each task's likeliest label, from a table of task, worker and label or from MTurk's batch results.

    `task`, `worker` and `labels` name other columns, and `without` names workers to leave out. A blank label
    is no answer, and where a worker answered a task twice the first answer stands. `wide` reads a sheet whose
    columns are coders, or items, and whose first column names the rows.
    """
    if wide not in (None, "coders", "items"):
        raise InputError(f'wide is {wide!r}. Say what the columns are: "coders" or "items".')
    if method not in METHODS:
        raise InputError(f'method is {method!r}. Choose "weighted" or "majority".')
    with as_file(answers) as path:
        if wide:
            given = read_wide(path, encoding, wide, task if wide == "coders" else worker, labels)
        else:
            given = read_answers(path, encoding, task, worker, labels)
        if strangers := set(without).difference(given.workers):
            raise InputError(f"{path} has no worker {min(strangers)!r} to leave out. Check the spelling.")
        tasks, classes, annotations = _annotations(path, given, frozenset(without))
    probability = METHODS[method](annotations).probability[:, : len(classes)]
    columns: dict[str, Sequence[object]] = {
        "task": tasks,
        "label": [classes[at] for at in probability.argmax(1).tolist()],
        "probability": probability.max(1).round(6).tolist(),
        "majority": [classes[at] for at in majority(annotations).probability.argmax(1).tolist()],
        **{f"votes_{name}": votes.tolist() for name, votes in zip(classes, annotations.tally().T, strict=False)},
        **{name: [shown[each] for each in tasks] for name, shown in given.inputs.items()},
    }
    sheet = Sheet(list(columns), list(zip(*columns.values(), strict=True)))
    summary = _summary(given, annotations, len(classes))
    if alpha := krippendorff_alpha(annotations.item, annotations.label):
        summary += " Krippendorff's alpha: {:.3f} (90% interval {:.3f} to {:.3f}).".format(*alpha.numbers)
    return Aggregate(sheet, summary, alpha)


def _annotations(path: Path, given: GivenAnswers, without: Collection[str]) -> tuple[list[str], list[str], Annotations]:
    """The tasks in the file's order, the classes in sorted order, and the annotations that count."""
    counted = [label != "" and name not in without for name, label in zip(given.workers, given.labels, strict=True)]
    (tasks, item), (workers, worker), (classes, label) = (
        codes(list(compress(column, counted))) for column in (given.tasks, given.workers, given.labels)
    )
    if not tasks:
        raise InputError(f"{path} has no answers to count. Each row needs a task, a worker and a label.")
    if len(classes) > MAX_CLASSES or len(tasks) * len(classes) > MAX_TALLIES:
        raise InputError(
            f"{path} has {len(classes):,} different labels for {len(tasks):,} tasks. The limits are"
            f" {MAX_CLASSES:,} labels, and {MAX_TALLIES:,} for tasks times labels. Check that the label column"
            " holds choices and not free text, or split the file."
        )
    first = np.unique(item * len(workers) + worker, return_index=True)[1]
    label = np.argsort(np.argsort(classes))[label]
    annotations = Annotations(item[first], worker[first], label[first], len(tasks), max(len(classes), 2))
    return tasks, sorted(classes), annotations


def _summary(given: GivenAnswers, annotations: Annotations, classes: int) -> str:
    blank = given.labels.count("")
    left_out = {
        "rejected assignments": given.rejected,
        "blank answers": blank,
        f"the free text in {', '.join(given.ignored)}": len(given.ignored),
        "answers that were repeats or from workers left out": len(given.labels) - blank - len(annotations.item),
        "tasks with no answer left": len(set(given.tasks)) - annotations.items,
    }
    counted = f"Tasks: {annotations.items:,}. Classes: {classes:,}. Answers: {len(annotations.item):,}."
    skipped = ", ".join(f"{what} ({count:,})" for what, count in left_out.items() if count)
    return f"{counted} Workers: {annotations.worker.max() + 1:,}." + (f" Skipped: {skipped}." if skipped else "")
