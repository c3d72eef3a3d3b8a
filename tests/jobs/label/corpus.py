"""Small generated label jobs."""

import csv

import numpy as np

from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings

QUESTION = "Does this say that {{ subject }} coaches {{ object }}?"
YES = [
    "{s} trains {o} in New Harbour",
    "{s} has long coached {o}",
    "{o} is trained by {s}",
    "{s}, mentor of {o}, spoke",
]
NO = ["{o} trains {s} in New Harbour", "{s} met {o}", "{s} beat {o} again", "{o} sued {s}", "{s} is trained by {o}"]
NO += ["{s} and {o} arrived late", "{s} wrote to {o}", "{s} sat behind {o}"]


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def coaching(count=500):
    """Rows of id, text, subject and object, and their labels. The relation has a direction."""
    random = np.random.default_rng(0)

    def word():
        return "".join(random.choice(list("bdfgklmnprst"), 5))

    labels, rows = (random.random(count) < 0.2).astype(int), []
    for number, label in enumerate(labels):
        names = word().title(), word().title()
        text = random.choice(YES if label else NO).format(s=names[0], o=names[1])
        rows.append((f"n{number}", f"{word()} {word()}: {text}.", *names))
    return rows, labels


def load(folder, rows, header="id,text,subject,object", question=QUESTION, cache=None, **settings):
    items = write(folder / "items.csv", header, rows)
    return LabelJob(LabelSettings(items=items, question=question, **settings), Context(cache=cache))


def sheet(outcome, name):
    found = outcome.sheets[name]
    return [dict(zip(found.columns, row, strict=True)) for row in found.rows]
