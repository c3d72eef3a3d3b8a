"""A campaign is bound to its endpoint, its account and its data. Other settings may be amended."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import fingerprints
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.campaign.settings import Header
from orchestrator.campaign.storage.ledger import OverBudget
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.inputs.sections import Section
from orchestrator.money import to_cents

AMENDABLE = {
    "budget",
    "max_answers",
    "max_rounds",
    "instructions",
    "pay",
    "votes",
    "workers",
    "rounds",
    "templates",
    "machines",
}
FRESH_START = "Put that back, or start a new campaign with another `name` or --state."

log = logging.getLogger(__name__)


def bind_marketplace(desk: Desk, marketplace: Marketplace) -> None:
    """Refuse another endpoint or account than the one that has our HITs."""
    books = desk.books
    if books.round:
        endpoint, account = books.store.get("endpoint"), books.store.get("account")
        if marketplace.endpoint != endpoint:
            raise OrchestratorError(
                f"The endpoint has changed from {endpoint} to {marketplace.endpoint}. {FRESH_START}"
            )
        if marketplace.account == account:
            return
        if not _sees_our_hits(desk, marketplace):
            raise OrchestratorError(f"The account has changed from {account} to {marketplace.account}. {FRESH_START}")
    books.store.set(endpoint=marketplace.endpoint, account=marketplace.account)


def _sees_our_hits(desk: Desk, marketplace: Marketplace) -> bool:
    """Amazon's API names no account, so we know it by its key. A new key to the same HITs is the same account."""
    hit_id = desk.books.hits.newest_hit_id()
    try:
        return bool(hit_id and marketplace.gateway.hit(hit_id))
    except Refused:
        return False


def check_terms(desk: Desk) -> dict[str, str]:
    """The settings as they are now. Refuses a change to any that the campaign is bound to."""
    terms = dict(_terms(desk))
    if desk.books.round:
        old = _bound_terms(desk, terms)
        bound = [name for name in terms if name in old and terms[name] != old[name] and not _amendable(desk, name)]
        if bound:
            restart = " For a dry run, `orchestrator run --restart` starts afresh." if desk.settings.simulated else ""
            changes = "; ".join(_describe(desk, name, old[name], terms[name]) for name in bound)
            raise OrchestratorError(f"Since this campaign started, {changes}. {FRESH_START}{restart}")
    return terms


def _bound_terms(desk: Desk, terms: dict[str, str]) -> dict[str, str]:
    """Format 1 bound a table by its bytes. If it still has those, it is bound by its rows from now on."""
    store, encoding = desk.books.store, f"{desk.settings.job_kind}.encoding"
    old: dict[str, str] = store.get("terms")
    same = {
        name: new
        for name, new in terms.items()
        if new.startswith(fingerprints.ROWS)
        and old.get(name, "").startswith(fingerprints.BYTES)
        and old.get(encoding) == terms[encoding]
        and old[name] in fingerprints.as_once_saved(_path(desk, name))
    }
    if same:
        with store.transaction():
            store.set(terms=store.get("terms") | same)
    return old | same


def amend(desk: Desk) -> None:
    """Put the campaign file into effect, and record what has changed in it."""
    books, settings = desk.books, desk.settings
    if not books.round:
        books.store.set(trimmed=True)
    try:
        terms = check_terms(desk)
    except OrchestratorError:
        if books.store.get("terms", {}).get("currency") == settings.currency:
            _set_caps(desk, answers_changed=False)  # a raised budget still pays what is owed
        raise
    old = books.store.get("terms", {})
    if terms == old and books.ledger.totals().budget == to_cents(settings.budget):
        return
    with books.store.transaction():
        _set_caps(desk, old.get("max_answers") != terms["max_answers"])
        for name, value in terms.items():
            if books.round and old.get(name, value) != value:
                log.info("Amended: %s", _describe(desk, name, old[name], value))
                row = (books.round, time.time(), name, old[name], value)
                books.store.run("INSERT INTO amendments VALUES (NULL, ?, ?, ?, ?, ?)", *row)
        books.store.set(terms=terms)
        books.store.add("revision")
        if books.store.get("ending") != "stopped" and _caps_are_looser(desk, old, terms):
            books.reopen()


def _caps_are_looser(desk: Desk, old: dict[str, str], new: dict[str, str]) -> bool:
    if old.get("max_rounds") == "None" and (desk.settings.max_rounds or 0) > desk.books.round:  # past the default
        return True
    return any(_raised(old.get(cap), new[cap]) for cap in ("budget", "max_answers", "max_rounds"))


def _raised(old: str | None, new: str) -> bool:
    return old not in (None, "None") and (new == "None" or float(new) > float(str(old)))


def _set_caps(desk: Desk, answers_changed: bool) -> None:
    settings, ledger = desk.settings, desk.books.ledger
    try:
        ledger.set_budget(to_cents(settings.budget))
    except OverBudget:
        committed = settings.money(ledger.totals().spent + ledger.totals().reserved)
        raise InputError(
            f"{settings.path}: the budget can't be lowered to {settings.budget}, because {committed} is already "
            "spent or reserved. Set at least that, or run `orchestrator stop`."
        ) from None
    ordered = desk.books.hits.answers_ordered()
    if answers_changed and settings.max_answers is not None and settings.max_answers < ordered:
        raise InputError(
            f"{settings.path}: max_answers can't be lowered to {settings.max_answers}, because {ordered} are "
            "already in or on order. Set at least that, or run `orchestrator stop`."
        )


def _terms(desk: Desk) -> Iterator[tuple[str, str]]:
    """Each setting as text. A file stands for its content, so the folder may be moved."""
    settings = desk.settings
    yield from ((key, str(getattr(settings, key))) for key in Header.model_fields if key != "env_file")
    yield "job", settings.job_kind
    tables: dict[str, Section] = {settings.job_kind: settings.job, "marketplace": settings.marketplace}
    tables |= {name: value for name, value in settings if name in AMENDABLE and isinstance(value, Section)}
    if settings.simulated:
        tables["simulation"] = settings.simulation
    for table, section in tables.items():
        for key, value in section:
            if (table, key) != ("marketplace", "url"):  # the endpoint is compared once it is known
                name = f"{table}.{key}"
                yield name, fingerprints.of(desk, name, value) if isinstance(value, Path) else str(value)
    files = [(each.name, each.answers) for each in settings.machines if each.answers]
    yield (
        "machines",
        ", ".join(f"[{name}] {fingerprints.of(desk, f'machines.{name}', path)}" for name, path in files) or "None",
    )
    if settings.job.shows_images:
        yield "images", fingerprints.of_images(desk)


def _amendable(desk: Desk, name: str) -> bool:
    table, _, key = name.partition(".")
    settings = desk.settings
    own = {settings.job_kind: settings.job.amendable, "marketplace": settings.marketplace.amendable}
    return table in AMENDABLE or key in own.get(table, ())


def _describe(desk: Desk, name: str, old: str, new: str) -> str:
    if new.startswith(fingerprints.IMAGES):
        newest = max(desk.settings.job.image_column().paths, key=lambda path: path.stat().st_ctime_ns)
        return f"the images have changed (the last one touched is {newest})"
    if not new.startswith((fingerprints.ROWS, fingerprints.BYTES)):
        return f"{name} has changed from {old} to {new}"
    return f"{name} ({_path(desk, name).name}) has changed"


def _path(desk: Desk, name: str) -> Path:
    table, _, key = name.partition(".")
    path: Path = getattr(getattr(desk.settings, "job" if table == desk.settings.job_kind else table), key)
    return path
