"""The user's tables, joined on the matches or merged within the clusters."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from orchestrator.inputs.cells import NO_VALUE
from orchestrator.jobs.match.tables import PAIR_COLUMNS, Tables
from orchestrator.jobs.own_columns import beside, distinct, without_id
from orchestrator.sheets import Sheet

LINK_COLUMNS = (*PAIR_COLUMNS, "probability", "source")


def linked(tables: Tables, matches: Iterable[Sequence[Any]]) -> dict[str, Sheet]:
    """A left outer join in the left table's order, and the right table's rows that it leaves out."""
    assert tables.right is not None
    left, right = map(without_id, (tables.left, tables.right), tables.id_columns)
    ours, theirs = (
        dict(zip(ids, own.rows, strict=True)) for ids, own in zip(tables.numbers, (left, right), strict=True)
    )
    partners, spare = defaultdict(list), dict(theirs)
    for left_id, right_id, probability, source, *_ in matches:
        partners[left_id].append((left_id, right_id, probability, source, *ours[left_id], *theirs[right_id]))
        spare.pop(right_id, None)
    blanks = (None,) * len(right.columns)
    rows = [row for name, own in ours.items() for row in partners[name] or [(name, None, None, None, *own, *blanks)]]
    left_names = distinct(left.columns, (*LINK_COLUMNS, *right.columns), "left_")
    right_names = distinct(right.columns, (*LINK_COLUMNS, *left.columns, *left_names), "right_")
    return {
        "linked.csv": Sheet((*LINK_COLUMNS, *left_names, *right_names), rows),
        "unmatched_right.csv": beside(Sheet(["right_id"], zip(spare)), Sheet(right.columns, spare.values())),
    }


def deduplicated(tables: Tables, clusters: Sequence[int]) -> Sheet:
    """A row for each cluster, which keeps the id of its first record."""
    table, members = tables.left, defaultdict(list)
    at = table.position(tables.id_columns[0])
    for cluster, row in zip(clusters, table.rows, strict=True):
        members[cluster].append(row)
    ids = [(cluster, "; ".join(row[at] for row in rows)) for cluster, rows in members.items()]
    merged = (
        [cells[0] if place == at else _best(cells) for place, cells in enumerate(zip(*rows, strict=True))]
        if len(rows) > 1
        else rows[0]
        for rows in members.values()
    )
    return beside(Sheet(("cluster", "ids"), ids), Sheet(table.columns, merged))


def _best(cells: Sequence[str]) -> str:
    """Any value before a blank or an "N/A"; then the commonest, the longest, and the first."""
    counts = Counter(cells)
    return max(counts, key=lambda cell: (cell != "", cell.casefold() not in NO_VALUE, counts[cell], len(cell)))
