"""The calls that a campaign makes to the marketplace that has its HITs."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from typing import Protocol

from orchestrator.campaign.records import Account, Assignment, NewHit, RemoteHit, Tally
from orchestrator.errors import OrchestratorError
from orchestrator.images import ImageFile


class Refused(OrchestratorError):
    """The marketplace understood the call and said no."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        # A repeated token is documented only by its message.
        self.code = "duplicatecall" if "idempotency" in message else code.removeprefix("AWS.MechanicalTurk.").lower()

    def because(self, code: str) -> bool:
        return self.code == code.lower()


@contextmanager
def suppress_refusal(*codes: str) -> Iterator[None]:
    """Carry on after the block if it is refused for one of these reasons."""
    try:
        yield
    except Refused as refusal:
        if not any(map(refusal.because, codes)):
            raise


class Gateway(Protocol):
    """Each method may be called again after a doubt, and has its effect once. Paying is left to a `Funding`."""

    ours: bool  # it is our own market, which honours a HIT's `Extensions`

    def now(self) -> float:
        """The time on the marketplace's clock."""

    def account(self) -> Account:
        """The requester's account and its balance."""

    def publish(self, hit: NewHit) -> str:
        """The HIT's id. A repeat of its token gives the same HIT, or the refusal `Overtaken` if another has it."""

    def hit(self, hit_id: str) -> RemoteHit:
        """Raises Refused if there is no such HIT."""

    def hits(self) -> Iterator[RemoteHit]:
        """The account's HITs."""

    def hits_in_bulk(self, hit_ids: Set[str]) -> dict[str, RemoteHit]:
        """Those of these HITs that are cheaper to fetch together than one by one, which may be none."""

    def tally(self, annotation_part: str) -> Tally | None:
        """Of the HITs whose annotation holds this text. None where they can only be listed."""

    def receipt(self, hit_id: str) -> str | None:
        """What was left with the HIT, if the marketplace keeps that."""

    def send_images(self, names: Sequence[str], find: Callable[[str], ImageFile]) -> None:
        """Leave those that it lacks, before the page that names them."""

    def expire(self, hit_id: str) -> None:
        """Nobody new can accept it. Whoever holds it can still submit."""

    def assignments(self, hit_id: str, slots: int | None = None) -> list[Assignment]:
        """All that were submitted, whatever has happened to them since."""

    def qualification(self, name: str, description: str, test: tuple[str, str] | None = None) -> str:
        """The id of the qualification type of this name, made if need be. `test` is a form and its key."""
