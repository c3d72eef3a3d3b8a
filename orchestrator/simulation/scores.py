"""A dry run's true figures, by the names of the estimates that claim them."""

from pathlib import Path

import numpy as np

from orchestrator.jobs.base import Job, Outcome
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.match.job import MatchJob
from orchestrator.simulation.label import true_labels
from orchestrator.simulation.match import true_pairs


def true_scores(job: Job, outcome: Outcome, truth: Path) -> dict[str, float]:
    if isinstance(job, LabelJob):
        (labels,), right = _columns(outcome, "labels.csv", "label"), true_labels(job, truth)
        said = np.array(labels)
        hits = int((said * right).sum())
        return _ratios(
            accuracy=(int((said == right).sum()), len(right)),
            precision=(hits, int(said.sum())),
            recall=(hits, int(right.sum())),
            share=(int(right.sum()), len(right)),
        )
    if isinstance(job, MatchJob):
        found, pairs = job.tables.codes(*_columns(outcome, "matches.csv", *job.id_columns)), true_pairs(job, truth)
        hits = int(np.isin(found, pairs).sum())
        return _ratios(precision=(hits, len(found)), recall=(hits, len(pairs)), matches=(len(pairs), 1))
    return {}


def _columns(outcome: Outcome, name: str, *columns: str) -> list[list[str]]:
    sheet = outcome.sheets[name]
    rows = list(sheet.rows)
    return [[row[at] for row in rows] for at in map(sheet.columns.index, columns)]  # type: ignore[misc]


def _ratios(**counts: tuple[int, int]) -> dict[str, float]:
    return {name: part / whole for name, (part, whole) in counts.items() if whole}
