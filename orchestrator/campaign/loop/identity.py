"""Recognises a campaign whose file was renamed, or whose state is lost."""

from contextlib import closing, suppress
from hashlib import blake2b

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import binding
from orchestrator.campaign.marketplaces.gateway import Gateway
from orchestrator.campaign.records import RemoteHit
from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.store import DATABASE, Store
from orchestrator.errors import OrchestratorError


def campaign_mark(desk: Desk) -> str:
    """Ends each HIT's annotation. The campaign file and its data give it again, on any machine and with no state."""
    settings, state = desk.settings, desk.folder.parent
    place = state.relative_to(settings.path.parent) if state.is_relative_to(settings.path.parent) else state
    job = [
        value
        for name, value in sorted(binding.check_terms(desk).items())
        if name.startswith(f"{settings.job_kind}.") and name.partition(".")[2] not in settings.job.amendable
    ]
    subject = (settings.name, place.as_posix(), settings.marketplace.kind, settings.seed, job)
    return blake2b(ascii(subject).encode(), digest_size=12).hexdigest()


def earlier_hits(desk: Desk, gateway: Gateway) -> list[RemoteHit]:
    """What this campaign has bought, for books that know of no purchase."""
    mark = f":{desk.books.store.get('mark') if desk.books.round else campaign_mark(desk)}"
    if (tally := gateway.tally(mark)) and not tally.hits:
        return []
    return [hit for hit in gateway.hits() if hit.annotation.endswith(mark)]


def under_first_name(settings: Settings, claimed: set[str]) -> Settings:
    """The settings under the name of a state beside the file that has the same terms, and is not `claimed`."""
    for path in sorted(settings.path.parent.glob(f"*.campaign/{settings.marketplace.kind}/{DATABASE}")):
        earlier = settings.model_copy(update={"name": path.parents[1].stem})
        if earlier.name not in claimed:
            with suppress(OrchestratorError), closing(Store(path)) as store:
                desk = Desk(earlier, path.parent, Books(store))
                if desk.books.round and binding.check_terms(desk):
                    return earlier
    return settings
