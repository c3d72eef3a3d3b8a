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
    """The settings under the name of a state beside the file, that is not `claimed` and has no other file.

    It is one that this file has ticked, or that has its terms. Failing that, the only unfinished one of the same job
    will do, since nothing else would pay its workers.
    """
    folder, unfinished = settings.path.parent, []
    for path in sorted(folder.glob(f"*.campaign/{settings.marketplace.kind}/{DATABASE}")):
        earlier = settings.model_copy(update={"name": path.parents[1].stem})
        if earlier.name in claimed:
            continue
        with suppress(OrchestratorError), closing(Store(path)) as store:
            books, file = Books(store), store.get("file")
            if not books.round or store.get("terms")["job"] != settings.job_kind:
                continue
            if file == settings.path.name:
                return earlier
            if not (file and (folder / file).exists()):
                if books.state != "finished":
                    unfinished.append(earlier)
                binding.check_terms(desk := Desk(earlier, path.parent, books))
                if not binding.pending(desk):
                    return earlier
    return unfinished[0] if len(unfinished) == 1 else settings
