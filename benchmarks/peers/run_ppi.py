"""90% intervals for a share from simple random samples: by PPI++ (Angelopoulos et al. 2023), and by labels alone."""

import json
import sys

import numpy as np
from ppi_py import classical_mean_ci, ppi_mean_ci


def intervals(truth: list[int], chance: list[float], labels: int, draws: int) -> dict:
    true, predicted, found = np.array(truth, float), np.array(chance), {"PPI++": [], "labels alone": []}
    for seed in range(draws):
        sample, rest = np.split(np.random.default_rng(seed).permutation(len(true)), [labels])
        powered = ppi_mean_ci(true[sample], predicted[sample], predicted[rest], alpha=0.1)
        found["PPI++"].append(np.ravel(powered).tolist())
        found["labels alone"].append(np.ravel(classical_mean_ci(true[sample], alpha=0.1)).tolist())
    return found


if __name__ == "__main__":
    print(json.dumps(intervals(**json.load(sys.stdin))))
