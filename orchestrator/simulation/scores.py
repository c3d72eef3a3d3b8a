"""A dry run's true figures, by the names of the estimates that claim them."""

from pathlib import Path
from statistics import mean

import numpy as np

from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.jobs.base import Job, Outcome
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.variables import VariablesJob
from orchestrator.jobs.match.job import MatchJob
from orchestrator.questions import AnswerLog, Json
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.gather import Gatherers
from orchestrator.simulation.label import true_labels
from orchestrator.simulation.match import true_pairs


def true_scores(job: Job, crowd: Crowd, log: AnswerLog, outcome: Outcome, truth: Path) -> dict[str, float]:
    if isinstance(job, VariablesJob):
        parts = {name: true_scores(job.jobs[name], crowd, log, each, truth) for name, each in outcome.variables.items()}
        whole = {"accuracy": mean(each["accuracy"] for each in parts.values())} if all(parts.values()) else {}
        return whole | {f"{key} for {name}": score for name, each in parts.items() for key, score in each.items()}
    if isinstance(job, LabelJob):
        (labels,), right = _columns(outcome, "labels.csv", "label"), true_labels(job, truth)
        said = np.array([-1 if label is None else job.problem.classes.index(label) for label in labels])
        said, right, yes = said[right >= 0], right[right >= 0], job.variable.yes
        hits, given, due = (int(each.sum()) for each in ((said == yes) & (right == yes), said == yes, right == yes))
        of_yes = {} if yes is None else {"precision": (hits, given), "recall": (hits, due), "share": (due, len(right))}
        return _ratios(accuracy=(int((said == right).sum()), len(right)), **of_yes)
    if isinstance(job, MatchJob):
        found, pairs = job.tables.codes(*_columns(outcome, "matches.csv", *job.id_columns)), true_pairs(job, truth)
        hits = int(np.isin(found, pairs).sum())
        return _ratios(precision=(hits, len(found)), recall=(hits, len(pairs)), matches=(len(pairs), 1))
    if isinstance(job, GatherJob) and isinstance(crowd, Gatherers):
        world, rows = crowd.world, job.engine.entity_set(log).entities
        meant = {row: world.recognise(Mention(row.name, row.place)) for row in rows}
        gathered = [at is not None for row, at in meant.items() if not row.known]
        remaining = set(np.flatnonzero(world.popularity).tolist()).difference(meant.values())
        return _ratios(real=(sum(gathered), len(gathered)), remaining=(len(remaining), 1))
    return {}


def _columns(outcome: Outcome, name: str, *columns: str) -> list[list[Json]]:
    sheet = outcome.sheets[name]
    rows = list(sheet.rows)
    return [[row[at] for row in rows] for at in map(sheet.columns.index, columns)]


def _ratios(**counts: tuple[int, int]) -> dict[str, float]:
    return {name: part / whole for name, (part, whole) in counts.items() if whole}
