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
from orchestrator.hits.pricing import Tariff
from orchestrator.money import Fees, to_cents

TOKEN = "PROLIFIC_API_TOKEN"
API_URL = "https://api.prolific.com"
APP_URL = "https://app.prolific.com"
MINIMUM_HOURLY = {"USD": 800, "GBP": 600}
ABOVE_MINIMUM = Decimal("1.05")  # a HIT may be 5% overfull, or run 5% over, without a top-up
LOOPBACK = {"localhost", "127.0.0.1", "::1"}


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
    public_url: Address | None = None  # where participants reach the market, if not at `url`
    api_url: Annotated[Address, AfterValidator(_api_address)] = API_URL
    workspace: str | None = None
    project: str | None = None
    description: str = ""  # what people read on Prolific before they take a place
    content_warning: Literal["sensitive", "explicit"] | None = None
    content_warning_details: str = ""
    consent: str = ""
    min_approval_rate: int = Field(95, ge=0, le=100)
    countries: list[str] = Field(default_factory=list)
    languages: list[str] = Field(default_factory=list)
    max_submissions: int = Field(3, ge=1)  # for each participant
    reserve_share: Decimal = Field(Decimal("0.02"), ge=0, le=Decimal("0.5"))
    fee_percent: Decimal = Field(Decimal("33.3"), ge=0)  # for forecasts and rehearsals; a campaign asks Prolific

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
