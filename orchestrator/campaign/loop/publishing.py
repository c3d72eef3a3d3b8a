"""Write the intent and reserve the money in one transaction, and only then call out."""

import logging
from collections.abc import Sequence
from math import ceil

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.campaign.records import Extensions, HitType, NewHit
from orchestrator.campaign.storage.hits import Hit
from orchestrator.campaign.workers.screening import screening_requirement
from orchestrator.hits.packer import Draft
from orchestrator.hits.pricing import Tariff

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, desk: Desk, marketplace: Marketplace) -> None:
        self._desk = desk
        self._settings, self._books, self._hits = desk.settings, desk.books, desk.books.hits
        self._gateway, self._funding = marketplace.gateway, marketplace.funding

    def intend(self, drafts: Sequence[Draft], tariff: Tariff, round: int, attempt: int = 0) -> None:
        """Call this inside a transaction."""
        self._hits.remember(question for draft in drafts for question in draft.questions)
        if not attempt:
            self._books.store.set(last_activity=self._gateway.now())
        for draft in drafts:
            hit = self._hits.add(
                draft.page,
                round=round,
                attempt=attempt,
                fields=" ".join(map(self._hits.field, draft.questions)),
                kind=draft.kind,
                seconds=draft.nominal_seconds,
                expected_seconds=draft.seconds,
                slots=draft.slots,
                reward=draft.reward,
                fee=tariff.fees.on_reward(draft.reward, draft.slots),
                timed=draft.timed,
                created_at=self._gateway.now(),
            )
            self._funding.reserve(hit)
            self._books.ledger.hold(hit.top_up_hold, draft.slots * draft.top_up_reserve)
        self._books.store.set(ordered=self._hits.answers_ordered())

    def publish(self) -> None:
        """Send the intents in order, recording each before the next, so that only one is ever in doubt."""
        intents = self._hits.in_state("intended")
        for done, hit in enumerate(intents):
            try:
                self._send(hit)
            except Refused as refusal:
                if refusal.because("InsufficientFunds"):
                    waiting = f"{len(intents) - done} HIT(s) wait to be published: add funds, and tick again."
                    raise Refused(f"{refusal} {waiting}", refusal.code) from None
                raise
        if intents:
            log.info("Published %d HIT(s)", len(intents))

    def reconcile(self) -> None:
        """An earlier tick left intents behind. Publish them; or keep them while paused; or drop them to stop."""
        intents = self._hits.in_state("intended")
        if not intents:
            return
        doubtful, annotation = intents[0], self._hits.annotation(intents[0])
        # Its token may have expired, so look for it before sending it again.
        recent = self._gateway.hits(after=self._hits.newest_hit_id())
        if found := next((remote for remote in recent if remote.annotation == annotation), None):
            self._opened(doubtful, found.id, found.created_at)
        elif self._books.state == "stopping":
            self._settle_doubt(doubtful)
        if self._books.state == "running":
            self.publish()
        elif self._books.state == "stopping":
            self._drop(self._hits.in_state("intended"))

    def _settle_doubt(self, hit: Hit) -> None:
        """The first call may still be on its way. Sending the token again is the only way to be sure."""
        try:
            self._send(hit)
        except Refused as refusal:
            log.info("An unpublished HIT was refused, and is dropped: %s", refusal)

    def _drop(self, hits: Sequence[Hit]) -> None:
        with self._books.store.transaction():
            for hit in hits:
                self._funding.release(hit)
                self._books.ledger.release(hit.top_up_hold)
                self._hits.update(hit, state="settled")

    def withdraw(self) -> None:
        """Let nobody else start on the open HITs."""
        for hit in self._hits.where("state = 'open' AND expires_at > 0"):
            self._gateway.expire(hit.hit_id)
            self._hits.update(hit, expires_at=0)

    def _send(self, hit: Hit) -> None:
        settings = self._settings
        title = settings.job.hit_title({question.kind for question in self._hits.questions(hit.fields).values()})
        takes = f". It takes about {max(1, round(hit.expected_seconds / 60))} min."
        hit_type = HitType(
            title=title,
            description=title + ("" if self._gateway.ours else takes),  # ours shows the time itself
            reward=hit.reward,
            seconds_allowed=max(settings.pay.seconds_allowed, 600 * ceil(hit.expected_seconds / 200)),
            requirements=(*self._funding.requirements(), *screening_requirement(self._desk)),
        )
        pool = self._funding.pool()
        extensions = Extensions(tuple(hit.fields), ceil(hit.expected_seconds), self._allowance(hit), pool)
        page, annotation = self._hits.page(hit), self._hits.annotation(hit)
        hit_id = self._gateway.publish(
            NewHit(hit_type, page, hit.slots, self._lifetime, hit.token, annotation, extensions)
        )
        self._opened(hit, hit_id, self._gateway.now())

    def _opened(self, hit: Hit, hit_id: str, at: float) -> None:
        self._hits.update(hit, state="open", hit_id=hit_id, expires_at=at + self._lifetime)

    @property
    def _lifetime(self) -> int:
        return round(self._settings.rounds.hit_lifetime_hours * 3600)

    def _allowance(self, hit: Hit) -> tuple[str, int, int] | None:
        if self._settings.worker_share == 1:
            return None
        limit = ceil(self._settings.worker_share * self._books.store.get("ordered"))
        return self._hits.campaign_id, len(hit.fields), limit
