"""A campaign as it would be on its first day, whatever has happened to it since."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.store import Store
from orchestrator.money import to_cents
from orchestrator.questions import AnswerLog, Proposal, Situation


@contextmanager
def blank_desk(settings: Settings, folder: Path) -> Iterator[Desk]:
    """Its books are in memory. Only the cache of prepared data is shared with the real campaign."""
    with closing(Store(None)) as store:
        yield Desk(settings, folder, Books(store))


def first_proposal(desk: Desk) -> Proposal:
    settings = desk.settings
    situation = Situation(
        AnswerLog(),
        settings.tariff().prices(),
        money_left=to_cents(settings.budget),
        answers_left=settings.max_answers,
        rounds_left=settings.last_round() or None,
    )
    return desk.job.propose(situation)
