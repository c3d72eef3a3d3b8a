"""When a round is over, and how the buyer's order for the next goes into the books."""

import logging
from itertools import groupby

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop.buying import CampaignBuyer
from orchestrator.campaign.loop.publishing import Publisher
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.workers import roster
from orchestrator.campaign.workers.screening import set_up_screening
from orchestrator.campaign.workers.staffing import Staffing
from orchestrator.hits.buyer import Ending
from orchestrator.hits.pricing import Tariff
from orchestrator.questions import Ask
from orchestrator.wording import counted

log = logging.getLogger(__name__)


class Rounds:
    def __init__(self, desk: Desk, marketplace: Marketplace, tariff: Tariff) -> None:
        self._desk, self._books = desk, desk.books
        self._marketplace, self._tariff = marketplace, tariff
        self._publisher = Publisher(desk, marketplace)
        self._staffing = Staffing(desk, marketplace)
        self._buyer = CampaignBuyer(desk, tariff, marketplace, self._staffing)

    def fit_to_team(self) -> bool:
        """True if HITs were taken back, which are then ready to be closed."""
        self._staffing.note_changes()
        return self._staffing.take_back()

    @property
    def waiting_for_owner(self) -> bool:
        """More could be bought, but nobody present may give more answers."""
        return self._staffing.at_cap and not self._buyer.ending()

    def repost(self) -> None:
        """Order again what closed HITs did not bring, as far as the caps allow."""
        books = self._books
        rows = books.store.run("SELECT attempt, field, answers FROM shortfalls ORDER BY attempt, rowid").fetchall()
        questions = books.hits.current([field for _, field, _ in rows])
        for attempt, group in groupby(rows, key=lambda row: int(row[0])):
            asks = self._buyer.obtainable(
                [Ask(questions[field], answers) for _, field, answers in group if field in questions]
            )
            drafts = self._buyer.pack(asks)
            with books.store.transaction():
                books.store.run("DELETE FROM shortfalls WHERE attempt = ?", attempt)
                self._publisher.intend(drafts, self._tariff, books.round, attempt)
                books.store.add("revision")

    def is_over(self) -> bool:
        """At a quorum; or, with something to show, past the deadline or once somebody has run out of work.

        Late answers still count afterwards.
        """
        books, rules = self._books, self._desk.settings.rounds
        if self.waiting_for_owner:
            return False
        hits = books.hits.where("round = ?", books.round)
        live = [hit for hit in hits if hit.state in {"intended", "open"}]
        if not live:
            return True
        received = sum(hit.submitted * len(hit.fields) for hit in hits)
        awaited = sum(hit.vacant * len(hit.fields) for hit in live if not books.answers.out_of_reach(hit))
        if self._marketplace.gateway.now() >= hits[0].created_at + rules.deadline_hours * 3600:
            return received > 0 or awaited == 0
        return received > 0 and (self._staffing.anyone_idle or received >= rules.quorum * (received + awaited))

    def advance(self) -> Ending | None:
        """Start the next round, or say why there is none. The engine is asked only if something has changed."""
        books = self._books
        planned = books.store.get("planned")
        if planned and planned["basis"] == self._basis():
            ending: Ending | None = planned["ending"]
            return ending
        if ending := self._start_round():
            books.store.set(planned={"basis": self._basis(), "ending": ending})
        return ending

    def _basis(self) -> list[int]:
        return [self._books.revision, self._marketplace.funding.available()]

    def _start_round(self) -> Ending | None:
        desk, books = self._desk, self._books
        self._staffing.give_up_exhausted()
        if ending := self._buyer.ending():
            return ending
        roster.review(desk)
        order = self._buyer.next_round()
        number, proposal = order.situation.round, order.proposal
        if order.drafts:
            set_up_screening(desk, self._marketplace.gateway)
        with books.store.transaction():
            books.take_snapshot(proposal.summary)
            books.store.set(no_asks=proposal.reason, fabricators=proposal.fabricators)
            if order.drafts and books.state == "running":  # and not paused while we were planning
                books.store.set(round=number, memory=proposal.memory, planned=None)
                self._publisher.intend(order.drafts, self._tariff, number)
                hits = counted(len(order.drafts), "HIT")
                log.info("Round %d: %s. So far: %s", number, hits, proposal.summary.headline)
        return order.ending
