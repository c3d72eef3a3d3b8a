"""The user's files for a gathering job: the domain, the known entities, the seeds and the aliases."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from orchestrator.engines.crowdgather.domain import MAX_NODES, Domain, Hierarchy, Node
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.aliases import Aliases
from orchestrator.engines.crowdgather.responses import Entry
from orchestrator.engines.crowdgather.spelling import label
from orchestrator.errors import InputError
from orchestrator.fields import Field, qualifier
from orchestrator.inputs.tables import UNTRIMMED, Table, read_table
from orchestrator.jobs.gather.settings import GatherSettings

MAX_SEEDS = 20_000

_FULL_STOP = re.compile(r"[.。](?!\d)")


def read_domain(settings: GatherSettings) -> Domain:
    """Only each attribute's own distinct paths leave this function."""
    if settings.domain is None:
        return Domain()
    groups = list(settings.attributes.values())
    table = read_table(settings.domain, encoding=settings.encoding, required=settings.required("domain"))
    for top, *below in groups:
        for row, (value, *others) in enumerate(zip(*map(table.column, (top, *below)), strict=True)):
            if any(others) and not value:
                raise table.problem(row, f"{top} is blank, but a column under it is not. Fill it in on every row.")
    cells = table.column if table.path in UNTRIMMED else lambda name: _one_spelling(table.column(name))
    domain = Domain([Hierarchy(columns, zip(*map(cells, columns), strict=True)) for columns in groups])
    for tree in domain.hierarchies:
        if len(tree) == 1:
            raise InputError(f"{table.path} has no value for {tree.columns[0]}. Give each possible value a row.")
    if domain.size > MAX_NODES:
        raise InputError(f"The attributes of {table.path} make over {MAX_NODES:.0e} combinations. Use fewer of them.")
    return domain


def _one_spelling(cells: Sequence[str]) -> list[str]:
    """Values that differ only in Unicode form, or in full stops outside numbers, take the commonest, plainest one."""
    counts = Counter(cells)
    plain = {cell: " ".join(_FULL_STOP.sub("", normalize("NFKC", cell)).split()) or cell for cell in counts}
    ranked = sorted(counts, key=lambda cell: (counts[cell], cell == plain[cell], cell))
    best = {plain[cell].casefold(): normalize("NFC", cell) for cell in ranked}
    return [best[plain[cell].casefold()] for cell in cells]


def read_entities(table: Table, domain: Domain, fields: Sequence[Field], *, trusted: bool = True) -> tuple[Entry, ...]:
    """A table with `name`, and whichever of the attributes and fields it has. Only a trusted value may break a rule."""
    columns = ("name", *domain.columns, *(field.name for field in fields))
    given = {column: table.column(column) for column in columns if table.has(column)}
    places: dict[tuple[str, ...], Node] = {}
    entries = []
    for row, name in enumerate(table.filled("name")):
        cells = {column: values[row] for column, values in given.items()}
        for field in fields:
            text = cells.get(field.name, "")
            cells[field.name] = field.read(text) or (text if trusted or field.identifies else "")
            if field.identifies and not text:
                raise table.problem(row, f"{name!r} has no {field.name}, which tells entities apart. Fill it in.")
        typed = tuple(cells.get(column, "") for column in domain.columns)
        if typed not in places:
            places[typed] = domain.locate(cells) or domain.root
        suffix = qualifier(fields, cells)
        entries.append(Entry(Mention(name + suffix, places[typed]), cells, suffix))
    return tuple(entries)


def read_given(path: Path | None, settings: GatherSettings, domain: Domain, *, trusted: bool) -> tuple[Entry, ...]:
    """The known entities, or the seeds."""
    if path is None:
        return ()
    table = read_table(path, encoding=settings.encoding, required=["name"])
    if not trusted and len(table) > MAX_SEEDS:
        raise InputError(f"{path} has over {MAX_SEEDS:,} seeds, each a paid check. Put those you trust in `known`.")
    return read_entities(table, domain, settings.all_fields, trusted=trusted)


def read_aliases(path: Path | None, encoding: str) -> Aliases:
    """A name that is itself corrected leads on to its correction."""
    if path is None:
        return Aliases({})
    table = read_table(path, encoding=encoding, required=["typed", "name"])
    rows = list(zip(table.filled("typed"), table.filled("name"), strict=True))
    spelled = {label(name): name for _, name in reversed(rows)}
    leads_to: dict[str, str] = {}
    for row, (typed, name) in enumerate(rows):
        if (earlier := leads_to.setdefault(label(typed), label(name))) != label(name):
            raise table.problem(row, f"{typed!r} is already an alias of {spelled[earlier]!r}. Keep one row.")
    names = {}
    for row, (typed, _) in enumerate(rows):
        passed = [label(typed)]
        while (following := leads_to.get(passed[-1], passed[-1])) != passed[-1]:
            if following in passed:
                raise table.problem(row, f"the aliases of {typed!r} go round in a circle. Remove one of them.")
            passed.append(following)
        names[typed] = spelled[passed[-1]]
    return Aliases(names)
