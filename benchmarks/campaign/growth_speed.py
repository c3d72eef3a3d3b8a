"""What it costs to prepare again after 1% more rows, against the first preparation."""

import csv
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.results import arguments, table
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.jobs.base import Context, Job
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.simulation.match import true_pairs
from testbed.generated_records import Shape, generate, paper

COLUMNS = ("Data", "First preparation", "After 1% more rows", "Share", "True pairs among the candidates", "Unchanged")


def hold_back(path: Path, source: Path) -> bytes:
    """Write all but the last hundredth of the source's rows, and return the whole."""
    whole = source.read_bytes()
    rows = list(csv.reader(whole.decode("utf-8-sig").splitlines(keepends=True)))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows[: len(rows) * 100 // 101])
    return whole


def twice(kind: type, settings: object, files: dict[Path, bytes], cache: Path) -> tuple[Job, list[str]]:
    started = time.process_time()
    job = kind(settings, Context(cache=cache))
    first, question = time.process_time() - started, job.problem.question(0)
    asked = [(question, job.content(question))]
    for path, whole in files.items():
        path.write_bytes(whole)
    started = time.process_time()
    job = kind(settings, Context(cache=cache, asked=lambda _: asked))
    again = time.process_time() - started
    kind(settings, Context(cache=cache, asked=lambda _: asked))
    unchanged = time.process_time() - started - again
    return job, [f"{first:.1f} s", f"{again:.1f} s", f"{again / first:.0%}", f"{unchanged:.1f} s"]


def match_row(folder: Path, size: int) -> list[str]:
    generate(folder, Shape(paper, [(1, 1)], 0.15, size))
    left, right = folder / "left.csv", folder / "right.csv"
    files = {path: hold_back(path, path) for path in (left, right)}
    job, times = twice(MatchJob, MatchSettings(left=left, right=right), files, folder / "cache")
    assert isinstance(job, MatchJob)
    candidates = pair_codes(job.problem.left, job.problem.right, len(job.tables.ids))
    found = np.isin(true_pairs(job, folder / "truth.csv"), candidates).mean()
    return [f"Generated papers, {size:,} in each table", *times[:3], f"{found:.2%}", times[3]]


def label_row(folder: Path, source: Path) -> list[str]:
    files = {(items := folder / "items.csv"): hold_back(items, source / "items.csv")}
    settings = LabelSettings(items=items, question="Which is it?", codebook=source / "codebook.csv")
    job, times = twice(LabelJob, settings, files, folder / "cache")
    return [f"`{source.name}`, {len(job.rows()):,} texts", *times[:3], "", times[3]]


def main() -> None:
    parser = arguments(__doc__, needs_data=False)
    parser.add_argument("--size", type=int, default=20_000, help="records in each table")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        rows = [match_row(Path(name), options.size)]
        rows += [label_row(Path(name), options.data / "texts" / "banking")] if options.data else []
    heading = "## Data that grows\n\n`python -m benchmarks.campaign.growth_speed --data DIR`"
    method = "CPU time to load the job. The last column is what loading it costs anyway, with nothing changed."
    print(f"{heading}\n\n{method}\n\n{table(COLUMNS, rows)}")


if __name__ == "__main__":
    main()
