"""The crowd for a dry run of a [match] job."""

from pathlib import Path

import numpy as np

from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.match.job import MatchJob
from orchestrator.questions import Question
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.recorded import RecordedCrowd
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.voters import voters


def crowd(job: MatchJob, settings: SimulationSettings, seed: int) -> Crowd:
    if settings.recorded:
        return RecordedCrowd(settings.recorded, job.tables.encoding)
    pairs = job.problem
    if settings.truth:
        labels = np.isin(pairs.left * len(job.tables.ids) + pairs.right, true_pairs(job, settings.truth))
    else:
        labels = pairs.imagine(np.random.default_rng(seed))
    return voters(PairTruth(job, labels), settings.accuracy, seed)


def true_pairs(job: MatchJob, path: Path) -> np.ndarray:
    """The codes of the pairs in a truth file, whose two id columns may have any names and either order."""
    tables = job.tables
    table = read_table(path, encoding=tables.encoding)
    if len(table.columns) < 2:
        raise InputError(f"{path} needs two columns: the ids of the two records of each true match.")
    return np.unique(tables.pairs(table, table.columns[:2]))


class PairTruth:
    def __init__(self, job: MatchJob, labels: np.ndarray) -> None:
        self._pairs, self._labels = job.problem, labels

    def label(self, question: Question) -> int:
        return int(self._labels[self._pairs.index(question)])

    def precision(self, question: Question) -> float:
        return 1.0
