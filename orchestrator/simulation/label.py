"""The crowd for a dry run of a [label] job."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.errors import InputError
from orchestrator.inputs.tables import Table
from orchestrator.jobs.label.inputs.codebook import labelled
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.variables import VariablesJob, about
from orchestrator.questions import CANT_TELL, NO_ANSWERS, Json, Question
from orchestrator.simulation.crowd import Crowd, Reply
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.recorded import RecordedCrowd
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.voters import voters


@dataclass(frozen=True)
class Coders(Crowd):
    """The same workers for each of several variables. They err on each one separately."""

    crowds: Mapping[str, Crowd]

    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        return next(iter(self.crowds.values())).arrivals(questions)

    def drops_out(self, worker: str, questions: Sequence[Question]) -> bool:
        return next(iter(self.crowds.values())).drops_out(worker, questions)

    def reply(self, worker: str, question: Question) -> Reply:
        if name := question.detail.get("variable"):
            return self.crowds[name].reply(worker, question)
        replies = {name: each.reply(worker, about(question, name)) for name, each in self.crowds.items()}
        return Reply({name: each.value for name, each in replies.items()}, next(iter(replies.values())).seconds)


def crowd(job: LabelJob | VariablesJob, settings: SimulationSettings, seed: int) -> Crowd:
    if settings.recorded:
        return recorded(job, settings.recorded)
    if isinstance(job, VariablesJob):
        return Coders({name: crowd(each, settings, seed) for name, each in job.jobs.items()})
    labels = job.items.pooled(true_labels(job, settings.truth)) if settings.truth else np.full(job.problem.size, -1)
    if labels.min() < 0:
        drawn = job.variable.codes or not settings.truth
        labels = np.where(labels >= 0, labels, job.problem.sample_labels(np.random.default_rng(seed)) if drawn else 0)
    return voters(GameTruth(job, job.problem, labels), settings.accuracy, seed, [c.label for c in job.variable.codes])


def recorded(job: LabelJob | VariablesJob, path: Path) -> RecordedCrowd:
    """Rows that are copies of one another share their answers. Ids that are no item's are ignored."""
    items, said = job.items, defaultdict[tuple[str, str], dict[str, Json]](dict)
    table, known = _read(job, path, "worker"), set(items.ids)
    for variable, (part, classes) in zip(items.variables, labelled(table, items.variables, unsure=True), strict=True):
        values = [*variable.classes, CANT_TELL]
        for name, worker, at in zip(_ids(part), part.filled("worker"), classes, strict=True):
            said[name, worker].setdefault(variable.name, values[at])
    unsaid = {variable.name: CANT_TELL for variable in items.variables}
    find = (next(iter(job.jobs.values())) if isinstance(job, VariablesJob) else job).questions_by_id(NO_ANSWERS)
    return RecordedCrowd(
        (find([name]).key, worker, each.get("", unsaid | each))
        for (name, worker), each in said.items()
        if name in known
    )


def true_labels(job: LabelJob, path: Path) -> Ints:
    """For each row of the items. One that is left out is a "no", or with a codebook -1. Other ids are ignored."""
    variables = job.items.variables
    part, classes = list(labelled(_read(job, path), variables))[variables.index(job.variable)]
    said, missing = dict(zip(_ids(part), classes, strict=True)), -1 if job.variable.codes else 0
    return np.array([said.get(name, missing) for name in job.items.ids])


def _read(job: LabelJob | VariablesJob, path: Path, *columns: str) -> Table:
    table = job.items.read(path, *columns, *["label"] if len(job.items.variables) == 1 else ())
    if set(_ids(table)).isdisjoint(job.items.ids):
        needed = ", ".join(["id", *columns])
        raise InputError(
            f"{table.path} has none of the items' ids. It needs the columns {needed} and label, with ids written as "
            f"{job.items.ids[0]!r} is."
        )
    return table


def _ids(table: Table) -> list[str]:
    """With no column called id, the first holds the ids."""
    return table.filled("id" if table.has("id") else table.columns[0])
