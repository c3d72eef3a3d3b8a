"""Adjustment payments, which Prolific demands of a study whose median pay is under its minimum.

The owner makes one on Prolific's site. It raises the reward of every submission, past and future.
"""

from collections import defaultdict
from dataclasses import replace

from orchestrator.campaign.payments.fair_pay import TOP_UPS
from orchestrator.campaign.storage.books import Books
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study
from orchestrator.money import Cents


def book_adjustments(books: Books, studies: Studies, account: ProlificAccount) -> None:
    """Studies that are over are read too, since most adjustments are made then."""
    advice = []
    for study in studies.where("places"):
        remote = account.prolific.study(study.id)
        with books.store.transaction():
            if remote.reward > study.reward:
                _reduce_top_ups(books, studies, study, remote.reward - study.reward)
                study = studies.raise_reward(study, remote.reward)
            studies.catch_up(study)
        if short := studies.shortfall(study):
            advice.append(
                f"An adjustment payment has raised the reward of study {study.id} past what the budget covers, so "
                f"nobody more can join it. Raise the budget by {account.settings.money(short)}."
            )
        if remote.is_underpaying:
            advice.append(
                f"Prolific finds that study {study.id} pays under its minimum, and wants an adjustment payment. Make "
                "it on Prolific's site, and the next tick records it. Top-ups that were paid may not count towards it."
            )
    if bool(advice) != books.store.get("payer_waits", False):
        books.store.set(payer_waits=bool(advice))  # so that a finished campaign's ticks keep looking
    if advice:
        books.alerts.post("adjustment", "\n".join(advice))
    else:
        books.alerts.clear("adjustment")


def _reduce_top_ups(books: Books, studies: Studies, study: Study, rise: Cents) -> None:
    """The rise pays for the same time as the top-ups that have not gone out yet."""
    left: dict[str, Cents] = defaultdict(lambda: rise)
    for payment in reversed(studies.payments(study, "owed", "due")):
        if payment.ref.startswith(TOP_UPS):
            cut = min(payment.amount, left[payment.assignment_id])
            left[payment.assignment_id] -= cut
            if rest := payment.amount - cut:
                books.ledger.mark(replace(payment, amount=rest, fee=study.fees.on_bonus(rest)), payment.state)
            else:
                books.ledger.mark(payment, "void")
