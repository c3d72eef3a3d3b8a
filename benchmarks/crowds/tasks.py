"""The grid's data: small jobs of each kind, with every share of true answers."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np

from benchmarks.label.quality import QUESTION
from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.simulation.label import true_labels
from orchestrator.simulation.match import true_pairs
from testbed.generated_records import Shape, generate, paper, person, shop

SHAPES = {
    "linking": Shape(paper, [(1, 1), (1, 1), (1, 2), (1, 0), (0, 1)], 0.5, 300),
    "duplicates": Shape(person, [(1,), (2,), (4,)], 0.3, 200),
    "no matches": Shape(shop, [(1,)], 0.15, 300),
}
SPOUSE = {"Spouse 0%": (0, 300), "Spouse 1%": (8, 792), "Spouse 8%": (80, 920)}  # true and false items
SPOUSE |= {"Spouse 50%": (200, 200), "Spouse 100%": (200, 0)}
TEXTS = {"book": (180, 120), "cause": (125, 375)}  # in about the shares of the whole sets

_SCRATCH = TemporaryDirectory()


@dataclass(frozen=True)
class Task:
    job: MatchJob | LabelJob
    truth: Ints  # for each of the job's tuples
    missing: int = 0  # true pairs that are no candidates
    recording: Path | None = None
    tables: Sequence[Path] = ()

    @cached_property
    def likeness(self) -> Floats:
        """How much each tuple looks like a yes, by a measure that the engines lack. As many are above 0 as are true.

        For a pair it is the share of trigrams in common. In a text, each word has a pull of its own.
        """
        if isinstance(self.job, LabelJob):
            pulls = ([crc32(word.encode()) / 2**32 - 0.5 for word in text.split()] for text in self.job.items.texts)
            looks = np.array([sum(each) / len(each) ** 0.5 for each in pulls])
            return np.asarray((looks - looks.mean()) / looks.std())
        left, right = (_trigrams(self.tables[at]) for at in (0, -1))
        details = (self.job.problem.question(at).detail for at in range(len(self.truth)))
        pairs = ((left[each["left"]], right[each["right"]]) for each in details)
        looks = np.array([len(one & other) / len(one | other) for one, other in pairs])
        top = np.sort(looks)[-2 * max(self.truth.sum(), 20) :]
        return np.asarray(((looks - np.median(top)) / top.std()).clip(-2, 2))


@cache
def task(name: str, data: Path) -> Task:
    """One of `SHAPES` or `SPOUSE`, or a recorded set: Abt-Buy, book or cause."""
    folder = Path(_SCRATCH.name) / name
    if name in SHAPES:
        generate(folder, SHAPES[name])
        return _matching([folder / side for side in ("left.csv", "right.csv") if (folder / side).exists()])
    if name == "Abt-Buy":
        return _matching([data / "abt_buy" / side for side in ("Abt.csv", "Buy.csv")], data / "abt_buy/recorded.csv")
    if name in SPOUSE:
        return _labelling(_sample(data / "spouse", folder, SPOUSE[name]), data / "spouse", QUESTION)
    source = data / "texts" / name
    question = (source / "question.txt").read_text(encoding="utf-8").strip()
    return _labelling(_sample(source, folder, TEXTS[name]), source, question, source / "recorded.csv")


def rows(path: Path) -> list[list[str]]:
    """Without the header."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def _matching(tables: Sequence[Path], recording: Path | None = None) -> Task:
    sides = dict(zip(("left", "right"), tables, strict=False))
    job = MatchJob(MatchSettings(**sides, encoding="cp1252"), Context(replay=recording))
    path = tables[0].with_name("truth.csv")
    true = true_pairs(job, path) if rows(path) else []
    truth = np.isin(pair_codes(job.problem.left, job.problem.right, len(job.tables.ids)), true).astype(int)
    return Task(job, truth, 0 if recording else len(true) - truth.sum(), recording, tables)


def _labelling(items: Path, source: Path, question: str, recording: Path | None = None) -> Task:
    job = LabelJob(LabelSettings(items=items, question=question), Context(replay=recording))
    return Task(job, np.maximum(job.items.pooled(true_labels(job, source / "truth.csv")), 0), recording=recording)


def _sample(source: Path, folder: Path, counts: Iterable[int]) -> Path:
    truth, random = dict(rows(source / "truth.csv")), np.random.default_rng(0)
    with (source / "items.csv").open(encoding="utf-8", newline="") as file:
        header, *items = csv.reader(file)
    labels = np.array([truth[row[0]] for row in items])
    kept = [
        random.permutation(np.flatnonzero(labels == label))[:count] for label, count in zip("10", counts, strict=True)
    ]
    folder.mkdir()
    with (folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(items[at] for at in np.sort(np.concatenate(kept)))])
    return folder / "items.csv"


def _trigrams(path: Path) -> dict[str, set[str]]:
    texts = {name: " ".join(cells).lower() for name, *cells in rows(path)}
    return {name: {text[at : at + 3] for at in range(len(text))} for name, text in texts.items()}
