"""The user's own columns, handed back beside a result. Those that workers never saw are among them."""

from collections.abc import Collection, Sequence

from orchestrator.inputs.headers import column_key
from orchestrator.inputs.tables import Table
from orchestrator.sheets import DRY_RUN, Sheet


def without_id(table: Table, id_column: str) -> Sheet:
    at = table.position(id_column)
    columns = [*table.columns[:at], *table.columns[at + 1 :]]
    return Sheet(columns, [(*row[:at], *row[at + 1 :]) for row in table.rows])


def distinct(names: Sequence[str], taken: Collection[str], prefix: str = "input_") -> list[str]:
    """A name that is taken gets the prefix, as often as it needs to become unique. The others stay as they are."""
    reserved = set(map(column_key, (*taken, DRY_RUN)))
    used, result = reserved | set(map(column_key, names)), []
    for name in names:
        if column_key(name) in reserved:
            while column_key(name) in used:
                name = prefix + name
            used.add(column_key(name))
        result.append(name)
    return result


def beside(result: Sheet, own: Sheet, reserved: Collection[str] = ()) -> Sheet:
    """Row for row."""
    columns = (*result.columns, *distinct(own.columns, (*result.columns, *reserved)))
    return Sheet(columns, [(*ours, *theirs) for ours, theirs in zip(result.rows, own.rows, strict=True)])
