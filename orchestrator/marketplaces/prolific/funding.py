"""Funding through Prolific: a slot is a place in the study, and approving its submission pays the worker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil

from orchestrator.campaign.funding import Funding
from orchestrator.campaign.records import Assignment, Requirement
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.errors import OrchestratorError
from orchestrator.hits.pricing import MINIMUM_HOURLY, Tariff
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.arrivals.probe import probe
from orchestrator.marketplaces.prolific.payments.adjustments import book_adjustments
from orchestrator.marketplaces.prolific.payments.bonuses import Bonuses
from orchestrator.marketplaces.prolific.payments.reconciliation import Reconciliation
from orchestrator.marketplaces.prolific.payments.recovery import Recovery
from orchestrator.marketplaces.prolific.payments.review import SubmissionReview
from orchestrator.marketplaces.prolific.recruiting.drafting import MANY_PLACES
from orchestrator.marketplaces.prolific.recruiting.study_control import StudyControl
from orchestrator.marketplaces.prolific.settings import ABOVE_MINIMUM
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study, StudyTerms
from orchestrator.marketplaces.prolific.storage.submissions import Submissions
from orchestrator.marketplaces.self_hosted import OwnMarket
from orchestrator.money import Cents, to_cents


class ProlificFunding(Funding):
    def __init__(self, books: Books, studies: Studies, account: ProlificAccount, market: OwnMarket) -> None:
        super().__init__(books)
        self._studies, self._account, self._prolific, self._market = studies, account, account.prolific, market
        self._submissions = Submissions(books.store, self._prolific)
        self._control = StudyControl(books, studies, account, market.gateway, market.account)
        self._review = SubmissionReview(books, studies, self._submissions, self._prolific, market.gateway)
        self._recovery = Recovery(books, studies, account, market.gateway)
        self._bonuses = Bonuses(books, self._submissions, account, self._recovery.claim)

    # Prices

    def tariff(self, wanted: Tariff) -> Tariff:
        """The reward is frozen, so a rise in the hourly rate means less work in a HIT."""
        terms, hourly = self._terms(), self._at_least_minimum_wage(wanted).hourly
        seconds = min(terms.reward * 3600 / hourly, terms.minutes * 60)
        return replace(wanted, hourly=hourly, hit_seconds=seconds, frozen_reward=terms.reward, fees=terms.fees)

    def _at_least_minimum_wage(self, wanted: Tariff) -> Tariff:
        floor = ceil(MINIMUM_HOURLY[self._account.settings.currency] * ABOVE_MINIMUM)
        return replace(wanted, hourly=max(wanted.hourly, floor))

    def _terms(self) -> StudyTerms:
        return self._studies.current() or self._quote

    @cached_property
    def _quote(self) -> StudyTerms:
        """The terms for a new study, until its draft has a price. Names are checked while they can be changed."""
        _ = self._account.named_project, self._account.filters
        tariff = self._at_least_minimum_wage(self._account.settings.tariff())
        reward = tariff.wage(tariff.hit_seconds)
        price = max(ceil(self._prolific.price(reward, places) / places) for places in (1, MANY_PLACES))
        return StudyTerms(round(tariff.hit_seconds / 60), reward, price - reward)

    def available(self) -> Cents:
        terms = self._terms()
        return self._studies.available(terms, self.tariff(self._account.settings.tariff()).top_up_reserve(terms.reward))

    # Slots

    def pool(self) -> str:
        return self._control.draft(self._studies.begin(self._terms())).id

    def reserve(self, hit: Hit) -> None:
        study = self._studies.begin(self._terms())
        self._studies.hold_places(study)

    def promise(self, hit: Hit, assignment: Assignment) -> None:
        self._studies.promise(self._studies.begin(self._terms()), assignment.id, assignment.worker)

    def release(self, hit: Hit) -> None:
        """Places can't be closed. Their money stays until they get other work, or the study is stopped."""

    def recruit(self) -> None:
        if (study := self._studies.current()) and study.id:
            self._studies.hold_places(study)
            self._control.recruit(study)

    def requirements(self) -> tuple[Requirement, ...]:
        return self._market.funding.requirements()

    def bar(self, worker: str, barred: bool) -> None:
        """At our market now, and at Prolific before the study next takes anyone."""
        self._market.funding.bar(worker, barred)

    # Pay

    def pay(self) -> None:
        book_adjustments(self.books, self._studies, self._account)
        self._studies.cover_debts()
        studies = self._studies.unsettled()
        try:
            for study in studies:
                self._pay(study)
        finally:
            self._list_decisions(studies)

    def _pay(self, study: Study) -> None:
        """A stopped study is stopped again, in case a return or a rejection has reopened a place in it."""
        closed = study.state == "stopped" and self._control.stop(study)
        if study.places:
            self._review.run(study)
            self._bonuses.pay(study)
        self._studies.hold_places(study)
        unsettled = self._submissions.unsettled(study) or self._studies.shortfall(study)
        if closed and not unsettled and not self.books.ledger.payments("due", "sent"):
            if study.places:
                Reconciliation(self.books, self._prolific, study).return_rounding()
            self._studies.update(study, state="settled")

    def _list_decisions(self, studies: list[Study]) -> None:
        decisions = [*self._review.undecided(), *(line for study in studies for line in self._bonuses.in_doubt(study))]
        told = self.books.alerts.message("undecided")
        if not decisions or any(line not in told for line in decisions):
            self.books.alerts.clear("undecided")  # so that a new one is printed and delivered afresh
        if decisions:
            heading = "Decide these on Prolific's site, and tick again. Their money stays reserved until then."
            self.books.alerts.post("undecided", "\n".join([heading, *decisions]))

    def wind_up(self) -> bool:
        """What waits for a person does not hold up the end. It stays reserved, and later ticks settle it."""
        if self._moving():
            return False
        if study := self._studies.current():
            if not self._control.stop(study):
                return False
            self._studies.update(study, state="stopped")
            self.pay()
            if self.books.ledger.payments("owed"):
                return False  # the next tick can pay some of it from the places that have just been given up
        return not self._moving()

    def _moving(self) -> bool:
        return bool(self._submissions.where("stage = 'watched'")) or self._bonuses.on_their_way()

    # Reconciliation

    def paid_at_market(self) -> Cents:
        """Our market approves an assignment once its submission has settled."""
        query = (
            "SELECT total(reward) FROM submissions JOIN assignments USING (assignment_id) JOIN hits ON hits.id = hit "
            "WHERE stage = 'settled' AND status != 'REJECTED'"
        )
        return int(self.books.store.one(query))

    def recover(self) -> None:
        self._recovery.adopt_studies(self._terms())

    def catch_up(self, work: Mapping[Hit, Sequence[Assignment]]) -> None:
        for study in self._studies.where("places"):
            self._review.run(study)
            for entry in self._submissions.where("study = ? AND stage = 'settled'", study.number):
                self._recovery.adopt_bonuses(study, entry)
        for study in self._studies.where("places"):
            self._recovery.recount(study)

    # Checks

    def preflight(self) -> tuple[dict[str, str], list[str]]:
        account, terms, money = self._account, self._terms(), self._account.settings.money
        balance, eligible = account.balance(), self._prolific.eligible(account.workspace.id, account.filters)
        if trouble := probe(account.table.site, self._market.account):
            raise OrchestratorError(trouble)
        facts = {
            "Prolific": f'the token works; workspace "{account.workspace.name}" has {money(balance)} available',
            "a place": f"pays {money(terms.reward)} for {terms.minutes} min, and costs {money(terms.price)} with fees",
            "participants": f"{eligible:,} pass the filters, and {account.table.site} is ready for them",
            "consent": "to your text" if account.table.consent else "to the market's text, or else to a general one",
        }
        warnings = [] if eligible else ["Fewer than 25 participants pass the filters."]
        if balance < 0:
            warnings.append("The workspace's balance is negative, as it can be for ten minutes after many approvals.")
        elif balance < to_cents(account.settings.budget):
            warnings.append(f"The workspace has {money(balance)}, less than the budget. Add money on Prolific's site.")
        return facts, warnings

    def audit(self) -> list[str]:
        studies = self._studies.where("id != ''")
        differences = [
            line for each in studies for line in Reconciliation(self.books, self._prolific, each).differences()
        ]
        ours, mark = {study.id for study in studies}, f":{self.books.hits.campaign_id}:"
        for remote in self._prolific.studies(self.books.store.get("project")) if studies else ():
            if mark in (remote.internal_name or "") and remote.id not in ours and remote.status != "UNPUBLISHED":
                differences.append(
                    f"Study {remote.id} is a stray: it bears this campaign's mark, and is not in the ledger."
                )
        return differences
