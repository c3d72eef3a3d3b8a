"""A dry run: our own market, embedded on loopback, with simulated workers and a clock of its own."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic import Field

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace, MarketplaceSettings
from orchestrator.campaign.settings import Settings
from orchestrator.hits.pricing import Tariff
from orchestrator.marketplaces.self_hosted import connect_to_market
from orchestrator.money import Fees
from orchestrator.questions import Question

if TYPE_CHECKING:
    from orchestrator.simulation.market.embedded import EmbeddedMarket


@dataclass
class SimulatedMarketplace(Marketplace):
    desk: Desk
    market: EmbeddedMarket

    def pass_time(self) -> None:
        """Live through the whole life of the open HITs, so that each ends full or expired."""
        if not self.desk.books.hits.in_state("open"):
            return
        from orchestrator.simulation.market.workforce import Workforce

        Workforce(self.market, self.desk.crowd, self.desk.books.hits.current).work()
        self.market.advance(self.desk.settings.rounds.hit_lifetime_hours * 3600 + 1)
        self.gateway.account()  # any reply tells the gateway the time

    def answers_left(self, question: Question, answered: Collection[str]) -> int | None:
        return self.desk.crowd.answers_left(question, answered) if self.desk.settings.replay else None


class Simulated(MarketplaceSettings):
    real_money = False
    real_workers = False
    few_workers = True
    poll_seconds = 0

    fee_percent: Decimal | None = Field(None, ge=0)
    """A flat fee on every payment. Left out, MTurk's rules for fees apply."""

    @property
    def fees(self) -> Fees:
        return Fees() if self.fee_percent is None else Fees.flat(self.fee_percent)

    def tariff(self, wanted: Tariff) -> Tariff:
        return replace(wanted, fees=self.fees if wanted.hourly else Fees.flat(0))

    @contextmanager
    def connect(self, desk: Desk) -> Iterator[Marketplace]:
        from orchestrator.simulation.market.embedded import EmbeddedMarket

        with (
            EmbeddedMarket(desk.folder / "market", desk.settings.tariff().fees) as market,
            connect_to_market(desk, market.url, (market.key_id, market.secret)) as usual,
        ):
            yield SimulatedMarketplace(usual.gateway, usual.funding, "the embedded market", usual.account, desk, market)

    def conflicts(self, settings: Settings) -> Iterator[tuple[str, str, str]]:
        """A dry run may rehearse a campaign in any currency."""
        return iter(())
