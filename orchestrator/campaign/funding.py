"""The funding seam: who recruits and pays is separate from where the pages are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from orchestrator.campaign.records import Assignment, Requirement
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.hits.pricing import Tariff
from orchestrator.money import Cents


class Funding(ABC):
    """Keeps the ledger in step with whoever moves the money.

    `reserve`, `promise` and `release` run inside a transaction and must not call out. The others may call
    out, and may be killed at any instant.
    """

    def __init__(self, books: Books) -> None:
        self.books = books

    @abstractmethod
    def tariff(self, wanted: Tariff) -> Tariff:
        """The owner's tariff, with this payer's fees and limits."""

    def available(self) -> Cents:
        """What new slots may cost in all."""
        return self.books.ledger.totals().left

    @abstractmethod
    def reserve(self, hit: Hit) -> None:
        """Set aside the rewards and fees for the slots of a HIT that is about to be published."""

    @abstractmethod
    def promise(self, hit: Hit, assignment: Assignment) -> None:
        """An assignment has come in, and its worker is due the reward."""

    @abstractmethod
    def release(self, hit: Hit) -> None:
        """Nobody can claim the HIT's remaining slots."""

    @abstractmethod
    def pay(self) -> None:
        """Make the payments that are due, bonuses included, and settle any that are in doubt."""

    def recruit(self) -> None:  # noqa: B027
        """Bring in as many workers as the open HITs need. Called at the end of every tick."""

    def pool(self) -> str | None:
        """Named by a recruiter, whose HITs are only for the workers that it admits."""
        return None

    def requirements(self) -> tuple[Requirement, ...]:
        """The qualifications that every HIT demands."""
        return ()

    @abstractmethod
    def bar(self, worker: str, barred: bool) -> None:
        """Keep a worker from this campaign, or let them back."""

    def wind_up(self) -> bool:
        """No HIT is live and none will follow. True once there is nothing to wait for from this payer."""
        return not self.books.ledger.payable()

    def paid_at_market(self) -> Cents:
        """What the marketplace that has the HITs should by now have approved and granted, without fees."""
        return int(self.books.store.one("SELECT total(amount) FROM payments WHERE state = 'paid'"))

    def recover(self) -> None:  # noqa: B027
        """The books may be behind. Take in whatever `reserve` and `promise` need to know of this payer."""

    def catch_up(self, work: Mapping[Hit, Sequence[Assignment]]) -> None:  # noqa: B027
        """Bring the payments for these HITs into line with the payer's. Their assignments are given if fetched."""

    def preflight(self) -> tuple[dict[str, str], list[str]]:
        """Facts and warnings for `check`, at no cost. Raises whatever would keep the campaign from running."""
        return {}, []

    @abstractmethod
    def audit(self) -> list[str]:
        """Every difference between the ledger's payments and the payer's own records."""
