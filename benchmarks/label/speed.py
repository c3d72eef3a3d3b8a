"""How long the label job takes to prepare and to plan a round, and how much memory it needs, as the items grow."""

import csv
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.results import arguments, table
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.simulation.label import crowd
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.settings import SimulationSettings

SIZES = (10_000, 100_000, 1_000_000)
WORDS, NAMES = 200_000, 50_000
ANSWERS, ROUNDS = 2_000, 4
QUESTION = "Does this say that {{ subject }} works with {{ object }}?"


def sentences(count: int) -> Iterator[tuple[object, ...]]:
    """Generated items, each with a text of its own: about 50 words, drawn by Zipf's law, around two names."""
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = ["".join(random.choice(letters, 2 + int(np.log(rank + 1) / 1.5))) for rank in range(WORDS)]
    for number in range(count):
        text = [words[rank] for rank in (WORDS ** random.random(random.integers(20, 80)) - 1).astype(int).tolist()]
        names = [f"{words[-first]} {words[-last]}".title() for first, last in random.integers(1, NAMES, (2, 2))]
        for name in names:
            text.insert(random.integers(len(text)), name)
        yield number, " ".join(text) + ".", *names


def measure(items: Path) -> list[str]:
    started = time.perf_counter()
    job = LabelJob(LabelSettings(items=items, question=QUESTION), Context(cache=items.parent / "cache"))
    prepared = time.perf_counter() - started
    workers = crowd(job, SimulationSettings(accuracy=0.95), 0)
    started = time.perf_counter()
    rounds = rehearse(job, workers, 10**6, max_answers=ANSWERS, max_rounds=ROUNDS).rounds
    planned = (time.perf_counter() - started) / rounds
    return [
        f"{prepared:.1f} s",
        f"{planned:.2f} s",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB",
    ]


def row(size: int) -> list[str]:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
        items = Path(folder) / "items.csv"
        with items.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(("id", "text", "subject", "object"))
            writer.writerows(sentences(size))
        return [f"{size:,}", *process.submit(measure, items).result()]


def main() -> None:
    parser = arguments(__doc__, needs_data=False)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    options = parser.parse_args()
    figures = table(("Items", "Prepared in", "A round planned in", "Peak memory"), map(row, options.sizes))
    section = f"""
## Labelling: speed

`python -m benchmarks.label.speed`. Generated relation items of about 50 words, no two sharing a text, with no
offsets given. Preparing runs from the CSV file to the stored cache. A round is the mean of {ROUNDS}, up to
{ANSWERS:,} answers. The target is 1,000,000 items prepared in under 5 minutes and 4 GB.

{figures}
"""
    print(section)


if __name__ == "__main__":
    main()
