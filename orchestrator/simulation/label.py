"""The crowd for a dry run of a [label] job."""

from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.errors import InputError
from orchestrator.inputs.tables import Table
from orchestrator.jobs.label.job import LabelJob
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.recorded import RecordedCrowd
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.voters import voters


def crowd(job: LabelJob, settings: SimulationSettings, seed: int) -> Crowd:
    if settings.recorded:
        return recorded(job, settings.recorded)
    if settings.truth:
        labels = np.maximum(job.items.pooled(true_labels(job, settings.truth)), 0)
    else:
        labels = job.problem.sample_labels(np.random.default_rng(seed))
    return voters(GameTruth(job, job.problem, labels), settings.accuracy, seed)


def recorded(job: LabelJob, path: Path) -> RecordedCrowd:
    """Rows that are copies of one another share their answers. Ids that are no item's are ignored."""
    table = job.items.read(path, "worker", "label")
    tuple_of = dict(zip(job.items.ids, job.items.tuple_of.tolist(), strict=True))
    rows = zip(_labelled(job, table, "id, worker and label"), table.filled("worker"), strict=True)
    return RecordedCrowd(
        (job.problem.question(tuple_of[name]).key, worker, label) for (name, label), worker in rows if name in tuple_of
    )


def true_labels(job: LabelJob, path: Path) -> Ints:
    """For each row of the items. One that the file leaves out is a "no", and ids that are no item's are ignored."""
    said = dict(_labelled(job, job.items.read(path, "label"), "id and label"))
    return np.array([said.get(name, 0) for name in job.items.ids])


def _labelled(job: LabelJob, table: Table, columns: str) -> list[tuple[str, int]]:
    """Each row's id and class. With no column called id, the first holds the ids."""
    names = table.filled("id" if table.has("id") else table.columns[0])
    if set(names).isdisjoint(job.items.ids):
        raise InputError(f"{table.path} has none of the items' ids. It needs the columns {columns}.")
    return list(zip(names, table.flags("label"), strict=True))
