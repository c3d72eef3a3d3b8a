"""One tick, which is the only loop there is. It may be killed at any instant.

reconcile -> collect answers -> pay -> engine proposes -> reserve money -> publish
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import binding
from orchestrator.campaign.loop.collecting import Collector
from orchestrator.campaign.loop.identity import campaign_mark
from orchestrator.campaign.loop.publishing import Publisher
from orchestrator.campaign.loop.reconciling import Reconciler
from orchestrator.campaign.loop.rounds import Rounds
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import suppress_refusal
from orchestrator.campaign.payments.fair_pay import FairPay, paces
from orchestrator.campaign.records import Outlook
from orchestrator.campaign.workers import roster
from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.hits.buyer import Ending
from orchestrator.hits.pricing import Tariff

ENDINGS: dict[Ending, str] = {
    "budget": "The budget is spent",
    "max_answers": "The cap on answers (max_answers) is reached",
    "max_rounds": "The last round (max_rounds) is over",
    "nothing_left": "Nothing worth asking is left",
    "stopped": "It was stopped",
}
OUTLOOKS: dict[str, Outlook] = {"running": "Active", "paused": "Paused", "stopping": "Finished"}


class Tick:
    def __init__(self, desk: Desk, marketplace: Marketplace) -> None:
        self._desk, self._books, self._marketplace = desk, desk.books, marketplace
        self._funding = marketplace.funding
        self._publisher = Publisher(desk, marketplace)
        self._reconciler = Reconciler(desk, marketplace)
        self._failures: list[OrchestratorError] = []
        self.consulting = False  # whether a language model has more to answer at once
        self._outlook: Outlook = "Active"  # what workers are told while the campaign runs

    def run(self) -> None:
        books = self._books
        with self._workers_come_first():
            binding.amend(self._desk)
        terms_hold = not self._failures
        with self._workers_come_first():
            self._settle_intents()
        with self._workers_come_first():
            if books.state == "stopping":
                self._publisher.withdraw()
            elif terms_hold:
                self._marketplace.pass_time()
        self._collect_and_pay()
        with self._workers_come_first():
            if books.state == "stopping":
                self._finish("stopped", summarise=terms_hold)
            elif books.state == "running" and not (self._failures or self._reconciler.ahead):
                self._consult()
                if books.round or not self.consulting:  # the first round waits for the machines' opinions
                    self._buy()
            if not self._reconciler.ahead:
                roster.enforce(self._desk, self._marketplace)
        with self._workers_come_first():
            if outlook := OUTLOOKS.get(books.state):
                self._announce(self._outlook if outlook == "Active" else outlook)
        self._funding.recruit()
        if self._failures:
            raise self._failures[0]

    def look_back(self) -> None:
        """The campaign has finished. A person may since have seen to a debt, or either side have lost records."""
        self._reconciler.check()
        self._collect_and_pay(final=True)
        if self._failures:
            raise self._failures[0]

    def _settle_intents(self) -> None:
        """An earlier tick may have left some. Publish them; or keep them while paused; or drop them to stop."""
        books = self._books
        if (
            books.state == "stopping"
            or books.hits.in_state("intended")
            or not books.round
            or books.store.get("recovering")
        ):
            self._reconciler.check()
        if books.state == "running":
            self._publish()
        elif books.state == "stopping":
            self._publisher.abandon()

    def _collect_and_pay(self, *, final: bool = False) -> None:
        Collector(self._desk, self._marketplace).collect()
        with self._workers_come_first():
            if self._reconciler.is_due():
                self._reconciler.check()
        with self._workers_come_first():
            self.pay(final=final)
        self._reconciler.watch_overdraft()

    def _publish(self) -> None:
        """The check drops intents that were made from books which did not agree with the marketplace."""
        if not self._books.hits.in_state("intended"):
            return
        self._reconciler.check()
        if self._books.store.get("outdated_intents"):
            self._publisher.abandon()
            self._books.store.set(outdated_intents=False)
            self._books.store.add("revision")
        with suppress_refusal("Overtaken"):
            self._publisher.publish()
            return
        self._reconciler.check(again=True)

    @contextmanager
    def _workers_come_first(self) -> Iterator[None]:
        """Whatever else needs a person, work that is done is still collected and paid."""
        try:
            yield
        except TryAgain:
            raise
        except OrchestratorError as error:
            self._failures.append(error)

    def _announce(self, outlook: Outlook) -> None:
        with suppress_refusal("QualificationTypeDoesNotExist"):  # the marketplace has lost this campaign
            self._marketplace.announce(outlook)

    def _tariff(self) -> Tariff:
        return self._funding.tariff(replace(self._desk.settings.tariff(), pace=paces(self._books)))

    def pay(self, *, final: bool = False) -> None:
        """Rewards go first, so that work which a person has rejected gets no top-up."""
        self._funding.pay()
        FairPay(self._books, self._tariff(), self._desk.settings.currency).settle(final=final)
        if any(payment.kind == "bonus" for payment in self._books.ledger.payments("due")):
            self._funding.pay()

    def _consult(self) -> None:
        """Books that are behind the marketplace would think that they have more to spend."""
        if self._desk.settings.models:
            from orchestrator.campaign.models.consulting import consult

            self.consulting = consult(self._desk, before_spending=self._reconciler.check)

    def _buy(self) -> None:
        if not (self._books.round and self._books.store.get("mark")):
            self._books.store.set(mark=campaign_mark(self._desk))
        rounds = Rounds(self._desk, self._marketplace, self._tariff())
        if rounds.fit_to_team():
            self._collect_and_pay()
            if self._failures or self._reconciler.ahead:
                return
        rounds.repost()
        ending = rounds.advance() if rounds.is_over() else None
        if ending and not self._books.hits.live():
            if not self._reconciler.check():
                return
            self.pay(final=True)  # the last top-up reserves come back, and may buy a little more
            ending = rounds.advance()
        roster.enforce(self._desk, self._marketplace)
        self._publish()
        if ending in ("max_answers", "max_rounds"):  # money may yet come back, and buy more
            self._outlook = "Closing"
        elif rounds.waiting_for_owner:
            self._outlook = "Paused"
        if ending:
            self._finish(ending)

    def _finish(self, ending: Ending, *, summarise: bool = True) -> None:
        """Only once nothing is open and everyone is paid."""
        books = self._books
        if books.hits.live():
            return
        self.pay(final=True)
        if not self._funding.wind_up():
            return
        self._announce("Finished")  # first, since a finished campaign no longer connects
        summary = self._desk.job.outcome(self._desk.log()).summary if summarise and books.snapshot_is_stale else None
        totals, money = books.ledger.totals(), self._desk.settings.money
        reason = f"{ENDINGS[ending]}: {money(totals.spent)} spent, and {money(totals.left)} left."
        if ending == "nothing_left" and (why := books.store.get("no_asks")):
            reason += f" {why}"
        if owed := books.ledger.amount("owed", "due", "sent"):
            reason += f" {money(owed)} is still owed to workers: see owed.csv."
        with books.store.transaction():
            if summary:
                books.take_snapshot(summary)
            if books.move(("stopping",) if ending == "stopped" else ("running",), "finished", reason):
                books.store.set(ending=ending)
                books.store.run("DELETE FROM shortfalls")
                books.alerts.clear("untaken")
                books.alerts.clear("paused")
                books.alerts.post("finished", f"The campaign has finished. {reason}", "finished")
