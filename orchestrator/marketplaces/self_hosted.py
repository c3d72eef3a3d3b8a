"""People whom the owner invites to `orchestrator market serve`."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace, MarketplaceSettings
from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.mturk.client import MturkClient
from orchestrator.marketplaces.mturk.funding import RequesterFunding
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.money import Fees
from orchestrator.questions import Question

KEYS = "`orchestrator market keys` prints it."


@dataclass
class OwnMarket(Marketplace):
    """A connection to `market serve`. A recruiter needs more of its gateway than a campaign does."""

    gateway: MturkGateway


@contextmanager
def connect_to_market(desk: Desk, url: str, keys: tuple[str, str] | None = None) -> Iterator[OwnMarket]:
    """Our own market. Its keys never fall back to Amazon's chain, which could send those elsewhere."""
    key_id, secret = keys or (
        desk.credentials.require("ORCHESTRATOR_MARKET_KEY_ID", KEYS),
        desk.credentials.require("ORCHESTRATOR_MARKET_SECRET", KEYS),
    )
    url = url.rstrip("/")
    with closing(MturkClient(url, {"aws_access_key_id": key_id, "aws_secret_access_key": secret})) as client:
        gateway = MturkGateway(client, ours=True)
        account = gateway.account()
        if account.fees is None:
            raise OrchestratorError(f'{url} is not `orchestrator market serve`. For other servers, use kind = "mturk".')
        yield OwnMarket(gateway, RequesterFunding(desk.books, gateway, account.fees), url, account.id)


@dataclass
class Team(Marketplace):
    desk: Desk

    @cached_property
    def _size(self) -> int | None:
        return self.gateway.account().team

    @cached_property
    def _barred(self) -> set[str]:
        return set(self.desk.books.store.column("SELECT worker FROM workers WHERE barred"))

    def answers_left(self, question: Question, answered: Collection[str]) -> int | None:
        """A further opinion needs someone who has not given one. A first can wait for people to be invited."""
        if not answered or self._size is None:
            return None
        return max(0, self._size - len(self._barred.union(answered)))


class SelfHosted(MarketplaceSettings):
    few_workers = True
    invited = True
    poll_seconds = 3
    why_untaken = (
        "Check that people have links (`orchestrator market invite`) and can reach the server. "
        "A question that needs three votes needs three people."
    )

    url: str

    @property
    def fees(self) -> Fees:
        return Fees.flat(0)

    @contextmanager
    def connect(self, desk: Desk) -> Iterator[Marketplace]:
        with connect_to_market(desk, self.url) as marketplace:
            gateway = marketplace.gateway
            yield Team(gateway, marketplace.funding, marketplace.endpoint, marketplace.account, desk)
