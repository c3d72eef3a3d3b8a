"""The [marketplace] table of a Prolific campaign, and the limits that Prolific sets on the other tables."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from math import ceil
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from orchestrator.campaign.marketplaces.base import MarketplaceSettings
from orchestrator.campaign.settings import Settings
from orchestrator.hits.pricing import MINIMUM_HOURLY, Tariff
from orchestrator.money import Fees, to_cents
from orchestrator.system import LOOPBACK

TOKEN = "PROLIFIC_API_TOKEN"
API_URL = "https://api.prolific.com"
APP_URL = "https://app.prolific.com"
ABOVE_MINIMUM = Decimal("1.05")  # a HIT may be 5% overfull, or run 5% over, without a top-up


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.query or parts.fragment or parts.username:
        raise ValueError('write an address like "https://tasks.example.org"')
    return url.rstrip("/")


def _api_address(url: str) -> str:
    if urlsplit(url).scheme != "https" and urlsplit(url).hostname not in LOOPBACK:
        raise ValueError("the API token goes to this address, so it must be https, or on this machine")
    return url.removesuffix("/api/v1")


Address = Annotated[str, AfterValidator(_address)]


class ProlificSettings(MarketplaceSettings):
    amendable = frozenset({"fee_percent", "reserve_share", "workspace", "consent"})  # the endpoint binds the workspace
    why_untaken = "The pay may be too low, or the filters too strict. Look at the study on Prolific's site."

    url: Address
    """Where the campaign reaches `market serve`."""
    public_url: Address | None = None
    """Where participants reach it, if not at `url`. Their address must be https, and not loopback."""
    api_url: Annotated[Address, AfterValidator(_api_address)] = API_URL
    """The API, which gets the token, so it must be https or loopback. Participants are sent back there too."""
    workspace: str | None = None
    """A title or id, if you have several workspaces. It must pay in the campaign's `currency`."""
    project: str | None = None
    """The title or id of an existing project. Left out, one with the campaign's name is used or made."""
    description: str = ""
    """Plain text that people read before they take a place. Left out, it is the job's title."""
    content_warning: Literal["sensitive", "explicit"] | None = None
    """Prolific asks for a warning if your items may distress people."""
    content_warning_details: str = ""
    """What kind of content the warning is about."""
    consent: str = ""
    """Plain text that a participant agrees to before each HIT."""
    min_approval_rate: int = Field(95, ge=0, le=100)
    """The approval rate, in percent, that a participant needs. 0 turns the filter off."""
    countries: list[str] = Field(default_factory=list)
    """Countries of residence, by Prolific's names for them. Left out, any will do."""
    languages: list[str] = Field(default_factory=list)
    """Participants must be fluent in at least one of these. Left out, any will do."""
    max_submissions: int = Field(3, ge=1)
    """How many HITs one participant may take."""
    reserve_share: Decimal = Field(Decimal("0.02"), ge=0, le=Decimal("0.5"))
    """The share of the budget kept for spare places, in whole places. A budget of under five places has none."""
    fee_percent: Decimal = Field(Decimal("33.3"), ge=0)
    """For `plan` and `rehearse` alone, since a live campaign asks Prolific. Companies usually pay 42.8."""

    @property
    def site(self) -> str:
        """The market, as participants reach it."""
        return self.public_url or self.url

    def finish_url(self, code: str) -> str:
        """Where a participant hands in the code. With another API, nobody is sent to the real Prolific."""
        return f"{APP_URL if self.api_url == API_URL else self.api_url}/submissions/complete?cc={code}"

    @property
    def fees(self) -> Fees:
        return Fees.flat(self.fee_percent)

    def tariff(self, wanted: Tariff) -> Tariff:
        """A study has one reward, for a whole number of minutes."""
        seconds = 60 * ceil(round(wanted.hit_seconds / 60, 6))
        return replace(wanted, hit_seconds=seconds, frozen_reward=wanted.wage(seconds), fees=self.fees)

    def conflicts(self, settings: Settings) -> Iterator[tuple[str, str, str]]:
        minimum, site = MINIMUM_HOURLY[settings.currency], urlsplit(self.site)
        if to_cents(settings.pay.hourly) < minimum:
            yield "pay", "hourly", f"Prolific's minimum is {settings.money(minimum)} an hour."
        if settings.job.sets_own_prices:
            yield settings.job_kind, "prices", 'every HIT of a Prolific study pays the same. Use prices = "time".'
        if settings.workers.screening_questions:
            yield "workers", "screening_questions", "Prolific allows no unpaid test. Use its filters, and gold."
        if self.content_warning_details and not self.content_warning:
            yield "marketplace", "content_warning", 'its details need one. Set it to "sensitive" or "explicit".'
        if self.api_url == API_URL and (site.scheme != "https" or site.hostname in LOOPBACK):
            key = "public_url" if self.public_url else "url"
            yield "marketplace", key, "participants need a public https address. See docs/guides/prolific.md."
