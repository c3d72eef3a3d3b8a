"""The crowd for a dry run of a [label] job."""

from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.errors import InputError
from orchestrator.jobs.label.job import LabelJob
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.voters import voters


def crowd(job: LabelJob, settings: SimulationSettings, seed: int) -> Crowd:
    if settings.recorded:
        raise InputError("[simulation] recorded replays answers on pairs of records. For [label], give `truth`.")
    if settings.truth:
        labels = np.maximum(job.items.pooled(true_labels(job, settings.truth)), 0)
    else:
        labels = job.problem.sample_labels(np.random.default_rng(seed))
    return voters(GameTruth(job, job.problem, labels), settings.accuracy, seed)


def true_labels(job: LabelJob, path: Path) -> Ints:
    """For each row of the items. One that the file leaves out is a "no", and ids that are no item's are ignored."""
    table = job.items.read(path, "label")
    said = dict(zip(table.filled("id" if table.has("id") else table.columns[0]), table.flags("label"), strict=True))
    if said.keys().isdisjoint(job.items.ids):
        raise InputError(f"{path} has none of the items' ids. It needs the columns id and label.")
    return np.array([said.get(name, 0) for name in job.items.ids])
