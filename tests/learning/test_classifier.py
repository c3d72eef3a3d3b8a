import numpy as np
import pytest
from scipy.sparse import csr_array

from orchestrator.learning.classifier import fit, fit_binary, label_evidence

ROWS = 4_000


def noisy_labels(weights, error, seed=0):
    """Features, and the log-likelihood of one answer a row that is wrong with this chance."""
    random, classes = np.random.default_rng(seed), weights.shape[1]
    features = random.normal(size=(ROWS, len(weights)))
    truth = (features @ weights + random.gumbel(size=(ROWS, classes))).argmax(1)
    said = (truth + (random.random(ROWS) < error) * random.integers(1, classes, ROWS)) % classes
    return features, np.log(np.where(said[:, None] == np.arange(classes), 1 - error, error / (classes - 1)))


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("weights", [[[-1, 1], [0.5, -0.5]], [[2, -1, -1, 0], [0, 1, -1, 0]]])
def test_it_recovers_the_weights_through_noise(weights, layout):
    weights = np.array(weights, float)
    features, evidence = noisy_labels(weights, 0.2)
    fitted = 5 * fit(layout(5 * features), evidence, np.zeros_like(evidence)).by_class[:, 0]
    assert fitted == pytest.approx(weights, abs=0.25)


@pytest.mark.parametrize("rows", [0, 50])
def test_silence_teaches_nothing(rows):
    assert fit_binary(np.ones((rows, 2)), np.zeros(rows), np.ones(rows)) == pytest.approx(np.zeros((2, 1)))


def test_a_shared_feature_has_one_weight_for_all_classes():
    random = np.random.default_rng(0)
    merit = random.normal(size=(1, ROWS, 5))
    labels = (1.5 * merit[0] + random.gumbel(size=(ROWS, 5))).argmax(1)
    weights = fit(np.ones((ROWS, 1)), label_evidence(labels, 5, 30), np.zeros((ROWS, 5)), shared=merit)
    assert weights.shared[0, 0] == pytest.approx(1.5, abs=0.1)


def test_each_fold_learns_only_from_its_own_rows():
    first = np.arange(200) < 100
    folds = np.column_stack([first, ~first])
    ((yes, no),) = fit_binary(np.ones((200, 1)), np.where(first, 5.0, -5.0), np.zeros(200), folds)
    assert yes == pytest.approx(-no) and yes > 2
