"""Takes into books that were restored, copied or lost what the campaign has done at Prolific without them."""

import secrets
from dataclasses import replace

from orchestrator.campaign.payments.fair_pay import TOP_UP
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study, StudyTerms
from orchestrator.marketplaces.prolific.storage.submissions import StoredSubmission
from orchestrator.money import Cents


class Recovery:
    def __init__(self, books: Books, studies: Studies, account: ProlificAccount, market: MturkGateway) -> None:
        self._books, self._store, self._ledger = books, books.store, books.ledger
        self._studies, self._account, self._prolific, self._market = studies, account, account.prolific, market

    def adopt_studies(self, terms: StudyTerms) -> None:
        """Each bears the campaign's id and its own number. One that we don't know is taken to be on today's terms."""
        self._store.set(project=self._store.get("project") or self._account.project())
        marked = {}
        for remote in self._prolific.studies(self._store.get("project")):
            _, mark, number = (remote.internal_name or "").rpartition(f":{self._books.hits.campaign_id}:")
            if mark and number.isdecimal() and remote.status != "UNPUBLISHED":
                marked[int(number)] = self._prolific.study(remote.id)
        with self._store.transaction():
            for position, remote in sorted(marked.items()):
                if not self._studies.where("number = ?", position):
                    self._store.run("UPDATE studies SET state = 'stopped' WHERE state = 'current'")
                    reward = terms.reward if self._studies.where("id != ''") else remote.reward
                    study = self._studies.begin(replace(terms, reward=reward, fee=terms.fees.on_bonus(reward)))
                    self._store.run("UPDATE studies SET number = ? WHERE number = ?", position, study.number)
                (study,) = self._studies.where("number = ?", position)
                if remote.places > study.places:
                    state = "stopped" if study.state == "settled" else study.state
                    self._studies.update(study, id=remote.id, places=remote.places, state=state, paused=True)

    def recount(self, study: Study) -> None:
        """Hold the price of every place that is open, even past the budget: Prolific may charge for it."""
        taken = self._store.one(
            "SELECT count(*) FROM payments LEFT JOIN submissions USING (assignment_id) WHERE kind = 'reward' "
            "AND state != 'void' AND coalesce(study, (SELECT max(number) FROM studies)) = ?",
            study.number,
        )
        with self._store.transaction():
            study = self._studies.update(study, taken=taken)
            if study.state == "current":
                self._ledger.hold(study.hold, max(0, study.places - taken) * study.price)
            self._studies.hold_places(study)
            self._studies.notice_adjustment(study)

    def adopt_bonuses(self, study: Study, entry: StoredSubmission) -> None:
        """What Prolific shows beyond the ledger is first a bonus in lieu of the reward, and then a top-up."""
        remote, name = self._prolific.submission(entry.id), entry.assignment_id
        known = "SELECT total(amount) FROM payments WHERE assignment_id = ? AND kind = 'bonus' AND +state IN (?, ?)"
        extra: Cents = (remote.bonuses if remote else 0) - int(self._store.one(known, name, "sent", "paid"))
        in_lieu, top_up = self._ledger.payment(f"in lieu:{name}"), self._ledger.payment(f"{TOP_UP}:{name}")
        least = self._store.one("SELECT min(reward) FROM hits")  # it may have been paid before an adjustment
        if in_lieu and in_lieu.state in {"owed", "due"} and extra >= min(in_lieu.amount, least or in_lieu.amount):
            if extra < in_lieu.amount:
                in_lieu = replace(in_lieu, amount=extra, fee=study.fees.on_bonus(extra))
            self._ledger.mark(in_lieu, "paid")
            extra -= in_lieu.amount
        if extra > 0 and not (top_up and top_up.state == "sent"):
            amount = extra + (top_up.amount if top_up and top_up.state == "paid" else 0)
            fee = study.fees.on_bonus(amount)
            self._ledger.record_top_up(Payment(f"{TOP_UP}:{name}", name, entry.worker, "bonus", amount, fee, "paid"))

    def claim(self, submissions: list[str]) -> list[str]:
        """Those whose due bonuses this copy of the campaign may send.

        Prolific has no request tokens, and shows a bonus only minutes later, so our market decides between copies.
        """
        if not submissions:
            if self._store.get("claimant"):  # a copy made from now on must not share it
                self._store.set(claimant=None)
            return []
        self._store.set(claimant=self._store.get("claimant") or secrets.token_hex(16))
        first_due = (
            "SELECT min(ref) FROM submissions JOIN payments USING (assignment_id) "
            "WHERE id = ? AND kind = 'bonus' AND +state = 'due'"
        )
        names = {self._store.one(first_due, submission): submission for submission in submissions}
        return [names[name] for name in self._market.claim(list(names), self._store.get("claimant"))]
