"""What a kind of marketplace gives the campaign. Every tick loads this, so it stays light."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import cast

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.funding import Funding
from orchestrator.campaign.marketplaces.gateway import Gateway
from orchestrator.campaign.records import Outlook, Team
from orchestrator.campaign.settings import MarketplaceTable, Settings
from orchestrator.questions import Question


@dataclass
class Marketplace:
    """A connection: where the pages are, and who pays."""

    gateway: Gateway
    funding: Funding
    endpoint: str  # the campaign is bound to these two
    account: str

    def pass_time(self) -> None:
        """Simulated workers do their work now. People need no prompting."""

    def answers_left(self, question: Question, answered: Collection[str]) -> int | None:
        """How many more answers can be had. None: as many as we like."""
        return None

    def team(self) -> Team | None:
        """Who can take the campaign's HITs now. None: anybody may turn up."""
        return None

    def announce(self, outlook: Outlook) -> None:
        """Tell waiting workers whether more will come."""

    def preflight(self) -> tuple[dict[str, str], list[str]]:
        """Facts and warnings for `check`, at no cost. Raises whatever would keep the campaign from running."""
        return self.funding.preflight()


class MarketplaceSettings(MarketplaceTable):
    """A kind of marketplace: the keys of its [marketplace] table, and how to connect to it."""

    @abstractmethod
    def connect(self, desk: Desk) -> AbstractContextManager[Marketplace]:
        """Check the endpoint and the credentials. This creates nothing and spends nothing."""

    def conflicts(self, settings: Settings) -> Iterator[tuple[str, str, str]]:
        """The table, the key and the reason, for each other setting that can't be honoured here."""
        if settings.currency != "USD":
            yield "", "currency", f'a marketplace of kind "{self.kind}" keeps its accounts in USD.'


def connect(desk: Desk) -> AbstractContextManager[Marketplace]:
    """Connect to the marketplace that the campaign file names."""
    return cast(MarketplaceSettings, desk.settings.marketplace).connect(desk)  # the registry holds no other kind
