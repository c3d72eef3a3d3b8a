"""Reconciliation: the marketplace is the witness of what a campaign has bought.

Books are *behind* if they were restored, copied or lost. They take in what they lack, and carry on if they can read
its answers. They are *ahead* if the marketplace has lost records, and then buy nothing until it has them again.
"""

import logging
from collections.abc import Sequence

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop.collecting import Collector
from orchestrator.campaign.loop.identity import earlier_hits
from orchestrator.campaign.loop.publishing import Publisher
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import suppress_refusal
from orchestrator.campaign.records import Assignment, RemoteHit, Tally
from orchestrator.campaign.storage.hits import Hit
from orchestrator.campaign.storage.receipts import read_receipt
from orchestrator.digests import digest_of
from orchestrator.questions import Json
from orchestrator.wording import counted

LAG_SECONDS = 600  # for which another's marketplace may not know a new HIT
KEPT_SECONDS = 120 * 86_400  # after which Amazon forgot a HIT
LOSS = "The marketplace has lost"  # how the alert begins
AGREED = [None, 0, False]

log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, desk: Desk, marketplace: Marketplace) -> None:
        self._desk, self._books, self._marketplace = desk, desk.books, marketplace
        self._store, self._hits, self._ledger = desk.books.store, desk.books.hits, desk.books.ledger
        self._gateway, self._funding = marketplace.gateway, marketplace.funding
        self._publisher = Publisher(desk, marketplace)
        self._checked = False

    @property
    def ahead(self) -> bool:
        return bool(self._store.get("ahead"))

    def is_due(self) -> bool:
        """Whether a top-up may be about to be decided or sent, or something is amiss. An idle tick asks nothing."""
        closed = self._hits.in_state("closed") and self._store.get("checked") != self._progress()
        bonuses = any(payment.kind == "bonus" for payment in self._ledger.payments("due"))
        return bool(closed or bonuses or self.ahead or self._store.get("doubt"))

    def check(self, *, again: bool = False) -> bool:
        """Hold the books against the marketplace, once in a tick. True if they stood as they were."""
        if self._checked and not again:
            return True
        hits, before = self._hits, (self._books.revision, self._ledger.totals())
        if not hits.newest_hit_id() and (earlier := earlier_hits(self._desk, self._gateway)):
            hits.identify(id=earlier[0].annotation.partition(":")[0])
        tally = self._gateway.tally(f"{hits.campaign_id}:")
        if not tally or self._store.get("recovering") or self._differs(tally):
            self._compare(tally)
        self._store.set(checked=self._progress(), doubt=False)
        self._checked = True
        return before == (self._books.revision, self._ledger.totals())

    def _progress(self) -> list[int]:
        return [self._books.revision, len(self._hits.in_state("closed"))]

    def _differs(self, tally: Tally) -> bool:
        """A gap that has been looked into needs no second look."""
        return bool(self._store.get("doubt") or self._gap(tally) != self._store.get("gap", AGREED))

    def _gap(self, tally: Tally) -> Json:
        """How our own market's summary differs from ours."""
        digests = [tally.digest, digest_of(self._store.column("SELECT hit_id FROM hits WHERE hit_id NOTNULL"))]
        fewer = tally.submitted < self._store.one("SELECT count(*) FROM assignments")
        return [digests if len(set(digests)) > 1 else None, tally.paid - self._funding.paid_at_market(), fewer]

    def _compare(self, tally: Tally | None) -> None:
        """It may be killed at any instant: `recovering` has the next tick do it all again."""
        mark = f"{self._hits.campaign_id}:"
        theirs = {remote.id: remote for remote in self._gateway.hits() if remote.annotation.startswith(mark)}
        self._publisher.recognise(theirs.values())
        ours = self._hits.where("hit_id NOTNULL")
        known = {hit.hit_id for hit in ours}
        unknown = sorted((theirs[each] for each in reversed(theirs) if each not in known), key=lambda r: r.created_at)
        missing = [hit for hit in ours if hit.hit_id not in theirs and self._is_missing(hit)]
        if tally:
            amiss = self._differs(tally)
        else:
            amiss = self.ahead or any(_went_back(hit, theirs[hit.hit_id]) for hit in ours if hit.hit_id in theirs)
        self._ledger.allow_overdraft()
        if unknown or missing or amiss or self._store.get("recovering"):
            self._store.set(recovering=True)
            self._recover(theirs, unknown, missing)
        elif not tally:  # a list of HITs does not show whether another copy has topped these up
            due = "SELECT hit FROM payments JOIN assignments USING (assignment_id) WHERE state = 'due'"
            self._funding.catch_up(dict.fromkeys(self._hits.where(f"state = 'closed' OR id IN ({due})"), ()))
        self._store.set(recovering=False, gap=self._gap(tally) if tally else AGREED)
        self.watch_overdraft()

    def _is_missing(self, hit: Hit) -> bool:
        """A HIT that is not listed may be too new or too old for that, or deleted by a person."""
        if not (self._gateway.ours or LAG_SECONDS < self._gateway.now() - hit.created_at < KEPT_SECONDS):
            return False
        with suppress_refusal("HITDoesNotExist"):
            return not self._gateway.hit(hit.hit_id)
        return True

    def _recover(self, theirs: dict[str, RemoteHit], unknown: Sequence[RemoteHit], missing: Sequence[Hit]) -> None:
        if unknown or missing:
            self._publisher.drop_intents()
        self._funding.recover()
        for remote in unknown:
            self._adopt(remote)
        work = {hit: self._review(hit, theirs[hit.hit_id]) for hit in self._hits.where("TRUE") if hit.hit_id in theirs}
        self._note_losses(missing, work)
        Collector(self._desk, self._marketplace).collect()
        with self._store.transaction():
            for hit in self._hits.where("attempt AND hit_id NOTNULL"):  # what was reposted is not short any more
                done = "DELETE FROM shortfalls WHERE field = ? AND attempt <= ?"
                self._store.run_many(done, [(field, hit.attempt) for field in hit.fields])
            for hit in self._hits.in_state("open", "closed"):
                self._ledger.release(hit.top_up_hold)
        self._funding.catch_up(work)
        self._reserve_top_ups()
        self._store.set(ordered=self._hits.answers_ordered())
        self._store.add("revision")
        if self._ledger.totals().overspent and not self.ahead:
            self._publisher.withdraw()
        self._report(missing)

    # Behind

    def _adopt(self, remote: RemoteHit) -> None:
        books, receipt = self._books, self._gateway.receipt(remote.id)
        fees = self._funding.tariff(self._desk.settings.tariff()).fees
        token = remote.annotation.partition(":")[2]
        with self._store.transaction():
            columns = read_receipt(books, receipt)
            self._store.run("UPDATE hits SET token = id WHERE token = ? AND hit_id ISNULL", token)
            hit = self._hits.add(
                "",
                token=f"{token}:{remote.id}" if self._hits.where("token = ?", token) else token,
                slots=remote.slots,
                reward=remote.reward,
                fee=fees.on_reward(remote.reward, remote.slots),
                created_at=remote.created_at,
                **columns,
            )
            self._publisher.opened(hit, remote)
            self._funding.reserve(hit)
            self._store.set(round=self._store.one("SELECT max(round) FROM hits WHERE hit_id NOTNULL"))
            if not receipt:
                books.pause_for(
                    "The marketplace has HITs of this campaign that its state lacks, as after restoring or copying "
                    "it. They are in the ledger now, and their workers are paid, but only the state that bought them "
                    "can read their answers. Put that state back if you have it; else you can spend what is left."
                )
        log.warning("Took HIT %s back into the books, which were behind the marketplace", remote.id)

    def _reserve_top_ups(self) -> None:
        """Only out of what is left, since the other copy may have released these reserves and spent them."""
        tariff = self._funding.tariff(self._desk.settings.tariff())
        with self._store.transaction():
            for hit in (*self._hits.in_state("open"), *self._hits.in_state("closed")):
                wanted = hit.timed * hit.slots * tariff.top_up_reserve(hit.reward, hit.expected_seconds)
                self._ledger.hold(hit.top_up_hold, min(wanted, self._ledger.totals().left))

    def watch_overdraft(self) -> None:
        """While the books are ahead, people may redo work that is in the ledger, and must be paid for it."""
        if self.ahead or self._store.get("recovering"):
            return
        self._ledger.end_overdraft()
        if over := self._ledger.totals().overspent:
            self._books.alerts.post(
                "overspent",
                f"Copies of this campaign have together committed {self._desk.settings.money(over)} more than the "
                "budget. Nothing more is bought, and work that is done is paid. Keep one copy.",
            )
        else:
            self._books.alerts.clear("overspent")

    # Ahead

    def _review(self, hit: Hit, remote: RemoteHit) -> list[Assignment]:
        """The HIT's assignments. An older marketplace offers work again that is done, so that is withdrawn."""
        assignments = self._gateway.assignments(hit.hit_id, hit.slots)
        theirs, ours = {each.id for each in assignments}, self._books.answers.assignments_of(hit)
        if remote.claimable and (hit.is_over or ours - theirs or not hit.expires_at):
            self._gateway.expire(hit.hit_id)
            self._hits.update(hit, expires_at=0)
        if hit.state == "lost" or (hit.is_over and (remote.claimable or theirs - ours)):
            with self._store.transaction():
                self._hits.update(hit, state="open")
                if hit.is_over:
                    self._funding.reserve(hit)
        return assignments

    def _note_losses(self, missing: Sequence[Hit], work: dict[Hit, list[Assignment]]) -> None:
        """A missing HIT that was open keeps its money, since the marketplace may yet be put right."""
        lost = [
            (name,)
            for hit in (*missing, *work)
            for name in self._books.answers.assignments_of(hit) - {each.id for each in work.get(hit, ())}
        ]
        with self._store.transaction():
            self._store.run("DELETE FROM lost_assignments")
            self._store.run_many("INSERT INTO lost_assignments VALUES (?)", lost)
            for hit in missing:
                if hit.state == "open":
                    self._hits.update(hit, state="lost")
            self._store.set(ahead=bool(missing or lost))

    def _report(self, missing: Sequence[Hit]) -> None:
        if not self.ahead:
            self._books.alerts.clear("ahead")
            return
        lost = self._store.one("SELECT count(*) FROM lost_assignments")
        message = (
            f"{LOSS} {counted(len(missing), 'HIT')} and {counted(lost, 'assignment')} of this campaign, as when its "
            "database is replaced by an older one. The answers collected are safe, and nothing more is bought. If you "
            "have the newer database, put it back and tick."
        )
        if self._books.state in {"running", "paused"}:
            message += " If not, end the campaign with `orchestrator stop`."
        if unpaid := sum(payment.amount for payment in self._ledger.lost()):
            message += (
                f" {self._desk.settings.money(unpaid)} that workers earned is not on its payroll. Without that "
                "database, pay them yourself as owed.csv from `orchestrator export` lists, less what you have paid."
            )
        self._books.alerts.post("ahead", message, "failed")


def _went_back(hit: Hit, remote: RemoteHit) -> bool:
    return remote.submitted < hit.submitted or (remote.claimable and hit.is_over and hit.vacant > 0)
