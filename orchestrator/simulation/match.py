"""The crowd for a dry run of a [match] job."""

from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.matching.pairs import pair_key
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.tables import PAIR_COLUMNS
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.recorded import RecordedCrowd
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.voters import voters


def crowd(job: MatchJob, settings: SimulationSettings, seed: int) -> Crowd:
    if settings.recorded:
        return recorded(job, settings.recorded)
    pairs = job.problem
    if settings.truth:
        codes = pair_codes(pairs.left, pairs.right, len(job.tables.ids))
        labels = np.isin(codes, true_pairs(job, settings.truth)).astype(np.int64)
    else:
        labels = pairs.sample_labels(np.random.default_rng(seed))
    return voters(GameTruth(job, pairs, labels), settings.accuracy, seed)


def recorded(job: MatchJob, path: Path) -> RecordedCrowd:
    """Within one table, the file may name a pair in either order."""
    table = read_table(path, encoding=job.tables.encoding, required=(*PAIR_COLUMNS, "worker", "label"))
    rows = list(zip(*map(table.filled, (*PAIR_COLUMNS, "worker")), table.flags("label"), strict=True))
    if job.tables.right is None:
        rows = [(*pair, worker, label) for one, other, worker, label in rows for pair in ((one, other), (other, one))]
    return RecordedCrowd((pair_key(left, right), worker, label) for left, right, worker, label in rows)


def true_pairs(job: MatchJob, path: Path) -> Ints:
    """The codes of the pairs in a truth file.

    Its two id columns may have any names and either order. A row is left out if it names a record that is not
    in the tables, so that a sample of them can be run against the whole truth, or if a `label` says "no".
    """
    tables = job.tables
    table = read_table(path, encoding=tables.encoding)
    if len(table.columns) < 2:
        raise InputError(f"{path} needs two columns: the ids of the two records of each true match.")
    named = all(map(table.has, PAIR_COLUMNS))
    one, other = map(table.column, PAIR_COLUMNS if named else table.columns[:2])
    codes = max(tables.codes(one, other), tables.codes(other, one), key=lambda found: int((found >= 0).sum()))
    if table.rows and codes.max() < 0:
        raise InputError(
            f"{path} names no pair of records in the tables. Its first two columns must be their ids, written as "
            f"{tables.ids[0]!r} is and not as {one[0]!r} and {other[0]!r}."
        )
    if table.has("label"):
        codes = codes[np.array(table.flags("label"), bool)]
    return np.unique(codes[codes >= 0])
