"""How long the match job takes to prepare and to plan a round, and how many true pairs become candidates."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.match.quality import PUBLIC
from benchmarks.results import PLENTY, arguments, table
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.jobs.base import Context
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import Situation
from orchestrator.simulation.match import crowd, true_pairs
from orchestrator.simulation.rehearsal import USUAL_PRICES, rehearse
from orchestrator.simulation.settings import SimulationSettings
from testbed.generated_records import Shape, generate, paper

SIZES = (10_000, 100_000)
ANSWERS, ROUNDS = 2_000, 2
COLUMNS = ("Tables", "Prepared in", "Candidates", "True pairs among them", "A round planned in", "Peak memory")


def measure(settings: MatchSettings, truth: Path, answers: int) -> list[str]:
    started = time.process_time()
    job = MatchJob(settings, Context())
    prepared, pairs = time.process_time() - started, job.problem
    kept = np.isin(true_pairs(job, truth), pair_codes(pairs.left, pairs.right, len(job.tables.ids))).mean()
    workers = crowd(job, SimulationSettings(truth=truth, accuracy=0.95), 0)
    log = rehearse(job, workers, PLENTY, max_answers=answers, max_rounds=ROUNDS).log
    started = time.process_time()
    job.propose(Situation(log, USUAL_PRICES, PLENTY))
    planned, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return [f"{prepared:.1f} s", f"{pairs.size:,}", f"{kept:.2%}", f"{planned:.2f} s", f"{peak:.2f} GB"]


def row(name: str, settings: MatchSettings, folder: Path, answers: int = ANSWERS) -> list[str]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return [name, *process.submit(measure, settings, folder / "truth.csv", answers).result()]


def generated_row(size: int) -> list[str]:
    with TemporaryDirectory() as name:
        generate(folder := Path(name), Shape(paper, [(1, 1)], 0.15, size))
        settings = MatchSettings(left=folder / "left.csv", right=folder / "right.csv")
        return row(f"{size:,} x {size:,} generated papers", settings, folder)


def main() -> None:
    parser = arguments(__doc__, needs_data=False)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    options = parser.parse_args()
    cases = PUBLIC if options.data else ()
    rows = [
        *(row(case.name, case.settings(options.data), options.data / case.folder, case.answers) for case in cases),
        *map(generated_row, options.sizes),
    ]
    print(
        "## Matching: speed\n\n`python -m benchmarks.match.speed --data DIR`\n\n"
        "CPU time, each row in a process of its own. Preparing is reading the tables and finding the candidates, their "
        "features and the rules; a campaign does it once. The round is planned with the matching benchmark's number "
        f"of answers in hand, or {ANSWERS:,} on generated tables.\n\n{table(COLUMNS, rows)}"
    )


if __name__ == "__main__":
    main()
