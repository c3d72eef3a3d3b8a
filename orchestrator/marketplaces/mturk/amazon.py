"""Amazon's own endpoints, or any that is compatible with them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal

from pydantic import Field

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace, MarketplaceSettings
from orchestrator.campaign.records import Requirement
from orchestrator.campaign.settings import Settings
from orchestrator.marketplaces.mturk.client import MturkClient
from orchestrator.marketplaces.mturk.funding import RequesterFunding
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.money import Fees
from orchestrator.mturk_formats import APPROVAL_RATE, APPROVED_HITS


class Amazon(MarketplaceSettings):
    amendable = frozenset({"min_approval_rate", "min_approved_hits"})

    url: str | None = None
    """A compatible endpoint. Left out, it is `AWS_ENDPOINT_URL_MTURK`, or else Amazon's."""
    fee_percent: Decimal = Field(Fees.percent, ge=0)
    """The fee on each reward and bonus. It is rounded half up, and is at least a cent."""
    large_hit_fee_percent: Decimal = Field(Fees.large_hit_percent, ge=0)
    """A further fee on the rewards of a HIT with ten or more assignments."""
    min_approval_rate: int = Field(95, ge=0, le=100)
    """The approval rate, in percent, that a worker needs. 0 drops the requirement."""
    min_approved_hits: int = Field(150, ge=0)
    """The number of approved HITs that a worker needs. 0 drops the requirement."""

    @property
    def fees(self) -> Fees:
        return Fees(self.fee_percent, self.large_hit_fee_percent)

    def conflicts(self, settings: Settings) -> Iterator[tuple[str, str, str]]:
        yield from super().conflicts(settings)
        if settings.job.shows_images:
            yield settings.job_kind, "image", f'"{self.kind}" can\'t serve images. Use "self-hosted" or "prolific".'

    @contextmanager
    def connect(self, desk: Desk) -> Iterator[Marketplace]:
        host = self.kind.replace("mturk", "mturk-requester")
        url = self.url or desk.credentials.get("AWS_ENDPOINT_URL_MTURK") or f"https://{host}.us-east-1.amazonaws.com"
        names = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
        floors = {APPROVAL_RATE: self.min_approval_rate, APPROVED_HITS: self.min_approved_hits}
        demands = tuple(Requirement(name, "GreaterThanOrEqualTo", floor) for name, floor in floors.items() if floor)
        keys = {name: desk.credentials.get(name.upper()) for name in names}
        with closing(MturkClient(url, keys, profile=desk.credentials.get("AWS_PROFILE"), amazon=True)) as client:
            gateway = MturkGateway(client, ours=False)
            account = gateway.account()
            funding = RequesterFunding(desk.books, gateway, account.fees or self.fees, demands)
            yield Marketplace(gateway, funding, url, account.id)


class AmazonSandbox(Amazon):
    real_money = False
