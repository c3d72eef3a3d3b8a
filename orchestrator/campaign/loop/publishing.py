"""Write the intent and reserve the money in one transaction, and only then call out."""

import logging
from collections.abc import Iterable, Sequence
from math import ceil

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.campaign.records import Extensions, HitType, NewHit, RemoteHit
from orchestrator.campaign.storage.hits import Hit
from orchestrator.campaign.storage.receipts import write_receipt
from orchestrator.campaign.workers.screening import screening_requirement
from orchestrator.errors import InputError
from orchestrator.hits.packer import Draft
from orchestrator.hits.pricing import Tariff
from orchestrator.images import named_in
from orchestrator.wording import counted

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
        published = self._published() if intents else 0
        for done, hit in enumerate(intents):
            try:
                self._send(hit, published + done)
            except Refused as refusal:
                if refusal.because("InsufficientFunds"):
                    waiting = f"{counted(len(intents) - done, 'HIT')} not yet published: add funds, and tick again."
                    raise Refused(f"{refusal} {waiting}", refusal.code) from None
                raise
        if intents:
            log.info("Published %s", counted(len(intents), "HIT"))

    def recognise(self, theirs: Iterable[RemoteHit]) -> None:
        """An intent may have been published, and its token may have expired, so look before sending it again."""
        intents = {self._hits.annotation(hit): hit for hit in self._hits.in_state("intended")}
        for remote in theirs:
            if hit := intents.pop(remote.annotation, None):
                self.opened(hit, remote)

    def abandon(self) -> None:
        """Drop the intents. The first one's call may be on its way, and only sending it again makes sure."""
        for hit in self._hits.in_state("intended")[:1]:
            try:
                self._send(hit, self._published())
            except (Refused, InputError) as refusal:  # one whose images can't be sent was never sent itself
                log.info("An unpublished HIT was refused, and is dropped: %s", refusal)
        self.drop_intents()

    def drop_intents(self) -> None:
        with self._books.store.transaction():
            for hit in self._hits.in_state("intended"):
                self._funding.release(hit)
                self._books.ledger.release(hit.top_up_hold)
                self._hits.update(hit, state="settled")

    def withdraw(self) -> None:
        """Let nobody else start on the open HITs."""
        for hit in self._hits.where("state = 'open' AND expires_at > 0"):
            self._gateway.expire(hit.hit_id)
            self._hits.update(hit, expires_at=0)

    def _published(self) -> int:
        return int(self._books.store.one("SELECT count(hit_id) FROM hits"))

    def _request_token(self, hit: Hit, published: int) -> str:
        """The HIT's place in the campaign's sequence, which makes publishing a compare-and-swap.

        Of copies that buy at once only one gets that place, so whoever buys knows of all earlier HITs.
        """
        if ":" not in hit.token:  # format 1 wrote this intent, and may have sent it
            return hit.token
        return f"{self._hits.campaign_id}-{published}" if published else hit.token.partition(":")[2] or hit.token

    def _send(self, hit: Hit, published: int) -> None:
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
        pool, receipt = self._funding.pool(), write_receipt(self._books, hit) if self._gateway.ours else None
        authors = tuple(sorted(self._hits.authors(hit)))
        extensions = Extensions(
            tuple(hit.fields), ceil(hit.expected_seconds), self._allowance(hit), pool, receipt, authors
        )
        page, annotation = self._hits.page(hit), self._hits.annotation(hit)
        if images := named_in(page):
            self._gateway.send_images(images, lambda name: self._desk.job.image(name))
        hit_id = self._gateway.publish(
            NewHit(
                hit_type, page, hit.slots, self._lifetime, self._request_token(hit, published), annotation, extensions
            )
        )
        self._hits.update(hit, state="open", hit_id=hit_id, expires_at=self._gateway.now() + self._lifetime)

    def opened(self, hit: Hit, remote: RemoteHit) -> None:
        expires_at = remote.created_at + self._lifetime if remote.claimable else 0
        self._hits.update(hit, state="open", hit_id=remote.id, expires_at=expires_at)

    @property
    def _lifetime(self) -> int:
        return round(self._settings.rounds.hit_lifetime_hours * 3600)

    def _allowance(self, hit: Hit) -> tuple[str, int, int] | None:
        if self._settings.worker_share == 1:
            return None
        store = self._books.store
        limit = ceil(self._settings.worker_share * store.get("ordered"))
        if store.get("leeway_at") == store.get("answers", 0):  # no HIT fitted anybody's share
            limit += len(hit.fields) - 1
        return self._hits.campaign_id, len(hit.fields), limit
