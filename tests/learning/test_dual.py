import numpy as np
import pytest
from scipy.sparse import csr_array

from orchestrator.learning.classifier import fit, label_evidence
from orchestrator.learning.dual import fit_dual


@pytest.mark.parametrize("classes", [2, 5])
def test_the_dual_form_finds_the_same_weights(classes):
    random = np.random.default_rng(classes)
    design, shared = random.normal(0, 0.3, (40, 90)).astype(np.float32), random.normal(size=(1, 40, classes))
    evidence, offset = (
        label_evidence(random.integers(classes, size=40), classes, 4.0),
        random.normal(size=(40, classes)),
    )
    kept = random.random((40, 3)) < 0.8
    coefficients, factors = fit_dual([csr_array(design[:, :50]), design[:, 50:]], evidence, offset, kept, shared)
    expected = fit(design.astype(float), evidence, offset, kept, shared)
    assert np.tensordot(design.T, coefficients, 1) == pytest.approx(expected.by_class, abs=0.04)
    assert factors == pytest.approx(expected.shared, abs=0.04)
