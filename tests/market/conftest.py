import pytest

from orchestrator.money import Fees
from orchestrator.simulation.market.embedded import EmbeddedMarket
from tests.market.harness import Place


@pytest.fixture
def place(tmp_path):
    """A market with Amazon's fees, a stock boto3 client for it, and a way to make workers."""
    with EmbeddedMarket(tmp_path / "market", Fees()) as market, Place(market) as place:
        yield place
