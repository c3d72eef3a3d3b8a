"""Gathering: how often the intervals for what remains and for the next $10 hold, on simulated and recorded crowds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.gather.recorded import categories, names_in
from benchmarks.results import arguments, save, table
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.summary import summarise
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.questions import USUAL_PRICES, Estimate
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.recorded_lists import recorded
from orchestrator.simulation.rehearsal import FRESH, rehearse
from testbed.gather_baselines import NO_FEE, Unwatched
from testbed.gather_domains import RECIPES, Case, Popularity, Recipe, cities, lognormal, some_cities, sparse, zipf

STAGES = {5: 2, 40: 3, 100: 4}  # the dollars at which the estimates are read, and the rounds that lead up to each
LANDMARKS = Path(__file__).parents[2] / "config" / "data" / "landmarks"
LARGEST = 20_000  # entities in a generated domain, for the sake of time
SHAPES = [[], [(40,)], [(6, 60)], [(4, 20, 400)], [(7,), (9,)], [(5, 40), (6,)]]
POPULARITIES: dict[str, Popularity] = {
    "gamma": lambda rng, size: rng.gamma(0.3, size=size) + 1e-9,
    "two tiers": lambda rng, size: np.where(rng.random(size) < 0.1, 100.0, 1.0),
    "log-uniform": lambda rng, size: 10 ** rng.uniform(0, 4, size),
    "Zipf-Mandelbrot": lambda rng, size: (rng.permutation(size) + 30.0) ** -2,
    "mild Zipf": zipf(0.6),
    "wide lognormal": lognormal(2.5),
}
COLUMNS = ["Readings", "What remains held", "Lower bound / truth", "With an upper bound", "Next $10 held", "Its width"]


@dataclass(frozen=True)
class Reading:
    """The estimates at one point of a rehearsal, and the truth."""

    domain: str
    crowd: str
    dollars: int
    found: int
    remaining: Estimate
    truly_remaining: int
    next_10: Estimate
    truly_next: int


def play(
    job: GatherJob, crowd: Crowd, real: Callable[[EntitySet], int], size: int, names: tuple[str, str]
) -> Iterator[Reading]:
    """Each stage ends as a campaign does. Then its budget is raised by $10, for two more rounds."""
    prices, played = NO_FEE if job.settings.sets_own_prices else USUAL_PRICES, FRESH
    for dollars, rounds in STAGES.items():
        cap = played.rounds + rounds
        played = rehearse(Unwatched(job.engine), crowd, 100 * dollars, prices=prices, max_rounds=cap, after=played)
        gains = job.engine.expected_gains(played.log)
        estimates, found = summarise(gains, prices).estimates, real(gains.richness.entity_set)
        budget, cap = round(played.spent) + 1000, played.rounds + 2
        played = rehearse(Unwatched(job.engine), crowd, budget, prices=prices, max_rounds=cap, after=played)
        added = real(job.engine.entity_set(played.log)) - found
        yield Reading(*names, dollars, found, estimates["remaining"], size - found, estimates["next_10"], added)


def simulated(cases: Sequence[Case], seed: int) -> Iterator[Reading]:
    """Each domain has both crowds, one at each kind of prices."""
    for at, case in enumerate(cases):
        for turn, (name, accuracy) in enumerate({"Flawless": 1, "Realistic": None}.items()):
            job = case.job(seed, prices=("time", "paper")[(at + turn + seed) % 2])
            crowd = case.crowd(job, seed, accuracy)
            recognise = cache(crowd.world.recognise)

            def real(rows: EntitySet, recognise: Callable[[Mention], int | None] = recognise) -> int:
                return len(set(map(recognise, rows.mentions(range(len(rows.entities))))) - {None})

            yield from play(job, crowd, real, len(crowd.world.inside(job.domain.root)), (case.name, name))


def familiar(data: Path, folder: Path) -> list[Case]:
    attributes = {"place": ["province", "district"], "kind": ["kind"]}
    landmarks = Case("Landmarks", LANDMARKS / "truth.csv", attributes, "visitors", LANDMARKS / "domain.csv")
    return [*cities(data), landmarks, *(recipe.write(folder) for recipe in RECIPES if recipe.entities < LARGEST)]


def held_out(data: Path, folder: Path, seed: int) -> list[Case]:
    """Families that played no part in choosing the method. Each seed draws other sizes and shapes."""
    rng, cases = np.random.default_rng(seed), [sparse(folder, seed), some_cities(data, folder, 2)]
    for (name, popularity), shape in zip(POPULARITIES.items(), rng.permutation(len(SHAPES)), strict=True):
        size = round(np.exp(rng.uniform(np.log(200), np.log(LARGEST))))
        recipe = Recipe(name, size, SHAPES[shape], popularity, unevenness=rng.uniform(0.3, 1.5), fame=rng.uniform(0, 1))
        cases.append(recipe.write(folder, seed))
    return cases


def free_lists(data: Path, folder: Path, seed: int) -> Iterator[Reading]:
    """One who runs dry "can't name more", or in the harder case says that there are no more."""
    for case, size in categories(data, folder):
        for name, says_no_more in {"Recorded": False, 'Recorded, saying "no more"': True}.items():
            job = case.job(seed, prices="time")
            crowd = recorded(job, case.truth, seed)
            crowd.says_no_more = says_no_more
            yield from play(job, crowd, names_in, size, (case.name, name))


def scores(readings: Sequence[Reading]) -> list[object]:
    ratios = [each.remaining.low / each.truly_remaining for each in readings if each.truly_remaining]
    return [
        len(readings),
        f"{mean(each.remaining.low <= each.truly_remaining <= each.remaining.upper for each in readings):.0%}",
        f"{median(ratios or [1]):.2f}",
        sum(each.remaining.high is not None for each in readings),
        f"{mean(each.next_10.low <= each.truly_next <= each.next_10.upper for each in readings):.0%}",
        f"{median((each.next_10.upper - each.next_10.low) / max(each.next_10.value, 1) for each in readings):.2f}",
    ]


def grouped(readings: Sequence[Reading], key: Callable[[Reading], str]) -> list[list[object]]:
    names = dict.fromkeys(map(key, readings))
    return [[name, *scores([each for each in readings if key(each) == name])] for name in names]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=2, help="the one seed that is run")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        data, folder, seed = options.data, Path(temporary), options.seed
        known = list(simulated(familiar(data, folder), seed))
        fresh = list(simulated(held_out(data, folder, seed), seed))
        real = list(free_lists(data, folder, seed))
    every = known + fresh + real
    rows = [["All", *scores(every)], ["Familiar domains", *scores(known)], ["Held-out domains", *scores(fresh)]]
    rows += grouped(every, lambda each: each.crowd) + grouped(every, lambda each: f"At ${each.dollars}")
    spends = " / ".join(f"${dollars}" for dollars in STAGES)
    section = f"""## How often the estimates held

`python -m benchmarks.gather.remaining --data DIR --seed {seed}`. Each rehearsal is read at {spends},
and each time is given $10 more. The truth counts real, distinct entities. "Lower bound / truth" is a median, and so is
the interval's width, as a multiple of the forecast. The method was chosen on the
familiar domains and five of the recorded categories. The held-out domains have other laws of popularity, and each seed
draws their sizes and shapes. Seeds 0 and 1 were in view for the last two constants.

{table(["", *COLUMNS], rows)}
"""
    print(table(["Domain", *COLUMNS], grouped(every, lambda each: each.domain)))
    save("gather.remaining", section=section)


if __name__ == "__main__":
    main()
