"""People whom the owner invites to `orchestrator market serve`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace, MarketplaceSettings
from orchestrator.campaign.records import Outlook, Requirement, Team
from orchestrator.campaign.workers.screening import screening_requirement
from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.mturk.client import MturkClient
from orchestrator.marketplaces.mturk.funding import RequesterFunding
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.money import Fees
from orchestrator.wording import counted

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
class TeamMarket(OwnMarket):
    """It knows who is there to work, and tells them whether more will come."""

    desk: Desk

    def team(self) -> Team:
        return self.gateway.team(self._requirements())

    def announce(self, outlook: Outlook) -> None:
        self.gateway.announce(self.desk.books.hits.campaign_id, outlook, self._requirements())

    def _requirements(self) -> list[Requirement]:
        return [*self.funding.requirements(), *screening_requirement(self.desk)]

    def preflight(self) -> tuple[dict[str, str], list[str]]:
        """Too few people are a problem only once some are invited and nobody else can join."""
        from orchestrator.engines.crowdgame.published.game import VOTES

        settings, team = self.desk.settings, self.gateway.team(())
        people = len(team.members) + team.away
        anyone = self.gateway.account().team is None
        facts, warnings = super().preflight()
        facts["people"] = f"{people} with a link{', and anyone who has the open link' if anyone else ''}"
        if settings.job.strategy == "paper" and people < VOTES:
            message = (
                f'strategy = "paper" takes a vote of {VOTES} people on every question, and the market has '
                f'{people}. Invite more (`orchestrator market invite`), or use strategy = "adaptive".'
            )
            if people and not anyone:
                raise OrchestratorError(f"{settings.path}: {message}")
            warnings.append(message)
        if strangers := [name for name, worker in settings.workers.find_experts(team.names).items() if not worker]:
            warnings.append(
                f"workers.experts names {', '.join(strangers)}, whom you have not invited. A name counts only after "
                "`orchestrator market invite NAME`, since anybody can sign up under it."
            )
        if 0 < people * settings.worker_share < 1:
            warnings.append(
                f"{counted(people, 'worker')} can't give all the answers under workers.max_share. Raise it."
            )
        return facts, warnings


class SelfHosted(MarketplaceSettings):
    few_workers = True
    invited = True
    on_payroll = True
    poll_seconds = 3
    why_untaken = "Check that people have links (`orchestrator market invite`) and can reach the server."

    url: str
    """Where the campaign reaches `market serve`."""

    @property
    def fees(self) -> Fees:
        return Fees.flat(0)

    @contextmanager
    def connect(self, desk: Desk) -> Iterator[Marketplace]:
        with connect_to_market(desk, self.url) as marketplace:
            gateway = marketplace.gateway
            yield TeamMarket(gateway, marketplace.funding, marketplace.endpoint, marketplace.account, desk)
