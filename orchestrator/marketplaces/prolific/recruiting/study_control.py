"""Keeps a study open to as many people as there is work for, and closed while there is none."""

import logging
from html import escape
from math import ceil

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.errors import OrchestratorError
from orchestrator.market.admission import ARRIVAL_PATH
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.gateway import APPLIES_TO
from orchestrator.marketplaces.prolific.api.records import GONE, REJECTED, NewStudy, RemoteStudy
from orchestrator.marketplaces.prolific.arrivals.probe import probe
from orchestrator.marketplaces.prolific.arrivals.visits import VisitGateway
from orchestrator.marketplaces.prolific.recruiting.block_list import BlockList
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study

STOPPED = {"COMPLETED", "AWAITING REVIEW"}  # or full, which is the same to someone who would like a place

log = logging.getLogger(__name__)


def pause(account: ProlificAccount, studies: Studies) -> None:
    """Let nobody new in. Those at work can finish."""
    study = studies.current()
    if study and study.id and account.prolific.study(study.id).status in APPLIES_TO["PAUSE"]:
        studies.update(study, paused=True)
        account.prolific.transition(study.id, "PAUSE")
        log.info("Paused the study")


class StudyControl:
    def __init__(
        self, books: Books, studies: Studies, account: ProlificAccount, market: MturkGateway, market_id: str
    ) -> None:
        self._books, self._studies, self._market, self._market_id = books, studies, market, market_id
        self._account, self._prolific = account, account.prolific
        self._block_list = BlockList(books, account)

    def draft(self, study: Study) -> Study:
        """The study, with a draft at Prolific, which is free, and a pool at our market."""
        if study.id:
            return study
        settings, table, store = self._account.settings, self._account.table, self._books.store
        store.set(project=store.get("project") or self._account.project())
        seconds_allowed = max(settings.pay.seconds_allowed, 600 * study.minutes)
        study_id = self._prolific.draft(
            NewStudy(
                project=store.get("project"),
                internal_name=f"{settings.name}:{self._books.hits.campaign_id}:{study.number}",
                name=settings.job.title,
                description=f"<p>{escape(settings.job.title)}. A page of short questions, with instructions.</p>",
                arrival_url=table.site + ARRIVAL_PATH,
                code=study.code,
                places=1,
                reward=study.reward,
                minutes=study.minutes,
                minutes_allowed=ceil(seconds_allowed / 60),
                max_submissions=table.max_submissions,
                filters=[*self._account.filters, self._block_list.filter()],
            )
        )
        terms = {"api_url": table.api_url, "finish_url": table.finish_url(study.code), "seconds": str(seconds_allowed)}
        VisitGateway(self._market.client).open_pool(study_id, terms)
        return self._studies.update(study, id=study_id)

    def site_is_up(self) -> bool:
        """Probe the address that participants are sent to."""
        if trouble := probe(self._account.table.site, self._market_id):
            self._books.alerts.post("site", f"{trouble} The study is paused until that is put right.")
        else:
            self._books.alerts.clear("site")
        return not trouble

    def recruit(self, study: Study) -> None:
        on_offer = [
            hit for hit in self._books.hits.in_state("open") if hit.vacant and hit.expires_at > self._market.now()
        ]
        if not (self.site_is_up() and on_offer):
            pause(self._account, self._studies)
            return
        remote = self._prolific.study(study.id)
        if remote.status != "UNPUBLISHED" and study.places < remote.places <= self._studies.funded(study):
            study = self._studies.update(study, places=remote.places)  # another copy of the campaign got there first
        if self._overruled(study, remote):
            return
        wanted = self._studies.places_for(study, sum(hit.vacant for hit in on_offer))
        places = max(study.places, min(wanted, self._studies.funded(study)))
        if places <= self._studies.places_for(study, 0):
            self._give_up(on_offer)
            return
        opened = 0 if remote.status == "UNPUBLISHED" else remote.places
        self._block_list.update(study, remote, on_offer, rush=places > opened)
        affordable = self._affordable(study, places - opened) if places > opened else 0
        if opened + affordable:
            self._open(study, opened + affordable, remote)
        if opened + affordable < places:
            money = self._account.settings.money((places - opened - affordable) * study.price)
            raise OrchestratorError(f"The Prolific workspace is {money} short of the next places. Add money to it.")

    def stop(self, study: Study) -> bool:
        """True once nobody can take a place."""
        if study.state == "current":
            self._books.alerts.clear("site")
            self._books.alerts.clear("paused by hand")
        return not study.id or self._prolific.transition(study.id, "STOP").status in {*STOPPED, "UNPUBLISHED"}

    def _affordable(self, study: Study, places: int) -> int:
        """How many of the places the wallet can pay for. The ledger has them at the price first quoted."""
        if self._prolific.price(study.reward, places) > places * study.price:
            raise OrchestratorError(
                "Prolific's fees have risen since the study began, so no more places were opened. Run "
                "`orchestrator stop`, and when that is over `orchestrator resume`, for a new study at the new price."
            )
        return min(places, self._account.balance() // study.price)

    def _open(self, study: Study, places: int, remote: RemoteStudy) -> None:
        if places > remote.places or remote.status == "UNPUBLISHED":
            self._studies.update(study, places=max(places, study.places))
            remote = self._prolific.set_places(study.id, places)
            log.info("The study has %d place(s)", places)
        if remote.status in {"UNPUBLISHED", "PAUSED"}:
            self._prolific.transition(study.id, "START" if remote.status == "PAUSED" else "PUBLISH")
        if study.paused:
            self._studies.update(study, paused=False)

    def _overruled(self, study: Study, remote: RemoteStudy) -> bool:
        """We never undo what a person, or Prolific itself, did to the study there."""
        alerts = self._books.alerts
        if remote.status == "PAUSED" and not study.paused:
            alerts.post("paused by hand", f"Study {study.id} was paused on Prolific's site. Start it there to go on.")
            return True
        if remote.status == "COMPLETED" and self._filled(study) < remote.places:
            alerts.post(
                "stopped by hand", f"Study {study.id} was stopped on Prolific's site, so the campaign stops too."
            )
            self._books.move(("running", "paused"), "stopping")
            return True
        if remote.status != "UNPUBLISHED" and remote.places > study.places:
            pause(self._account, self._studies)
            raise OrchestratorError(
                f"Study {study.id} was given more places on Prolific's site, and the budget does not cover those, so "
                "it is paused. Run `orchestrator stop`, and when that is over `orchestrator resume`, for a new study."
            )
        alerts.clear("paused by hand")
        alerts.clear("stopped by hand")
        return False

    def _filled(self, study: Study) -> int:
        counts = self._prolific.counts(study.id)
        return sum(count for status, count in counts.items() if status not in {*GONE, REJECTED, "TOTAL"})

    def _give_up(self, hits: list[Hit]) -> None:
        """The reserve is used up and no place is open, so nobody can come for these HITs."""
        for hit in hits:
            self._market.expire(hit.hit_id)
            self._books.hits.update(hit, expires_at=0)
