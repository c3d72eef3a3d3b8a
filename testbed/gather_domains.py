"""The domains that the gathering benchmarks run on: the cities, and generated ones of many shapes."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orchestrator.engines.crowdgather.domain import Hierarchy
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.jobs.gather.settings import GatherSettings
from orchestrator.simulation.gather import Gatherers, simulated
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.worlds import draw_leaves, draw_names

Popularity = Callable[[np.random.Generator, int], np.ndarray]


@dataclass(frozen=True)
class Case:
    name: str
    truth: Path
    attributes: dict[str, list[str]]
    popularity: str = "popularity"
    domain: Path | None = None  # left out: the paths in `truth`

    def job(self, seed: int, strategy: str = "adaptive", prices: str = "paper") -> GatherJob:
        domain = (self.domain or self.truth) if self.attributes else None
        settings = GatherSettings(
            entity="thing", domain=domain, attributes=self.attributes, prices=prices, strategy=strategy
        )
        return GatherJob(settings, Context(seed))

    def crowd(self, job: GatherJob, seed: int, accuracy: float | None = 1) -> Gatherers:
        return simulated(job, SimulationSettings(truth=self.truth, popularity=self.popularity, accuracy=accuracy), seed)


def cities(data: Path) -> list[Case]:
    attributes = {"location": ["continent", "country", "region"]}
    columns = ("population", "population_squared")
    return [Case(f"Cities, {column}", data / "cities" / "cities.csv", attributes, column) for column in columns]


def uniform(rng: np.random.Generator, size: int) -> np.ndarray:
    return 10 - rng.uniform(0, 10, size)


def zipf(power: float) -> Popularity:
    return lambda rng, size: (rng.permutation(size) + 1.0) ** -power


def lognormal(spread: float) -> Popularity:
    return lambda rng, size: rng.lognormal(0, spread, size)


@dataclass(frozen=True)
class Recipe:
    name: str
    entities: int
    levels: Sequence[Sequence[int]]  # for each attribute, the number of values at each level
    popularity: Popularity
    unevenness: float = 0.8  # of the values' shares
    clusters: int = 1  # each has shares of its own, so with several the attributes go together
    fame: float = 0.0  # the spread of a factor on popularity that the entities of one leaf share

    def write(self, folder: Path, seed: int = 0) -> Case:
        rng = np.random.default_rng([seed, *self.name.encode()])
        trees = [_tree(letter, sizes, rng) for letter, sizes in zip("abcdef", self.levels, strict=False)]
        size = self.entities // self.clusters
        leaves = [
            np.concatenate([draw_leaves(tree, size, rng, self.unevenness) for _ in range(self.clusters)])
            for tree in trees
        ]
        weights = self.popularity(rng, size * self.clusters)
        for tree, values in zip(trees[:1], leaves, strict=False):
            weights *= rng.lognormal(0, self.fame, len(tree))[values]
        return _case(folder, self.name, trees, leaves, weights, rng)


EVENTS = [(63, 1709, 10739), (19,), (2, 31)]  # 8.5 million nodes, as in the paper's Eventbrite
EVENTBRITE = Recipe("Like Eventbrite", 57_805, EVENTS, uniform, unevenness=1.2)
PEOPLE = Recipe("Like People", 1_245, [(4,), (5,)], lognormal(1), unevenness=0.1)
RECIPES = [
    PEOPLE,
    Recipe("Like People, steep", 3_000, [(4,), (5,)], zipf(1.5), unevenness=0.3),
    EVENTBRITE,
    Recipe("Like Eventbrite, steep", 57_805, EVENTS, zipf(1.5), unevenness=1.2, clusters=5),
    Recipe("Flat", 3_000, [], zipf(1)),
    Recipe("One level, steep", 4_000, [(120,)], zipf(2), unevenness=1),
    Recipe("Three levels, mostly empty", 3_000, [(8, 100, 3000)], zipf(1.3), unevenness=1.4),
    Recipe("Two levels, famous places", 8_000, [(12, 200)], lognormal(2), fame=2),
    Recipe("Three attributes, dense", 10_000, [(5, 30), (8,), (3, 12)], zipf(1.2)),
    Recipe("Three attributes, clustered", 2_500, [(10, 80), (12,), (20,)], lognormal(3), unevenness=1.5, clusters=6),
    Recipe("Small enough to exhaust", 400, [(5, 25), (4,)], zipf(1.5)),
]


def sparse(folder: Path, number: int) -> Case:
    """One of a family: a few thousand entities of steep popularity, in countries of very uneven size under regions.

    Countries differ in fame too, and the large ones may be the famous or the obscure.
    """
    rng = np.random.default_rng([number, *b"sparse"])
    tree, size = _tree("a", (rng.integers(5, 13), rng.integers(120, 320)), rng), int(rng.integers(2000, 5000))
    leaves = draw_leaves(tree, size, rng, rng.uniform(1, 1.9))
    popularity = zipf(rng.uniform(1.2, 2.5)) if number % 2 else lognormal(rng.uniform(2, 4.5))
    fame = rng.lognormal(0, rng.uniform(0, 2), len(tree))[leaves] * np.bincount(leaves)[leaves] ** rng.uniform(
        -0.5, 0.5
    )
    return _case(folder, f"Sparse {number}", [tree], [leaves], popularity(rng, size) * fame, rng)


def some_cities(data: Path, folder: Path, power: float, size: int = 3200) -> Case:
    """A random sample of the cities, by continent and country, whose popularity is that power of their population."""
    rng, table = np.random.default_rng(0), read_table(data / "cities" / "cities.csv")
    columns = ["continent", "country"]
    paths = list(zip(*map(table.column, columns), strict=True))
    tree, chosen = Hierarchy(columns, paths), rng.choice(len(paths), size, replace=False)
    leaves = np.array([tree.paths.index(paths[at]) for at in chosen])
    weights = (np.array(table.numbers("population"))[chosen] + 1) ** power
    return _case(folder, f"{size:,} cities, population to the power {power}", [tree], [leaves], weights, rng)


def _case(
    folder: Path,
    name: str,
    trees: Sequence[Hierarchy],
    leaves: Sequence[np.ndarray],
    weights: np.ndarray,
    rng: np.random.Generator,
) -> Case:
    columns = [column for tree in trees for column in tree.columns]
    truth, domain = folder / f"{name}.csv", folder / f"{name} domain.csv"
    rows = zip(draw_names(len(weights), rng), weights, *leaves, strict=True)
    _write(truth, ["name", "popularity", *columns], [[n, w, *_cells(trees, place)] for n, w, *place in rows])
    longest = max((len(tree.leaves) for tree in trees), default=0)
    _write(domain, columns, [_cells(trees, [t.leaves[at % len(t.leaves)] for t in trees]) for at in range(longest)])
    return Case(name, truth, {tree.columns[0]: list(tree.columns) for tree in trees}, domain=domain)


def _tree(letter: str, sizes: Sequence[int], rng: np.random.Generator) -> Hierarchy:
    """Every value has a child, and some have many."""
    paths: list[tuple[str, ...]] = [()]
    for depth, size in enumerate(sizes, 1):
        weights = rng.lognormal(0, 1, len(paths))
        children = 1 + rng.multinomial(size - len(paths), weights / weights.sum())
        paths = [
            (*path, f"{letter}{depth}-{child}")
            for path, count in zip(paths, children, strict=True)
            for child in range(count)
        ]
    return Hierarchy([f"{letter}{depth}" for depth in range(1, len(sizes) + 1)], paths)


def _cells(trees: Sequence[Hierarchy], place: Sequence[int]) -> list[str]:
    return [text for tree, value in zip(trees, place, strict=True) for text in tree.paths[value]]


def _write(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
