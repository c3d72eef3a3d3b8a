"""How long a round of gathering takes to plan, and in how much memory."""

import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import table
from orchestrator.questions import Situation
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import NO_FEE
from testbed.gather_domains import EVENTBRITE, PEOPLE, Recipe, lognormal

FLAT = Recipe("Flat, 30,000", 30_000, [], lognormal(1))
CASES = [(PEOPLE, 100), (EVENTBRITE, 100), (EVENTBRITE, 1000), (FLAT, 1000)]  # with the dollars already spent
ROUNDS = 4


def measure(recipe: Recipe, dollars: int, folder: Path) -> list[object]:
    case = recipe.write(folder)
    played = case.job(0)
    log = rehearse(played, case.crowd(played, 0), 100 * dollars, prices=NO_FEE, max_rounds=ROUNDS).log
    job = case.job(0)
    start = time.process_time()
    proposal = job.propose(Situation(log, NO_FEE, money_left=100 * dollars, round=ROUNDS + 1, rounds_left=25))
    seconds, megabytes = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [
        recipe.name,
        f"{job.domain.size:,}",
        dollars,
        f"{proposal.summary.found:,}",
        f"{seconds:.2f}",
        int(megabytes),
    ]


def main() -> None:
    with TemporaryDirectory() as folder:
        rows = [measure(recipe, dollars, Path(folder)) for recipe, dollars in CASES]
    columns = ["Domain", "Nodes", "Spent, $", "Entities in hand", "CPU seconds", "Peak MB"]
    section = f"""## Gathering: time to plan a round

`python -m benchmarks.gather.speed`. One round of `adaptive` on generated domains, from the raw answers of a simulated
crowd: reading them, merging, fitting, the estimates for `status`, and the plan. Memory is the peak of the whole process
up to that row, the simulated crowd included.

{table(columns, rows)}
"""
    print(section)


if __name__ == "__main__":
    main()
