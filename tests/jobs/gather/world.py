"""Small gathering jobs, and answers written by hand."""

import csv
from itertools import count

from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.jobs.base import Context
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.jobs.gather.settings import GatherSettings
from orchestrator.questions import USUAL_PRICES, Answer, AnswerLog, Situation

PLACES = [
    ("USA", "Illinois"),
    ("USA", "Missouri"),
    ("France", "01"),
    ("France", "02"),
    ("Spain", "01"),
    ("Monaco", ""),
]
_serial = count()


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def flat_job(**settings):
    return GatherJob(GatherSettings(entity="animal", **settings), Context())


def town_job(folder, **settings):
    domain = write(folder / "domain.csv", ["country", "region"], PLACES)
    attributes = {"place": ["country", "region"]}
    return GatherJob(GatherSettings(entity="town", domain=domain, attributes=attributes, **settings), Context())


def node(job, **cells):
    return job.domain.locate(cells)


def listed(job, worker, *rows, under=None, k=None, exclude=(), no_more=False):
    """A worker's list. A row is a name, or a dict of cells."""
    excluded = tuple(Mention(name, under or job.domain.root) for name in exclude)
    query = Query(under or job.domain.root, k or max(len(rows), 1), excluded)
    entities = [{"name": row} if isinstance(row, str) else row for row in rows]
    question = job.engine.query_space.question(query, f"0.{next(_serial)}")
    return Answer(question, worker, {"entities": entities, "no_more": no_more}, 1)


def exported(job, answers, sheet="entities.csv"):
    found = job.outcome(AnswerLog(answers)).sheets[sheet]
    return [dict(zip(found.columns, row, strict=True)) for row in found.rows]


def mentions(job, answers):
    return {row["name"]: row["mentions"] for row in exported(job, answers)}


def asked(job, answers, kind, money=10_000, **more):
    proposal = job.propose(Situation(AnswerLog(answers), USUAL_PRICES, money, round=2, **more))
    return [ask.question for ask in proposal.asks if ask.question.kind == kind]


def votes(question, value, voters=3):
    return [Answer(question, f"voter {number}", value, 2) for number in range(voters)]
