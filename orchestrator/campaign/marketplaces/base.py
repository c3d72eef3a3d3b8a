"""What a kind of marketplace gives the campaign. Every tick loads this, so it stays light."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from orchestrator.hits.pricing import Tariff
from orchestrator.inputs.sections import Section
from orchestrator.questions import Question

if TYPE_CHECKING:
    from orchestrator.campaign.desk import Desk
    from orchestrator.campaign.funding import Funding
    from orchestrator.campaign.settings import Settings
    from orchestrator.marketplaces.mturk.gateway import Gateway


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


class MarketplaceSettings(Section, ABC):
    """The campaign file's [marketplace] table."""

    real_money: ClassVar[bool] = True
    few_workers: ClassVar[bool] = False  # so a HIT must not shut out most of those seen so far
    invited: ClassVar[bool] = False  # the owner chose the workers, so none is capped or barred by default
    poll_seconds: ClassVar[float] = 30
    why_untaken: ClassVar[str] = "The pay may be too low, the requirements too strict, or workers.max_share too small."
    amendable: ClassVar[frozenset[str]] = frozenset()

    kind: str

    @abstractmethod
    def tariff(self, wanted: Tariff) -> Tariff:
        """The fees and limits to expect, for forecasts that are made without connecting."""

    @abstractmethod
    def connect(self, desk: Desk) -> AbstractContextManager[Marketplace]:
        """Check the endpoint and the credentials. This creates nothing and spends nothing."""

    def conflicts(self, settings: Settings) -> Iterator[tuple[str, str, str]]:
        """The table, the key and the reason, for each other setting that can't be honoured here."""
        if settings.currency != "USD":
            yield "", "currency", f'a marketplace of kind "{self.kind}" keeps its accounts in USD.'
