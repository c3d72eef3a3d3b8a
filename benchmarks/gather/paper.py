"""CrowdGather as published: its policies' yields, and its estimators' errors."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.gather.quality import BUDGET, named_cities
from benchmarks.results import arguments, save, seeds_of, spread, table
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.published import estimators
from orchestrator.engines.crowdgather.queries import PAPER_SHAPES, Shape
from orchestrator.simulation.worlds import World
from testbed.gather_baselines import BASELINES, Trial
from testbed.gather_domains import EVENTBRITE, PEOPLE, Case


def report(cases: Sequence[Case], seeds: range) -> dict[str, object]:
    worlds = [case.crowd(case.job(0), 0).world for case in cases]
    found = {
        name: [[policy(Trial(world, BUDGET, seed)) for seed in seeds] for world in worlds]
        for name, policy in BASELINES.items()
        if name != "Oracle"
    }
    rows = [[name, *(spread(runs, 0) for runs in each)] for name, each in found.items()]
    errors = [
        [*shape, *(" / ".join(f"{error:.2f}" for error in _errors(world, shape)) for world in worlds)]
        for shape in PAPER_SHAPES
    ]
    names = [case.name for case in cases]
    section = f"""## Replication: the paper's policies and estimators

`python -m benchmarks.gather.paper --data DIR`, over {len(seeds)} seeds.
Entities for ${BUDGET // 100} from a simulated, flawless crowd, at the paper's prices.
"Root only" is the [scoreboard](../scoreboard.md#gathering)'s plain lists, on the same seeds.
GSExact looks at the draws before it chooses. The paper's own data could not be found; on it, the paper has
1,213 (GSNewR), 1,575 (GSExact) and 913 (root only) for Eventbrite, and 322 (GSChao) and 592 (GSExact) for People.

{table(["Policy", *names], rows)}

The estimators' mean absolute relative error, as in the paper's Tables 1 and 3: Chao92Shen / HwangShen / NewRegr. Ten
queries are run at each of the ten fullest top-level nodes, and each from the second on is forecast from those before.

{table(["k", "l", *names], errors)}
"""
    return {"section": section, "steep_cities": {name: found[name][0] for name in estimators.ESTIMATORS}}


def _errors(world: World, shape: Shape) -> np.ndarray:
    nodes = sorted(world.domain.children(world.domain.root), key=lambda node: -len(world.inside(node)))[:10]
    return np.mean([error for seed, node in enumerate(nodes) for error in _errors_at(world, node, shape, seed)], 0)


def _errors_at(world: World, node: Node, shape: Shape, seed: int) -> list[list[float]]:
    trial, errors = Trial(world, BUDGET, seed), []
    for _ in range(10):
        counts = tuple(sorted(trial.mentions[trial.mentions > 0].tolist()))
        drawn = trial.draw(trial.pool(node, shape), shape.k)
        new = np.sum(trial.mentions[drawn] == 0)
        if counts:
            forecasts = [estimators.gain(each, counts, *shape)[0] for each in estimators.ESTIMATORS.values()]
            errors.append([abs(forecast - new) / max(new, 1) for forecast in forecasts])
        trial.take(node, shape, drawn)
    return errors


def main() -> None:
    options = arguments(__doc__).parse_args()
    with TemporaryDirectory() as folder:
        cases = [named_cities(options.data)[1], EVENTBRITE.write(Path(folder)), PEOPLE.write(Path(folder))]
        save("gather.paper", **report(cases, seeds_of(options)))


if __name__ == "__main__":
    main()
