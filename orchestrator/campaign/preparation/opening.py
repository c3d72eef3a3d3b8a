"""A campaign as it would be on its first day, whatever has happened to it since."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop.buying import CampaignBuyer
from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.store import DATABASE, Store
from orchestrator.hits.buyer import Terms
from orchestrator.questions import Proposal


@contextmanager
def blank_desk(settings: Settings, folder: Path) -> Iterator[Desk]:
    """Its books are in memory. It shares only the real campaign's prepared data, former ids and pinned model."""
    with closing(Store(None)) as store:
        if (folder / DATABASE).exists():
            with closing(Store(folder / DATABASE)) as real:
                store.set(pins=real.get("pins", {}))
                store.run_many(
                    "INSERT INTO inventories VALUES (?, ?, ?, ?, ?)", real.run("SELECT * FROM inventories").fetchall()
                )
        yield Desk(settings, folder, Books(store))


def first_proposal(desk: Desk) -> Proposal:
    """From a blank desk. It looks ahead even if `max_rounds` is 0."""
    buyer = CampaignBuyer(desk, desk.settings.tariff())
    situation = buyer.situation()
    return buyer.propose(replace(situation, rounds_left=situation.rounds_left or None))


def rehearsal_terms(desk: Desk) -> Terms:
    """The campaign's own. A recorded crowd answered its questions singly, wherever the campaign is to run."""
    terms = CampaignBuyer(desk, desk.settings.tariff()).terms
    return replace(terms, one_question_each=True) if desk.settings.simulation.recorded else terms
