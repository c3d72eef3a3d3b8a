"""Small tables, and ways to play a campaign on them."""

import csv

from orchestrator.jobs.base import Context
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import AnswerLog, Situation
from orchestrator.simulation.match import crowd
from orchestrator.simulation.rehearsal import USUAL_PRICES, rehearse
from orchestrator.simulation.settings import SimulationSettings
from testbed.generated_records import generate

LEFT = [
    ("id", "name", "price"),
    ("1", "Sony turntable PS-LX350H", "$149.00"),
    ("2", "Bose speaker system AM53BK", "$399.00"),
    ("3", "Canon ink tank CLI8M magenta", "$16.00"),
    ("4", "Canon ink tank CLI8Y yellow", "$16.50"),
]
RIGHT = [
    ("id", "cost", "title"),
    ("1", "15.25", "CANON CLI-8Y Ink Cartridge, Yellow"),
    ("2", "139.99", "Sony PSLX350H belt-drive turntable"),
    ("3", "15.10", "Canon CLI-8M ink cartridge (magenta)"),
    ("4", "24.90", "Garmin suction cup mount"),
]
MATCHES = {("1", "2"), ("3", "3"), ("4", "1")}
SILENCE = AnswerLog()


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def load(folder, left=LEFT, right=RIGHT, context=None, **keys):
    """A key that holds rows is written to a file."""
    tables = {"left": left, "right": right} | {key: keys.pop(key, None) for key in ("known", "pairs", "rules")}
    files = {key: write(folder / f"{key}.csv", rows) for key, rows in tables.items() if rows}
    return MatchJob(MatchSettings(**files, **keys), context or Context())


def generated(folder, shape, **keys):
    generate(folder, shape)
    right = folder / "right.csv" if len(shape.copies[0]) == 2 else None
    return MatchJob(MatchSettings(left=folder / "left.csv", right=right, **keys), Context())


def matches(job, log=SILENCE):
    return {row[:2] for row in job.outcome(log).sheets["matches.csv"].rows}


def situation(log=SILENCE, **changes):
    return Situation(log, USUAL_PRICES, **({"money_left": 10_000, "rounds_left": 10} | changes))


def play(job, folder, answers, accuracy=0.95, rounds=10):
    workers = crowd(job, SimulationSettings(truth=folder / "truth.csv", accuracy=accuracy), 0)
    return rehearse(job, workers, 10**7, max_answers=answers, max_rounds=rounds).log


def accuracy(job, folder, log=SILENCE):
    """Precision and recall."""
    with (folder / "truth.csv").open() as file:
        truth = {tuple(row) for row in list(csv.reader(file))[1:]}
    found = matches(job, log)
    right = sum(pair in truth or (job.tables.right is None and pair[::-1] in truth) for pair in found)
    return right / len(found), right / len(truth)
