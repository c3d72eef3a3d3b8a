"""Generated campaigns of any size, one for each kind of job, and a stopwatch for whole commands."""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.label.speed import QUESTION, sentences
from testbed.generated_records import SHAPES, Writer, generate


def match(folder: Path, rows: int) -> str:
    generate(folder, replace(SHAPES["papers, one to one"], entities=rows), seed=99)
    return '[match]\nleft = "left.csv"\nright = "right.csv"\n[simulation]\ntruth = "truth.csv"\naccuracy = 0.95\n'


def label(folder: Path, rows: int) -> str:
    _save(folder / "items.csv", ["id", "text", "subject", "object"], sentences(rows))
    return f'[label]\nitems = "items.csv"\nquestion = "{QUESTION}"\n[simulation]\naccuracy = 0.95\n'


def gather(folder: Path, rows: int) -> str:
    chance, names = Random(99), list(dict.fromkeys(Writer(99).lexicon))
    towns = [chance.randrange(rows // 20) for _ in range(rows)]
    entities = (
        (
            f"{names[number % len(names)]} {chance.choice(names)}",
            f"county {town // 10}",
            f"town {town}",
            chance.paretovariate(1),
        )
        for number, town in enumerate(towns)
    )
    _save(folder / "truth.csv", ["name", "county", "town", "fame"], entities)
    return (
        '[gather]\nentity = "shop"\ndomain = "truth.csv"\nattributes = { place = ["county", "town"] }\n'
        '[simulation]\ntruth = "truth.csv"\npopularity = "fame"\n'
    )


JOBS: dict[str, Callable[[Path, int], str]] = {"match": match, "label": label, "gather": gather}


def campaign(folder: Path, job: str, rows: int, header: str) -> Path:
    """Write the data and the campaign file. `header` is the file's top, with the budget."""
    path = folder / "campaign.toml"
    path.write_text(f"{header}\n{JOBS[job](folder, rows)}", encoding="utf-8")
    return path


def command(*arguments: object, module: str = "orchestrator") -> float:
    """The processor seconds that a command takes as a whole process."""
    line = [sys.executable, "-m", module, *map(str, arguments)]
    return timed(lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL))


def timed(call: Callable[[], object]) -> float:
    """Processor seconds, with those of the processes that the call waits for."""
    started = time.process_time() + sum(os.times()[2:4])
    call()
    return time.process_time() + sum(os.times()[2:4]) - started


def machine() -> str:
    return f"{os.cpu_count()} cores, Python {sys.version_info.major}.{sys.version_info.minor}"


def _save(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
