"""The accuracy and calibration of our votes, beside crowd-kit's Dawid-Skene."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.results import arguments, publish, table
from benchmarks.votes import crowd_kit
from benchmarks.votes.sets import SHAPES, VoteSet, public_sets
from orchestrator.votes.majority import majority
from orchestrator.votes.weighted import weighted

SEEDS = range(5)
METHODS = {
    "majority": lambda annotations: majority(annotations).probability,
    "Dawid-Skene": crowd_kit.probability,
    "weighted": lambda annotations: weighted(annotations).probability,
}
ALLOWED_SHORTFALL = 0.01


def compare(groups: Mapping[str, Sequence[VoteSet]]) -> str:
    """A table with a row for each group of sets, and a line that says where we fall short."""
    scores = {
        name: np.array([[each.score(vote(each.annotations)) for vote in METHODS.values()] for each in sets])
        for name, sets in groups.items()
    }
    means = {name: runs.mean(0) for name, runs in scores.items()}  # each by method and measure
    rows = [[name, *_cells(mean), _lead(scores[name])] for name, mean in means.items()]
    overall = np.mean(list(means.values()), axis=0)
    rows.append(["**Mean**", *_cells(overall), _lead(overall[None])])
    columns = [f"{measure}: {method}" for measure in ("Accuracy", "Brier") for method in METHODS]
    behind = [name for name, (_, peer, ours) in means.items() if ours[0] < peer[0] - ALLOWED_SHORTFALL]
    vaguer = [name for name, (_, peer, ours) in means.items() if ours[1] > peer[1]]
    return (
        f"{table(['Set', *columns, 'Claimed', 'Lead in accuracy'], rows)}\n\n"
        f"More than {ALLOWED_SHORTFALL} under Dawid-Skene in accuracy: {'; '.join(behind) or 'none'}."
        f" A worse Brier score: {'; '.join(vaguer) or 'none'}."
    )


def _cells(means: np.ndarray) -> list[str]:
    return [f"{value:.3f}" for value in (*means[:, :2].T.ravel(), means[-1, -1])]


def _lead(runs: np.ndarray) -> str:
    leads = runs[:, 2, 0] - runs[:, 1, 0]
    return f"{leads.mean():+.3f}" + (f" ± {leads.std(ddof=1):.3f}" if len(leads) > 1 else "")


def main() -> None:
    options = arguments(__doc__).parse_args()
    public = public_sets(options.data)
    section = f"""## Votes

`python -m benchmarks.votes.quality --data DIR`, beside `DawidSkene(n_iter=100)` of crowd-kit 1.4.2 in the same run.
The Brier score is summed over the classes, and lower is better. Claimed is the mean probability that `weighted`
gives its own labels, which would equal its accuracy if it were calibrated. One set of defaults serves all. It
was chosen while looking at these public sets and at other seeds of the generated ones, so none is held out.

Recorded answers of real workers, with repeats of a task and worker dropped:

{compare({name: [each] for name, each in public.items()})}

The same, cut to three answers a task ({len(SEEDS)} seeds):

{compare({name: [each.thinned(3, seed) for seed in SEEDS] for name, each in public.items()})}

Simulated crowds, in shapes that the recorded sets lack ({len(SEEDS)} seeds):

{compare({name: [shape.generate(seed) for seed in SEEDS] for name, shape in SHAPES.items()})}"""
    publish("votes", section, write=options.write)


if __name__ == "__main__":
    main()
