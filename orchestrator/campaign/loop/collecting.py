"""Fetch submitted work, and close the HITs that nobody can claim any more."""

import logging

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.campaign.records import RemoteHit
from orchestrator.campaign.storage.hits import Hit
from orchestrator.wording import counted

log = logging.getLogger(__name__)


class Collector:
    def __init__(self, desk: Desk, marketplace: Marketplace) -> None:
        self._settings, self._books = desk.settings, desk.books
        self._gateway, self._funding = marketplace.gateway, marketplace.funding

    def collect(self) -> None:
        """This touches only open HITs, however long the campaign has run."""
        hits, collected = self._books.hits.in_state("open", "lost"), 0
        fetched = self._gateway.hits_in_bulk({hit.hit_id for hit in hits})
        for hit in hits:
            try:
                collected += self._poll(hit, fetched.get(hit.hit_id))
            except Refused as refusal:
                if not refusal.because("HITDoesNotExist"):
                    raise
                if hit.state == "open":
                    self._books.store.set(doubt=True)
                if self._gateway.now() >= hit.expires_at:  # before that, its records may just be lagging
                    self._lose(hit)
        if not self._books.hits.in_state("lost"):
            self._books.alerts.clear("lost")
        if collected:
            log.info("Collected %s", counted(collected, "assignment"))
        self._watch_for_stall()

    def _poll(self, hit: Hit, remote: RemoteHit | None) -> int:
        books = self._books
        # Ask whether it can still be claimed before listing, or a submission between the two would be missed.
        if not remote and self._gateway.now() >= hit.expires_at:
            remote = self._gateway.hit(hit.hit_id)
        if remote and remote.claimable and remote.submitted == hit.submitted:
            return 0
        assignments = self._gateway.assignments(hit.hit_id, hit.slots)
        over = len(assignments) == hit.slots or (
            remote is not None and not remote.claimable and len(assignments) >= remote.submitted
        )
        if remote and remote.deleted and not over:
            self._lose(hit)
        if len(assignments) == hit.submitted and not over:
            return 0
        with books.store.transaction():
            known = books.answers.assignments_of(hit)
            new = [assignment for assignment in assignments if assignment.id not in known]
            for assignment in sorted(new, key=lambda each: (each.submitted_at, each.worker)):
                books.answers.record(hit, assignment)
                self._funding.promise(hit, assignment)
            if over:
                self._funding.release(hit)
                books.hits.update(hit, state="closed")
                self._note_shortfall(hit)
        return len(new)

    def _note_shortfall(self, hit: Hit) -> None:
        """Answers that were never given, or can't be used, are reposted a bounded number of times."""
        books = self._books
        short = {field: hit.slots - votes for field, votes in books.answers.votes(hit).items() if votes < hit.slots}
        if not short or books.state == "stopping":
            return
        if hit.expires_at == 0:  # we took it back, and the engine can ask again
            books.store.add("revision")
        elif not books.hits.where("id = ? AND submitted", hit.id) and books.answers.out_of_reach(hit):
            books.hits.give_up(short)
        elif hit.attempt < self._settings.rounds.reposts:
            books.store.run_many(
                "INSERT INTO shortfalls VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET answers = answers + excluded.answers",
                [(field, answers, hit.attempt + 1) for field, answers in short.items()],
            )
        elif books.hits.where("round >= ? AND submitted", hit.round):
            books.hits.give_up(short)
        else:
            books.pause_for(f"Nobody took the HITs of round {hit.round}. {self._settings.marketplace.why_untaken}")

    def _lose(self, hit: Hit) -> None:
        """Work on it may have been paid without us, so its money stays reserved. Later ticks keep looking."""
        if hit.state == "lost":
            return
        with self._books.store.transaction():
            self._books.hits.update(hit, state="lost")
            self._books.store.add("revision")
            self._books.alerts.post(
                "lost",
                f"The marketplace no longer knows HIT {hit.hit_id}. Its money stays reserved, since work on it "
                "may have been paid. `orchestrator audit` lists all such HITs.",
            )

    def _watch_for_stall(self) -> None:
        books, settings = self._books, self._settings
        hours = (self._gateway.now() - books.store.get("last_activity", 0)) / 3600
        waiting = books.state == "running" and books.hits.in_state("open")
        if waiting and hours >= settings.rounds.deadline_hours:
            why = settings.marketplace.why_untaken
            if all(map(books.answers.out_of_reach, waiting)):
                why = "They need new workers: everyone who has taken part has already answered some of their questions."
            books.alerts.post("untaken", f"Nobody has submitted one of the open HITs for {hours:.0f} hours. {why}")
        else:
            books.alerts.clear("untaken")
