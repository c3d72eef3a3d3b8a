"""What the owner knows already."""

from collections.abc import Sequence

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.passages import tokens
from orchestrator.errors import InputError
from orchestrator.inputs.tables import Table
from orchestrator.jobs.label.inputs.codebook import labelled
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.settings import ROLES, LabelSettings


def read_known(items: Items, settings: LabelSettings) -> tuple[list[Ints], Floats]:
    """`known` holds labels of items for each variable, which are final, or pairs of entities, which are hints."""
    decided, hints = [np.full(len(items.ids), -1)] * len(items.variables), np.zeros(len(items.texts))
    if settings.known is None:
        return decided, hints
    table = items.read(settings.known)
    if id_column := next(filter(table.has, (settings.id, "id")), None):
        return [items.labels(*each, id_column) for each in labelled(table, items.variables)], hints
    takes_pairs = items.relation and not settings.codebook
    if not (takes_pairs and all(map(table.has, ROLES))):
        pairs = ", or subject and object" if takes_pairs else ""
        raise InputError(f"{table.path} needs the columns id and label{pairs}; it has {', '.join(table.columns)}.")
    return decided, _hints(items, table)


def _hints(items: Items, table: Table) -> Floats:
    """As in `Texts`. With no label column, every pair has the relation."""
    labels = table.flags("label") if table.has("label") else [1] * len(table)
    signs: dict[tuple[str, ...], int] = {}
    for row, (label, *names) in enumerate(zip(labels, *map(table.filled, ROLES), strict=True)):
        if signs.setdefault(_spelled(names), 2 * label - 1) != 2 * label - 1:
            raise table.problem(row, "this pair has the opposite label on an earlier line. Keep one of them.")
    pairs = (_spelled(items.names(index)) for index in range(len(items.texts)))
    return np.array([signs.get(pair, signs.get(pair[::-1], 0) / 2) for pair in pairs], float)


def _spelled(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(tokens(name)) for name in names)
