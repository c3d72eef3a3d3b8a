import pytest

from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.marketplaces import retries
from orchestrator.marketplaces.retries import GaveUp, Unreachable, with_backoff


@pytest.mark.parametrize(
    ("failure", "raised", "pauses"),
    [
        (TryAgain, GaveUp, [1, 2, 4, 4]),
        (Unreachable, GaveUp, [1, 2]),
        (GaveUp, GaveUp, []),
        (OrchestratorError, OrchestratorError, []),
    ],
)
def test_only_passing_faults_are_retried_and_the_pause_doubles(monkeypatch, failure, raised, pauses):
    slept = []
    monkeypatch.setattr(retries, "sleep", slept.append)

    def fail():
        raise failure("No.")

    with pytest.raises(OrchestratorError) as caught:
        with_backoff(fail, attempts=5, first_pause=1)
    assert (caught.type, slept) == (raised, pauses)
