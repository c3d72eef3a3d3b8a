"""Entities for the money from simulated crowds, beside always asking for anything, and an oracle."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, save, seeds_of
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import NO_FEE, Trial, Unwatched, oracle, root_only
from testbed.gather_domains import RECIPES, Case, cities, some_cities, sparse

BUDGET, ROUNDS = 10_000, 25
CURVE = (1_000, 2_500, 5_000, BUDGET)  # cents, each a campaign of its own
SPARSE = range(100, 106)  # of the family; those below 100 are for development


def named_cities(data: Path) -> list[Case]:
    return [replace(case, name=f"Cities, {slope}") for case, slope in zip(cities(data), ("mild", "steep"), strict=True)]


def gathered(case: Case, seed: int, budget: int, accuracy: float | None = 1) -> tuple[int, int]:
    """The real, distinct entities that a campaign exports, and its rows."""
    job = case.job(seed)
    crowd = case.crowd(job, seed, accuracy)
    log = rehearse(Unwatched(job.engine), crowd, budget, prices=NO_FEE, max_rounds=ROUNDS).log
    entity_set = job.engine.richness(log).entity_set
    exported = entity_set.mentions(range(len(entity_set.entities)))
    return len(set(map(crowd.world.recognise, exported)) - {None}), len(exported)


def measure(case: Case, seeds: range, budgets: Sequence[int] = (BUDGET,)) -> dict[str, list[list[int]]]:
    """With a flawless crowd, by method, seed and budget."""
    world = case.crowd(case.job(0), 0).world
    methods = {
        "ours": lambda seed, budget: gathered(case, seed, budget)[0],
        "plain": lambda seed, budget: root_only(Trial(world, budget, seed)),
        "oracle": lambda seed, budget: oracle(Trial(world, budget, seed)),
    }
    return {name: [[run(seed, budget) for budget in budgets] for seed in seeds] for name, run in methods.items()}


def main() -> None:
    options = arguments(__doc__).parse_args()
    real, seeds = named_cities(options.data), seeds_of(options)
    with TemporaryDirectory() as name:
        folder = Path(name)
        others = [*(recipe.write(folder) for recipe in RECIPES), *(sparse(folder, number) for number in SPARSE)]
        domains = {case.name: measure(case, seeds) for case in (*others, some_cities(options.data, folder, 2))}
    save(
        "gather.quality",
        dollars=[cents // 100 for cents in CURVE],
        rounds=ROUNDS,
        cities={case.name: measure(case, seeds, CURVE) for case in real},
        realistic={case.name: [gathered(case, seed, BUDGET, None) for seed in seeds] for case in real},
        domains=domains,
    )


if __name__ == "__main__":
    main()
