"""The saved results, in the shapes that the scoreboard, the charts and the README all read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np

from benchmarks.board.charts import Line
from benchmarks.results import load

LEVEL = 0.01  # scores that are closer than this count as level
LEVEL_YIELD = 0.05  # the same for entities, as a share
PUBLISHED = {"Abt-Buy": (0.960, 79_143), "Amazon-Google": (0.971, 144_345), "Spouse": (0.712, 5_529)}  # F1, answers

Runs = Sequence[Mapping[str, Sequence[float]]]  # for each seed: answers, dollars and score at each checkpoint


@dataclass(frozen=True)
class Campaigns:
    """One case of matching or labelling."""

    data: str
    crowd: str
    accuracy: float
    allowed: int
    runs: Runs
    baseline: Runs = ()
    classes: int = 2
    machine: float | None = None  # its score alone

    @property
    def who(self) -> str:
        return f"{100 * self.accuracy:.4g}% right" if self.crowd == "even" else self.crowd

    @property
    def measure(self) -> str:
        return "F1" if self.classes == 2 else "accuracy"

    @property
    def gain(self) -> float:
        """Over the baseline."""
        return self.last("score") - mean(ends(self.baseline))

    @property
    def unaided(self) -> float:
        return mean(run["score"][0] for run in self.runs)

    def last(self, figure: str) -> float:
        return mean(run[figure][-1] for run in self.runs)


@dataclass(frozen=True)
class Yields:
    """Entities, by seed and budget."""

    ours: Sequence[Sequence[int]]
    plain: Sequence[Sequence[int]]
    oracle: Sequence[Sequence[int]] = ()

    def runs(self, method: str) -> list[int]:
        return [run[-1] for run in getattr(self, method)]

    def last(self, method: str) -> float:
        return mean(self.runs(method))

    def over(self, method: str) -> float:
        return self.last("ours") / self.last(method)


def campaigns(job: str) -> list[Campaigns]:
    return [Campaigns(**case) for case in load(f"{job}.quality")["cases"]]


def case(job: str, data: str, crowd: str) -> Campaigns:
    return next(each for each in campaigns(job) if (each.data, each.crowd) == (data, crowd))


def ends(runs: Runs) -> list[float]:
    return [run["score"][-1] for run in runs]


def line(runs: Runs) -> Line:
    dollars, scores = (np.mean([run[figure] for run in runs], axis=0).tolist() for figure in ("dollars", "score"))
    return dollars, scores


def yields(name: str, key: str) -> dict[str, Yields]:
    return {domain: Yields(**found) for domain, found in load(name)[key].items()}


def recorded_lists() -> Yields:
    """Summed over the categories."""
    categories = load("gather.recorded")["categories"].values()
    return Yields(*(np.sum([each[method] for each in categories], axis=0).tolist() for method in ("ours", "plain")))


def simulated_domains() -> dict[str, Yields]:
    return yields("gather.quality", "cities") | yields("gather.quality", "domains")


def peers(data: str, method: str) -> list[float]:
    return [run[method] for run in load("match.peers")["runs"][data]]


def votes() -> dict[str, float]:
    """Mean accuracies over the recorded sets."""
    sets, held_out = load("votes.quality")["accuracy"], load("votes.priors")["accuracy"]
    means = dict(zip(("majority", "crowd-kit", "ours"), np.mean(list(sets.values()), axis=0), strict=True))
    return means | {"held out": mean(held_out[name] for name in sets)}


def crowd_added(gain: float) -> str:
    return "added nothing" if abs(gain) < LEVEL else f"{'added' if gain > 0 else 'cost'} {abs(gain):.3f}"


def standing(gains: Sequence[float], level: float = LEVEL) -> str:
    ahead, behind = sum(gain >= level for gain in gains), sum(gain <= -level for gain in gains)
    return f"ahead in {ahead}, level in {len(gains) - ahead - behind} and behind in {behind}"
