"""The prior of a vote that has none for its items, chosen on all recorded sets but the one that is scored."""

from itertools import product

import numpy as np

from benchmarks.results import arguments, save
from benchmarks.votes.sets import VoteSet, public_sets, text_set
from orchestrator.votes.model import AnnotatorModel, Prior
from orchestrator.votes.perception import UNANCHORED
from orchestrator.votes.weighted import with_unseen_errors

SPREADS = list(product([0.3, 0.5, 0.7], [0.35, 0.5, 0.7]))  # of noise and of bias
ALLOWANCES = np.arange(0, 1.55, 0.05)


def scores(votes: VoteSet) -> np.ndarray:
    """Accuracy, Brier score and claimed accuracy, by spreads and allowance."""
    priors = (Prior(perception=UNANCHORED._replace(noise_spread=noise, bias_spread=bias)) for noise, bias in SPREADS)
    models, tally = (AnnotatorModel(votes.annotations, prior) for prior in priors), votes.annotations.tally()
    return np.array([[votes.score(with_unseen_errors(model, tally, each)) for each in ALLOWANCES] for model in models])


def best(runs: np.ndarray) -> tuple[int, int]:
    """The places of the spreads and the allowance with the lowest mean Brier score."""
    spreads, allowance = np.unravel_index(runs[..., 1].mean(0).argmin(), runs.shape[1:3])
    return int(spreads), int(allowance)


def main() -> None:
    options = arguments(__doc__).parse_args()
    sets = public_sets(options.data) | {"book": text_set(options.data / "texts" / "book")}
    runs = np.array([scores(votes) for votes in sets.values()])
    chosen = [best(np.delete(runs, at, 0)) for at in range(len(sets))]
    held_out = np.array([run[choice] for run, choice in zip(runs, chosen, strict=True)])
    for name, (spreads, allowance), (accuracy, _, claimed) in zip(sets, chosen, held_out, strict=True):
        print(f"{name}: {accuracy:.3f}, claimed {claimed:.3f}, with {SPREADS[spreads]} and {ALLOWANCES[allowance]:.2f}")
    save("votes.priors", accuracy=dict(zip(sets, held_out[:, 0], strict=True)))


if __name__ == "__main__":
    main()
