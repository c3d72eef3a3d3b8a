"""The grid's cells. `play` gives any cell's job, truth and answers."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.crowds.tasks import Task, rows, task
from benchmarks.results import PLENTY
from orchestrator.arrays import Ints
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.match.job import MatchJob
from orchestrator.questions import AnswerLog
from orchestrator.simulation import label, match
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.recorded import RecordedCrowd
from orchestrator.simulation.rehearsal import rehearse
from testbed.crowd_families import FAMILIES, DrawnVoters, Recording, mirrored, transplanted

ROUNDS = 8
ANSWERS = {"no matches": 250, "Abt-Buy": 2_400, "book": 400}  # 250 pairs cost $10
USUAL_ANSWERS = 800
VOTE_SETS = ("abt_buy", "rte", "bluebird", "sentiment", "zencrowd")  # those with two classes


@dataclass(frozen=True)
class Cell:
    """`crowd` is a family, a set of votes to transplant, or the task's own recording: all, half or the careful half."""

    task: str
    crowd: str
    mirrored: bool = False

    def __str__(self) -> str:
        return f"{self.task}: {self.crowd}" + ", mirrored" * self.mirrored


@dataclass(frozen=True)
class Played:
    job: MatchJob | LabelJob
    truth: Ints  # for each of the job's tuples
    missing: int  # true pairs that are no candidates
    log: AnswerLog

    def until(self, last_round: int) -> AnswerLog:
        return AnswerLog([answer for answer in self.log.answers if answer.round <= last_round])


def cells() -> Iterator[Cell]:
    for name in ("Abt-Buy", "book", "cause"):
        yield from (Cell(name, workers) for workers in ("recorded", "recorded, half", "recorded, careful half"))
    yield from (Cell(name, "recorded", mirrored=True) for name in ("book", "cause"))
    for turn, votes in enumerate(VOTE_SETS):
        yield Cell("linking", votes, mirrored=turn % 2 == 0)
        yield Cell("Spouse 50%", votes, mirrored=turn % 2 == 1)
    for name in ("linking", "duplicates", "Spouse 8%"):
        yield from (Cell(name, family) for family in FAMILIES)
    for name in ("no matches", "Spouse 0%", "Spouse 1%", "Spouse 50%", "Spouse 100%"):
        families = "leans to no", "leans to yes", "shares no errors", "one flawless coder", "two coders"
        yield from (Cell(name, family) for family in families)


def play(cell: Cell, data: Path, seed: int, answers: int | None = None) -> Played:
    """A whole campaign in memory. The seed draws the crowd, and seeds the engine."""
    given = task(cell.task, data)
    job = copy(given.job)
    job.strategy = replace(job.strategy, seed=seed)
    truth = GameTruth(job, job.problem, 1 - given.truth if cell.mirrored and given.recording else given.truth)
    answers = answers or ANSWERS.get(cell.task, USUAL_ANSWERS)
    log = rehearse(job, _crowd(cell, given, truth, data, seed), PLENTY, max_answers=answers, max_rounds=ROUNDS).log
    return Played(job, truth.labels, given.missing, log)


def _crowd(cell: Cell, given: Task, truth: GameTruth, data: Path, seed: int) -> Crowd:
    if cell.crowd in FAMILIES:
        return DrawnVoters(FAMILIES[cell.crowd], truth, given.likeness, seed)
    if cell.crowd in VOTE_SETS:
        recording = _votes(data / "votes" / cell.crowd)
        return transplanted(mirrored(recording) if cell.mirrored else recording, truth, seed)
    job, random = given.job, np.random.default_rng(seed)
    said = (label if isinstance(job, LabelJob) else match).recorded(job, given.recording).answers
    true = {job.problem.question(at).key: each for at, each in enumerate(given.truth.tolist())}
    answers = [(key, worker, value) for key in said for worker, value in said[key].items()]
    on_false: dict[str, list[int]] = {worker: [] for _, worker, _ in answers}
    for key, worker, value in answers:
        on_false[worker] += [value] * (true.get(key) == 0)
    workers = random.permutation(list(on_false)).tolist()
    if "careful" in cell.crowd:
        workers.sort(key=lambda worker: (sum(on_false[worker]) + 0.1) / (len(on_false[worker]) + 1))
    kept = set(workers[: len(workers) // 2] if "half" in cell.crowd else workers)
    shuffled = (answers[at] for at in random.permutation(len(answers)))
    return RecordedCrowd((key, worker, value ^ cell.mirrored) for key, worker, value in shuffled if worker in kept)


@cache
def _votes(folder: Path) -> Recording:
    said: dict[str, dict[str, int]] = {}
    for name, worker, value in rows(folder / "answers.csv"):
        said.setdefault(name, {}).setdefault(worker, int(value))
    return [(int(true), said[name]) for name, true in rows(folder / "truth.csv") if name in said]
