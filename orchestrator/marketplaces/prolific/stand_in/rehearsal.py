"""A whole Prolific campaign against the stand-in and an embedded market, both on loopback.

It runs the code that a live campaign runs, and uses none of the owner's addresses, keys or hooks.
"""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, InstanceOf

from orchestrator.campaign.api import Campaign
from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loading import load_settings
from orchestrator.campaign.loop.driver import lock
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.results.rehearsal import Rehearsed
from orchestrator.campaign.settings import NotifySettings, Settings
from orchestrator.errors import InputError
from orchestrator.market.core import NO_FEES
from orchestrator.market.server import serving
from orchestrator.marketplaces.prolific.arrivals.admission import ProlificAdmission
from orchestrator.marketplaces.prolific.connection import connect
from orchestrator.marketplaces.prolific.kind import Prolific
from orchestrator.marketplaces.prolific.stand_in.api import Api
from orchestrator.marketplaces.prolific.stand_in.participants import Participants
from orchestrator.marketplaces.prolific.stand_in.service import Service
from orchestrator.money import to_cents
from orchestrator.reports.status import Status
from orchestrator.simulation.market.embedded import EmbeddedMarket

KIND = "rehearsal"  # and so the name of its state folder
ENDPOINT = "on a stand-in for Prolific"
LEFT_OUT = {"kind", "url", "public_url", "api_url", "workspace", "project", "countries", "languages"}  # the owner's own
KEPT = Prolific.model_fields.keys() - LEFT_OUT
IDLE_SECONDS = 900  # that pass on the simulated clock when nobody has come


@dataclass(frozen=True)
class StandIns:
    market: EmbeddedMarket
    service: Service
    token: str
    drop_out: float

    def __str__(self) -> str:
        return ENDPOINT


@dataclass
class StandInMarketplace(Marketplace):
    desk: Desk
    stand_ins: StandIns

    def pass_time(self) -> None:
        desk, stand_ins = self.desk, self.stand_ins
        lookup, seed = desk.books.hits.current, desk.settings.seed
        if not Participants(stand_ins.market, desk.crowd, lookup, stand_ins.service, seed, stand_ins.drop_out).work():
            stand_ins.market.advance(IDLE_SECONDS)
        self.gateway.account()  # any reply tells the gateway the time


class StandInProlific(Prolific):
    real_money = False
    real_workers = False
    poll_seconds = 0

    stand_ins: InstanceOf[StandIns] = Field(repr=False)

    @contextmanager
    def connect(self, desk: Desk) -> Iterator[Marketplace]:
        market = self.stand_ins.market
        with connect(desk, self, self.stand_ins.token, (market.key_id, market.secret)) as usual:
            yield StandInMarketplace(usual.gateway, usual.funding, ENDPOINT, usual.account, desk, self.stand_ins)


class ProlificRehearsal(Campaign):
    """The campaign, with the stand-ins in place of its marketplace. It works only while they are up."""

    def __init__(self, campaign: Campaign, table: StandInProlific) -> None:
        super().__init__(campaign.path, campaign.folder.parent)
        self._table = table
        self._reload()

    def _reload(self) -> Settings:
        settings = load_settings(self.path)
        crowd = settings.simulation.model_copy(update={"recorded": None})
        changes = {
            "marketplace": self._table,
            "simulation": crowd,
            "notify": NotifySettings(command=None, webhook=None),
            "env_file": None,
        }
        self.settings = settings.model_copy(update=changes)
        return self.settings


@contextmanager
def on_stand_ins(campaign: Campaign, folder: Path, drop_out: float) -> Iterator[ProlificRehearsal]:
    settings, token = campaign.settings, secrets.token_hex(16)
    own = dict(settings.marketplace) if isinstance(settings.marketplace, Prolific) else {}
    kept = {key: own.get(key, Prolific.model_fields[key].default) for key in KEPT}
    with ExitStack() as stack:
        admission = ProlificAdmission(token, lambda: market.core)
        market: EmbeddedMarket = stack.enter_context(EmbeddedMarket(folder / "market", NO_FEES, admission=admission))
        service = Service(market.now, kept["fee_percent"], settings.currency, to_cents(settings.budget))
        api_url = stack.enter_context(serving(Api(service, token).app()))
        table = StandInProlific(
            kind=KIND, url=market.url, api_url=api_url, stand_ins=StandIns(market, service, token, drop_out), **kept
        )
        if conflicts := [f"{campaign.path}: {part}.{key}: {why}" for part, key, why in table.conflicts(settings)]:
            raise InputError(*conflicts)
        yield ProlificRehearsal(campaign, table)


def rehearse(campaign: Campaign, drop_out: float, progress: Callable[[Status], None]) -> Rehearsed:
    """Each rehearsal starts afresh, since the stand-in lasts only as long as it does."""
    folder = campaign.folder.with_name(KIND)
    with lock(folder, 0):
        shutil.rmtree(folder)
    with on_stand_ins(campaign, folder, drop_out) as rehearsal:
        status = rehearsal.run(progress=progress)
        files = rehearsal.export(folder / "results")
        with rehearsal.desk() as desk:
            store, answers = desk.books.store, desk.books.answers.log().answers
            statuses = dict(store.run("SELECT status, count(*) FROM submissions GROUP BY 1"))
            idle = store.one("SELECT count(*) FROM submissions WHERE work = 'no work'")
            paid = sum(payment.amount for payment in desk.books.ledger.payments("paid"))
            worked = sum(answer.seconds for answer in answers if answer.question not in desk.gold)
        busy = worked / 3600 * to_cents(campaign.settings.pay.hourly) / paid if paid else 0.0
        return Rehearsed(status, statuses, idle, busy, rehearsal.audit(), files)
