"""The campaign file's [match] table."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from orchestrator.inputs.headers import column_key
from orchestrator.inputs.sections import UserFile
from orchestrator.inputs.tables import Table
from orchestrator.jobs.game_settings import GameSettings


class MatchSettings(GameSettings):
    growing = ("left", "right", "pairs")

    left: UserFile
    """The first table."""
    right: UserFile | None = None
    """The second table. Left out, duplicates are sought within `left`."""
    id: str = "id"
    """The column of ids. The two tables may use the same ids for different records."""
    right_id: str | None = None
    """The right table's column of ids, if it has another name."""
    show: list[str] | None = Field(None, min_length=1)
    """The columns that workers see and rules are drawn from. Left out, all but the id and personal columns."""
    compare: list[str] | None = Field(None, min_length=1)
    """The columns that are compared. Left out, all but the id. Here and in `show`, either table's name will do."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Left columns' partners, such as `{ birthYear = "born", note = "" }`. The rest are paired automatically."""
    one_to_one: bool | None = None
    """Whether a record has at most one partner in the other table. Left out, it is judged from the data."""
    pairs: UserFile | None = None
    """A table of your own candidates (`left_id`, `right_id`), such as Splink's. No other pair is asked about."""

    @model_validator(mode="after")
    def _two_tables_where_needed(self) -> Self:
        for key in ("one_to_one", "right_id", "columns"):
            if self.right is None and getattr(self, key):
                raise ValueError(f"{key} is for linking two tables. Name the second in `right`, or leave {key} out")
        for names, id_column in ((self.columns, self.id), (self.columns.values(), self.right_id or self.id)):
            keys = [column_key(name) for name in (*names, id_column) if name]
            if len(set(keys)) < len(keys):
                raise ValueError("columns names a column twice, or names the id. Give each other column one partner")
        return self

    def required(self, key: str) -> Sequence[str]:
        return {"left": [self.id], "right": [self.right_id or self.id], "pairs": ["left_id", "right_id"]}.get(key, ())

    def row_columns(self, key: str, table: Table) -> tuple[str | None, Sequence[str]]:
        if key == "pairs":
            return super().row_columns(key, table)
        (id_column,) = self.required(key)
        others = [name for name in table.columns if column_key(name) != column_key(id_column)]
        shown = set(map(column_key, self.show or others))
        # `show` may name a column by its partner's name, and then any of this table's could be the one.
        return id_column, [name for name in others if column_key(name) in shown or not all(map(table.has, shown))]

    @property
    def title(self) -> str:
        return "Decide whether two records describe the same thing"
