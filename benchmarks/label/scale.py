"""Processor time to embed and prepare short texts, and to plan a round with 77 classes."""

import csv
import random
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import PLENTY, arguments, table
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.questions import USUAL_PRICES, Situation
from orchestrator.simulation.label import crowd
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.settings import SimulationSettings

ANSWERS = 1_000


def enlarge(source: Path, folder: Path, size: int) -> None:
    """Texts drawn from the set, each with three random words added."""
    items, truth, chance = read_table(source / "items.csv"), read_table(source / "truth.csv"), random.Random(0)
    label, texts = dict(zip(truth.filled("id"), truth.filled("label"), strict=True)), items.filled("text")
    words, pairs = " ".join(texts).split(), list(zip(items.filled("id"), texts, strict=True))
    drawn = [(chance.choice(pairs), chance.sample(words, 3)) for _ in range(size)]
    for name, column, cells in (
        ("items", "text", [" ".join([text, *more]) for (_, text), more in drawn]),
        ("truth", "label", [label[name] for (name, _), _ in drawn]),
    ):
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("id", column), *enumerate(cells)])


def row(data: Path, size: int) -> list[str]:
    with TemporaryDirectory() as name:
        enlarge(source := data / "texts" / "banking", folder := Path(name), size)
        settings = LabelSettings(items=folder / "items.csv", question="About what?", codebook=source / "codebook.csv")
        started = time.process_time()
        job = LabelJob(settings, Context(cache=folder / "cache"))
        prepared, memory = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        workers = crowd(job, SimulationSettings(truth=folder / "truth.csv", accuracy=0.9), 0)
    log = rehearse(job, workers, PLENTY, max_answers=ANSWERS, max_rounds=2).log
    started = time.process_time()
    job.propose(Situation(log, USUAL_PRICES, PLENTY, ANSWERS, 5, 10))
    return [f"{size:,}", f"{prepared:.0f} s", f"{memory:.1f} GB", f"{time.process_time() - started:.1f} s"]


def section(rows: list[list[str]]) -> str:
    return f"""
## Labelling: speed with embeddings

`python -m benchmarks.label.scale --data DIR`. Texts of `banking`, each with three random words added, and its 77
classes. The times are processor time, and a round is planned on {ANSWERS:,} answers. The
targets for 100,000 texts are 3 minutes and 2 GB to prepare, and 2 s for a round.

{table(("Texts", "Prepared in", "Peak memory", "A round planned in"), rows)}
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=(10_000, 100_000))
    options = parser.parse_args()
    print(section([row(options.data, size) for size in sorted(options.sizes)]))


if __name__ == "__main__":
    main()
