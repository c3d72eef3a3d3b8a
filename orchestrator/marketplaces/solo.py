"""Nobody is hired: the owner gives every label, in `review`."""

from collections.abc import Iterator
from typing import NoReturn

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import MarketplaceSettings
from orchestrator.campaign.settings import Settings
from orchestrator.errors import OrchestratorError


class Solo(MarketplaceSettings):
    real_money = False
    invited = True
    poll_seconds = 0

    def connect(self, desk: Desk) -> NoReturn:
        raise OrchestratorError('With kind = "solo" there is no marketplace. Label the data in `orchestrator review`.')

    def conflicts(self, settings: Settings) -> Iterator[tuple[str, str, str]]:
        if settings.job_kind == "gather":
            yield "marketplace", "kind", "a list is gathered by other people. Choose another kind."
