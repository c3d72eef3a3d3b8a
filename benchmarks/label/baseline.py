"""The script that a competent user would write: embeddings, logistic regression and margin sampling."""

from collections.abc import Callable, Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from orchestrator.arrays import Floats, Ints


def baseline(vectors: Floats, answer: Callable[[int], int], batch: int, seed: int) -> Iterator[Ints]:
    """Every item's label after each round. An item is asked about once, and its answer stands."""
    said, guess = np.full(len(vectors), -1), np.zeros(len(vectors), int)
    margin = np.random.default_rng(seed).random(len(vectors))
    while True:
        for at in np.argsort(margin + 2 * (said >= 0))[:batch].tolist():
            said[at] = answer(at)
        if len(set(said[said >= 0])) > 1:
            model = LogisticRegression(C=10, max_iter=200).fit(vectors[said >= 0], said[said >= 0])
            chances = model.predict_proba(vectors)
            margin, guess = np.diff(np.sort(chances)[:, -2:])[:, 0], model.classes_[chances.argmax(axis=1)]
        yield np.where(said >= 0, said, guess)
