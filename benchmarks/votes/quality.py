"""The accuracy and calibration of our votes, beside crowd-kit's Dawid-Skene."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.peers.environments import ask, version
from benchmarks.results import arguments, save, seeds_of, table
from benchmarks.votes.sets import SHAPES, VoteSet, public_sets
from orchestrator.votes.majority import majority
from orchestrator.votes.weighted import weighted

METHODS = "majority", "Dawid-Skene", "`weighted`"


def compare(groups: Mapping[str, Sequence[VoteSet]]) -> dict[str, np.ndarray]:
    """Each group's means, by method: accuracy, Brier score, claimed accuracy and processor seconds."""
    sets = [each for group in groups.values() for each in group]
    requests = [
        {"items": each.items, "classes": each.classes}
        | {"answers": {"task": each.item, "worker": each.worker, "label": each.label}}
        for each in (votes.annotations for votes in sets)
    ]
    scores = (
        [_scored(votes, majority), [*votes.score(np.array(peer["probability"])), peer["seconds"]], _scored(votes)]
        for votes, peer in zip(sets, ask("crowd-kit", requests), strict=True)
    )
    return {name: np.mean([next(scores) for _ in group], axis=0) for name, group in groups.items()}


def _scored(votes: VoteSet, method=weighted) -> list[float]:
    started = time.process_time()
    probability = method(votes.annotations).probability
    return [*votes.score(probability), time.process_time() - started]


def details(means: Mapping[str, np.ndarray]) -> str:
    rows = [
        [name, *(f"{value:.3f}" for value in (*each[:, 0], *each[1:, 1], each[-1, 2]))] for name, each in means.items()
    ]
    return table(["Set", *METHODS, *(f"Brier: {method}" for method in METHODS[1:]), "Claimed"], rows)


def main() -> None:
    options = arguments(__doc__).parse_args()
    public, seeds = public_sets(options.data), seeds_of(options)
    recorded = compare({name: [each] for name, each in public.items()})
    generated = compare({name: [shape.generate(seed) for seed in seeds] for name, shape in SHAPES.items()})
    section = f"""## Accuracy by set

`python -m benchmarks.votes.quality --data DIR`, beside `DawidSkene(n_iter=100)` of crowd-kit {version("crowd-kit")}.
The first three columns are accuracies. The Brier score is summed over the classes, and lower is better. Claimed is the
mean probability that `weighted` gives its own labels, which would equal its accuracy if it were calibrated. The
defaults were chosen with these sets in view. Recorded answers of real workers:

{details(recorded)}

Simulated crowds, in shapes that the recorded sets lack ({len(seeds)} seeds):

{details(generated)}"""
    accuracy = {name: each[:, 0] for name, each in recorded.items()}
    save("votes.quality", section=section, accuracy=accuracy, seconds=sum(each[:, 3] for each in recorded.values()))


if __name__ == "__main__":
    main()
