"""When a round is over, what the next one buys, and when the campaign has nothing more to buy."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop.batches import answers_left, pack
from orchestrator.campaign.loop.publishing import Publisher
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.workers import roster
from orchestrator.campaign.workers.gold import mix_in_gold, set_up_screening
from orchestrator.hits.pricing import Tariff
from orchestrator.questions import Ask, Situation

Ending = Literal["budget", "max_answers", "max_rounds", "nothing_left", "stopped"]

log = logging.getLogger(__name__)


class Rounds:
    def __init__(self, desk: Desk, marketplace: Marketplace, tariff: Tariff) -> None:
        self._desk, self._books = desk, desk.books
        self._marketplace, self._tariff = marketplace, tariff
        self._publisher = Publisher(desk, marketplace)

    def repost(self) -> None:
        """Order again what closed HITs did not bring, as far as the caps allow."""
        books = self._books
        rows = books.store.run("SELECT attempt, field, answers FROM shortfalls ORDER BY attempt, rowid").fetchall()
        questions = books.hits.questions([field for _, field, _ in rows])
        for attempt, group in groupby(rows, key=lambda row: int(row[0])):
            asks = self._obtainable([Ask(questions[field], answers) for _, field, answers in group])
            drafts = pack(self._desk, self._tariff, self._marketplace.funding.available(), asks)
            with books.store.transaction():
                books.store.run("DELETE FROM shortfalls WHERE attempt = ?", attempt)
                self._publisher.intend(drafts, self._tariff, books.round, attempt)
                books.store.add("revision")

    def is_over(self) -> bool:
        """At a quorum, or past the deadline with something to show. Late answers still count afterwards."""
        books, rules = self._books, self._desk.settings.rounds
        hits = books.hits.where("round = ?", books.round)
        live = [hit for hit in hits if hit.state in {"intended", "open"}]
        if not live:
            return True
        received = sum(hit.submitted * len(hit.fields) for hit in hits)
        awaited = sum(hit.vacant * len(hit.fields) for hit in live if not books.answers.out_of_reach(hit))
        if self._marketplace.gateway.now() >= hits[0].created_at + rules.deadline_hours * 3600:
            return received > 0 or awaited == 0
        return received > 0 and received >= rules.quorum * (received + awaited)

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
        if self._rounds_left() == 0 or answers_left(desk) == 0:
            return self._cap_reached() or "max_rounds"
        roster.review(desk)
        while True:
            situation = self._situation()
            proposal = desk.job.propose(situation)
            asks = self._obtainable(proposal.asks)
            if asks or books.answers.log().unanswerable == situation.log.unanswerable:
                break
        asks = mix_in_gold(desk, asks, situation)
        drafts = pack(desk, self._tariff, situation.money_left, asks, self._obtainable(proposal.spares))
        if drafts:
            set_up_screening(desk, self._marketplace.gateway)
        with books.store.transaction():
            books.take_snapshot(proposal.summary)
            if not drafts:
                return self._why_nothing_was_bought(asks, situation)
            if books.state == "running":  # and not paused while we were planning
                books.store.set(round=situation.round, memory=proposal.memory, planned=None)
                self._publisher.intend(drafts, self._tariff, situation.round)
                log.info("Round %d: %d HIT(s). So far: %s", books.round, len(drafts), proposal.summary.headline)
        return None

    def _situation(self) -> Situation:
        books = self._books
        return Situation(
            books.answers.log(),
            self._tariff.prices(),
            money_left=self._marketplace.funding.available(),
            answers_left=answers_left(self._desk),
            round=books.round + 1,
            rounds_left=self._rounds_left(),
            open=books.hits.open_questions(),
            memory=books.store.get("memory"),
        )

    def _rounds_left(self) -> int | None:
        last = self._desk.settings.last_round(self._books.store.get("reopened_at", 0))
        return None if last is None else max(0, last - self._books.round)

    def _obtainable(self, asks: Sequence[Ask]) -> list[Ask]:
        """The asks, less what a recorded crowd or a small team can't supply. That is given up, free."""
        books, obtainable = self._books, []
        answered = books.answers.workers_of(ask.question for ask in asks)
        exhausted = []
        for ask in asks:
            left = self._marketplace.answers_left(ask.question, answered.get(ask.question.key, ()))
            if left is not None and left < ask.answers:
                exhausted.append(ask.question)
                ask = replace(ask, answers=left)
            if ask.answers:
                obtainable.append(ask)
        if exhausted:
            with books.store.transaction():
                books.hits.remember(exhausted)
                books.hits.give_up(map(books.hits.field, exhausted))
        return obtainable

    def _why_nothing_was_bought(self, asks: Sequence[Ask], situation: Situation) -> Ending:
        if not asks:
            return self._cap_reached() or "nothing_left"
        room = situation.answers_left
        return "max_answers" if room is not None and room < asks[0].answers else "budget"

    def _cap_reached(self) -> Ending | None:
        if answers_left(self._desk) == 0:
            return "max_answers"
        full_hit = self._tariff.reward(self._tariff.hit_seconds)
        return "budget" if self._books.round and self._marketplace.funding.available() < full_hit else None
