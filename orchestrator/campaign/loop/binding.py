"""A campaign is bound to its endpoint, its account and what its job is. Other settings and the data may be amended."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import fingerprints, growth
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.campaign.settings import Header
from orchestrator.campaign.storage.ledger import OverBudget
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.inputs.sections import Section
from orchestrator.money import to_cents
from orchestrator.review import records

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
TAKEN_UP = ". `run` or `tick` takes that up."
FRESH_START = "Put that back, or start a new campaign with another `name` or --state."

EarlierAnswers = Literal["keep", "discard"]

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


def check_terms(desk: Desk, *, decided: bool = False) -> dict[str, str]:
    """The settings as they are now. Refuses a change that is not allowed, or that the owner has yet to decide on."""
    terms = dict(_terms(desk))
    if not desk.books.round:
        return terms
    old, restart = _bound_terms(desk, terms), ""
    if desk.settings.simulated:
        restart = " For a dry run, `orchestrator run --restart` starts afresh."
    changed = [name for name in terms if old.get(name, terms[name]) != terms[name] and not _amendable(desk, name)]
    if bound := [name for name in changed if not _may_change(desk, name, old, terms)]:
        raise OrchestratorError(
            f"Since this campaign started, {_listed(desk, bound, old, terms)}. {FRESH_START}{restart}"
        )
    if desk.books.store.get("lacks_origins"):
        _fill_in_origins(desk, changed, old, terms)
    if changed and not decided and (doubt := _doubt(desk, changed, old, terms)):
        raise OrchestratorError(f"Since the last tick, {doubt}{restart}")
    return terms


def _may_change(desk: Desk, name: str, old: dict[str, str], new: dict[str, str]) -> bool:
    """A table's rows may, but not whether there is such a table. Vectors change with their items."""
    job, key = desk.settings.job, _job_key(desk, name)
    if key == "embeddings":
        was_file = old[name].startswith(fingerprints.BYTES)
        return was_file and _has_own_vectors(desk) and old["label.items"] != new["label.items"]
    return key in job.worded or (key in job.growing and "None" not in (old[name], new[name]))


def _doubt(desk: Desk, changed: list[str], old: dict[str, str], terms: dict[str, str]) -> str | None:
    """What the owner must look at before the change takes effect."""
    job, command = desk.settings.job, desk.command("amend")
    if worded := [name for name in changed if _job_key(desk, name) in job.worded]:
        return (
            f"{_listed(desk, worded, old, terms)}. If the answers so far still stand, run `{command} "
            "--earlier-answers keep`. To set them aside and ask afresh, use `discard`. Or put that back."
        )
    for name, difference in _differences(desk, changed).items():
        what, by_id = _describe(desk, name, old[name], terms[name]), ("known", "pairs") * bool(difference.renamed)
        if difference.is_replacement and _job_key(desk, name) != "pairs":
            return f"{what} so much that it may be another file: {difference}. If that is meant, run `{command}`."
        tied = [f"{desk.settings.job_kind}.{key}" for key in by_id if getattr(job, key, None)]
        tied += ["machines"] * bool(by_id and terms["machines"] != "None")
        tied += ["label.embeddings"] * (_has_own_vectors(desk) and bool(difference.reordered or difference.renamed))
        if stale := [each for each in tied if old.get(each) == terms[each]]:
            return (
                f"{what}: {difference}. {' and '.join(stale)} may now point at the wrong rows. "
                f"Update what needs it, or if all is right, run `{command}`."
            )
    return None


def _differences(desk: Desk, changed: list[str]) -> dict[str, growth.Difference]:
    tables = [name for name in changed if _job_key(desk, name) in desk.settings.job.growing]
    return {name: found for name in tables if (found := growth.difference(desk, _job_key(desk, name)))}


def _has_own_vectors(desk: Desk) -> bool:
    return str(getattr(desk.settings.job, "embeddings", "")).lower().endswith(".npy")


def _job_key(desk: Desk, name: str) -> str:
    """Blank for a setting of another table."""
    table, _, key = name.partition(".")
    return key if table == desk.settings.job_kind else ""


def _listed(desk: Desk, names: list[str], old: dict[str, str], new: dict[str, str]) -> str:
    return "; ".join(_describe(desk, name, old[name], new[name]) for name in names)


def _fill_in_origins(desk: Desk, changed: list[str], old: dict[str, str], terms: dict[str, str]) -> None:
    """Format 1 named rows by their ids alone, so it takes its own data, or that with more lines, to learn of them."""
    books, job = desk.books, desk.settings.job
    lines = {
        key: fingerprints.lines_once(_path(desk, name), old[name])
        for name in changed
        if (key := _job_key(desk, name)) in job.growing and key != "domain"  # more values would renumber the others
    }
    if unknown := [name for name in changed if not lines.get(_job_key(desk, name))]:
        raise OrchestratorError(
            f"Since this campaign started, {_listed(desk, unknown, old, terms)}. It began with an earlier release, "
            "which kept no record of its rows. Put that back and tick once; then make the change again."
        )
    present, questions = desk.present, books.hits.questions(books.store.column("SELECT field FROM questions"))
    origins = [(field, present.origin(question)) for field, question in questions.items()]
    with books.store.transaction():
        rows = [(field, "shorter" if changed else edition, *rest) for field, (edition, *rest) in origins]
        books.store.run_many("INSERT OR IGNORE INTO origins VALUES (?, ?, ?, ?)", rows)
        for key in filter(lambda key: getattr(job, key), job.growing):
            books.inventories.put(key, growth.inventory(desk, key, growth.table_of(desk, key, lines.get(key))))
        books.store.set(lacks_origins=False, wording=(desk.wording, present.job.scheme()))
    desk.reload()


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


def amend(desk: Desk, earlier_answers: EarlierAnswers | None = None, *, decided: bool = False) -> None:
    """Put the campaign file and its data into effect, and record what has changed in them."""
    books, settings = desk.books, desk.settings
    if not books.round:
        books.store.set(trimmed=True)
    try:
        terms = check_terms(desk, decided=decided)
        old = books.store.get("terms", {})
        changed = [name for name in terms if old.get(name) != terms[name]]
        if data := [name for name in changed if name in old and _is_data(desk, name)]:
            desk.reload()
            desk.job.describe()  # a table with a fault is not taken up
    except OrchestratorError:
        if books.store.get("terms", {}).get("currency") == settings.currency:
            _set_caps(desk, answers_changed=False)  # a raised budget still pays what is owed
        raise
    if terms == old and books.ledger.totals().budget == to_cents(settings.budget) and not earlier_answers:
        return
    differences = _differences(desk, data)
    with books.store.transaction():
        _set_caps(desk, old.get("max_answers") != terms["max_answers"])
        for name in changed:
            if books.round and name in old:
                _record(desk, name, old[name], terms[name] + (f" ({differences[name]})" if name in differences else ""))
            if (key := _job_key(desk, name)) in settings.job.growing and getattr(settings.job, key):
                books.inventories.put(key, growth.inventory(desk, key, growth.table_of(desk, key)))
        if earlier_answers or any(_job_key(desk, name) in settings.job.worded for name in changed):
            _reword(desk, earlier_answers)
        if data and (books.round or settings.solo):
            _take_up(desk, _summary(desk, data, differences), differences)
        books.store.set(terms=terms)
        books.store.add("revision")
        if books.store.get("ending") != "stopped" and (data or _caps_are_looser(desk, old, terms)):
            books.reopen()


def pending(desk: Desk) -> str | None:
    """How the data differs from what the last tick saw, and what comes of that."""
    if not desk.books.round:
        return None
    terms = check_terms(desk) if desk.books.store.get("lacks_origins") else dict(_terms(desk))
    old = _bound_terms(desk, terms)
    data = [name for name in terms if old.get(name, terms[name]) != terms[name] and _is_data(desk, name)]
    if not data:
        return None
    doubt = _doubt(desk, [name for name in data if not _amendable(desk, name)], old, terms)
    return f"Since the last tick, {doubt or _summary(desk, data, _differences(desk, data)) + TAKEN_UP}"


def _is_data(desk: Desk, name: str) -> bool:
    return _job_key(desk, name) in (*desk.settings.job.growing, *desk.settings.job.worded)


def _summary(desk: Desk, data: list[str], differences: dict[str, growth.Difference]) -> str:
    parts = [
        f"{_path(desk, name).name} has changed ({differences[name]})"
        if name in differences
        else f"the {_job_key(desk, name)} has changed"
        for name in data
    ]
    return "; ".join(parts)


def _record(desk: Desk, name: str, old: str, new: str) -> None:
    log.info("Amended: %s, from %s to %s", name, old, new)
    row = (desk.books.round, time.time(), name, old, new)
    desk.books.store.run("INSERT INTO amendments VALUES (NULL, ?, ?, ?, ?, ?)", *row)


def _reword(desk: Desk, earlier_answers: EarlierAnswers | None) -> None:
    """Answers count under one wording. To keep them is to move them to the new one."""
    books, store, classes = desk.books, desk.books.store, desk.job.scheme()
    reviewed = None if books.round else records.last_wording(desk.review_folder)
    old, old_classes = reviewed or store.get("wording", (None, ()))
    if earlier_answers and old in (None, desk.wording):
        raise InputError("The question and its classes have not changed. Leave --earlier-answers out.")
    if books.round and old not in (None, desk.wording) and not earlier_answers:
        raise InputError("The question or its classes have changed. Add --earlier-answers keep, or discard.")
    if earlier_answers == "keep":
        if any(each not in classes for each in old_classes):
            raise InputError(
                "Earlier answers can't stand, because a class was removed or renamed, or the variables differ. "
                "Put that back, or use --earlier-answers discard."
            )
        for table in ("origins", "replies"):
            store.run(f"UPDATE OR IGNORE {table} SET wording = ? WHERE wording = ?", desk.wording, old)
        records.carry_over(desk.review_folder, old, desk.wording, classes)
    if earlier_answers:
        _record(desk, "earlier_answers", "", earlier_answers)
        store.add("decisions")
        books.hits.forget_data()
    store.set(wording=(desk.wording, classes))


def _take_up(desk: Desk, what: str, differences: dict[str, growth.Difference]) -> None:
    """Say what became of the answers, and note what the next round must do about it."""
    books, store = desk.books, desk.books.store
    if not books.round:
        store.set(changes=[*store.get("changes", []), f"Since the last run, {what}."])
        return
    gone, aside = {field for field, now in books.hits.moved().items() if not now}, books.answers.set_aside()
    line = f"After round {books.round}, {what}. {max(0, store.get('answers', 0) - aside):,} answers are kept"
    line += f", and {aside:,} are set aside." if aside else "."
    log.info(line)
    checks = "SELECT field FROM origins JOIN questions USING (field) WHERE kind = 'tuple' AND wording = ?"
    corrected = sorted(gone.difference(store.get("gone", ())).intersection(store.column(checks, desk.wording)))
    same_ids = not any(each.renamed or each.is_replacement for each in differences.values())
    store.set(
        changes=[*store.get("changes", []), line],
        gone=sorted(gone),
        corrected=[*store.get("corrected", []), *corrected] if same_ids else [],
        outdated_intents=any(gone.intersection(hit.fields) for hit in books.hits.in_state("intended")),
        reopened_at=books.round,
        mark=None,  # later HITs get one that the new data gives
    )
    if "gather.domain" in differences and desk.settings.job.strategy != "adaptive":
        store.set(memory=None)  # the paper's bandit remembers nodes by their numbers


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
                text = fingerprints.of(desk, name, value) if isinstance(value, Path) else str(value)
                with_images = settings.job.shows_images and _job_key(desk, name) in settings.job.growing
                yield name, f"{text} {fingerprints.of_images(desk)}" if with_images else text
    files = [(each.name, each.answers) for each in settings.machines if each.answers]
    yield (
        "machines",
        ", ".join(f"[{name}] {fingerprints.of(desk, f'machines.{name}', path)}" for name, path in files) or "None",
    )


def _amendable(desk: Desk, name: str) -> bool:
    table, _, key = name.partition(".")
    settings = desk.settings
    own = {settings.job_kind: settings.job.amendable, "marketplace": settings.marketplace.amendable}
    own["simulation"] = frozenset({"truth", "recorded"} if settings.job.growing else ())  # they grow with the data
    return table in AMENDABLE or key in own.get(table, ())


def _describe(desk: Desk, name: str, old: str, new: str) -> str:
    if not new.startswith((fingerprints.ROWS, fingerprints.BYTES)):
        return f"{name} has changed from {old} to {new}"
    return f"{name} ({_path(desk, name).name}) has changed"


def _path(desk: Desk, name: str) -> Path:
    table, _, key = name.partition(".")
    path: Path = getattr(getattr(desk.settings, "job" if table == desk.settings.job_kind else table), key)
    return path
