"""Keeps a study open to as many people as there is work for, and closed while there is none."""

import logging
from math import ceil

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.gateway import APPLIES_TO
from orchestrator.marketplaces.prolific.api.records import RemoteStudy
from orchestrator.marketplaces.prolific.arrivals.probe import probe
from orchestrator.marketplaces.prolific.arrivals.visits import VisitGateway
from orchestrator.marketplaces.prolific.recruiting.block_list import BlockList
from orchestrator.marketplaces.prolific.recruiting.drafting import new_study, pool_terms
from orchestrator.marketplaces.prolific.recruiting.interventions import STOPPED, Interventions
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study
from orchestrator.wording import counted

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
        self._interventions = Interventions(books, studies, account.prolific)

    def draft(self, study: Study) -> Study:
        """The study, with a draft at Prolific, which is free. Its fee is now the draft's, and not the calculator's."""
        if study.id:
            return study
        account, store = self._account, self._books.store
        store.set(project=store.get("project") or account.project())
        name = f"{account.settings.name}:{self._books.hits.campaign_id}:{study.number}"
        filters = [*account.filters, self._block_list.filter()]
        study_id = self._prolific.draft(new_study(account, study, store.get("project"), name, study.code, filters))
        cost = self._prolific.projected_cost(study_id)
        fee = ceil(round((cost.fees.amount + cost.tax.amount) * study.reward / cost.amount, 6)) if cost.amount else None
        self._prolific.set_places(study_id, 1)
        return self._studies.update(study, id=study_id, fee=study.fee if fee is None else fee)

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
        site_is_up, remote = self.site_is_up(), self._prolific.study(study.id)
        self._tell_market(study, remote)
        if remote.status != "UNPUBLISHED" and study.places < remote.places <= self._studies.funded(study):
            study = self._studies.update(study, places=remote.places)  # another copy of the campaign got there first
        self._refuse_added_places(study, remote)
        if self._interventions.hands_off(study, remote):
            return
        study = self._studies.fresh(study)
        if not (site_is_up and on_offer) or remote.reward > study.reward or self._studies.shortfall(study):
            if remote.status == "ACTIVE":
                pause(self._account, self._studies)
            return
        wanted = self._studies.places_for(study, sum(hit.vacant for hit in on_offer))
        places = max(study.places, min(wanted, self._studies.funded(study)))
        if places <= self._studies.places_for(study, 0):
            self._give_up(on_offer)
            return
        opened = 0 if remote.status == "UNPUBLISHED" else remote.places
        self._block_list.update(study, remote, on_offer, rush=places > opened)
        affordable = self._affordable(study, places - opened) if places > opened else 0
        if opened := opened + (affordable or 0):
            self._open(study, opened, remote)
        if opened < places and affordable is not None:
            money = self._account.settings.money((places - opened) * study.price)
            raise OrchestratorError(f"The Prolific workspace is {money} short of the next places. Add money to it.")

    def stop(self, study: Study) -> bool:
        """True once nobody can take a place."""
        if study.state == "current":
            self._books.alerts.clear("site")
            self._books.alerts.clear("paused by hand")
        return not study.id or self._prolific.transition(study.id, "STOP").status in {*STOPPED, "UNPUBLISHED"}

    def _tell_market(self, study: Study, remote: RemoteStudy) -> None:
        terms = pool_terms(self._account, study, remote, remote.code or study.code)
        if self._books.store.get("pool_terms") != [study.id, terms]:
            VisitGateway(self._market.client).open_pool(study.id, terms)
            self._books.store.set(pool_terms=[study.id, terms])

    def _affordable(self, study: Study, places: int) -> int | None:
        """How many of the places the wallet can pay for, or None while its balance can't be trusted."""
        cost = self._prolific.projected_cost(study.id)
        if (cost.fee - 1) * study.reward > cost.amount * study.fee:  # a cent may be Prolific's rounding
            raise OrchestratorError(
                "Prolific's fees have risen since the study began, so no more places were opened. Run "
                "`orchestrator stop`, and when that is over `orchestrator resume`, for a new study at the new price."
            )
        balance = self._account.spendable(self._books.store)
        return None if balance is None else min(places, balance // study.price)

    def _open(self, study: Study, places: int, remote: RemoteStudy) -> None:
        if places > remote.places or remote.status == "UNPUBLISHED":
            self._studies.update(study, places=max(places, study.places))
            remote = self._prolific.set_places(study.id, places)
            log.info("The study has %s", counted(places, "place"))
        if remote.status in {"UNPUBLISHED", "PAUSED"}:
            self._prolific.transition(study.id, "START" if remote.status == "PAUSED" else "PUBLISH")
        if study.paused:
            self._studies.update(study, paused=False)

    def _refuse_added_places(self, study: Study, remote: RemoteStudy) -> None:
        if remote.status != "UNPUBLISHED" and remote.places > study.places:
            pause(self._account, self._studies)
            raise OrchestratorError(
                f"Study {study.id} was given more places on Prolific's site, and the budget does not cover those, so "
                "it is paused. Run `orchestrator stop`, and when that is over `orchestrator resume`, for a new study."
            )

    def _give_up(self, hits: list[Hit]) -> None:
        """The reserve is used up and no place is open, so nobody can come for these HITs."""
        for hit in hits:
            self._market.expire(hit.hit_id)
            self._books.hits.update(hit, expires_at=0)
