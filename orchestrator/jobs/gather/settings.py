"""The campaign file's [gather] table. Every tick loads this, so it stays light."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, StringConstraints, Tag, model_validator

from orchestrator.fields import Field as ListField
from orchestrator.inputs.sections import UserFile
from orchestrator.inputs.tables import Table
from orchestrator.jobs.base import JobTable
from orchestrator.questions import Kind

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
NameOrTable = Annotated[
    Annotated[Text, Tag("name")] | Annotated[ListField, Tag("table")],
    Discriminator(lambda given: "table" if isinstance(given, dict | ListField) else "name"),
]

OWN_COLUMNS = ("name", "mentions", "confirmed", "probability", "source", "variants", "confirmed_by")  # of entities.csv
MAX_COLUMNS = 20  # for a worker to fill in with each name
MAX_CHOICE_BYTES = 8_000  # of a HIT's page, for all the fields' choices


class GatherSettings(JobTable):
    amendable = JobTable.amendable | {"seeds"}
    growing, worded = ("domain", "known", "seeds"), ("entity",)

    entity: Text
    """What workers should name, in the singular and with its scope."""
    domain: UserFile | None = None
    """A table of the places or kinds to ask by. Left out, the list is flat."""
    attributes: dict[str, Annotated[list[Text], Field(min_length=1)]] = Field(default_factory=dict)
    """For each attribute, its columns in `domain`, from the broadest down."""
    prices: Literal["time", "paper"] = "time"
    """Pay for the expected time, or at the CrowdGather paper's fixed prices."""
    fields: list[NameOrTable] = Field(default_factory=list)
    """What is asked for with each entity: names of free text, or tables that set a rule."""
    known: UserFile | None = None
    """A table of those that you have. They are never asked for or checked, and don't count as found."""
    seeds: UserFile | None = None
    """A table like `known`, but of doubtful entries, which the crowd checks."""
    aliases: UserFile | None = None
    """A table of your corrections to the merging of names, with the columns `typed` and `name`."""
    strategy: Literal["adaptive", "gs-chao", "gs-hwang", "gs-newr"] = "adaptive"
    """Our own method, or CrowdGather as it was published."""

    def required(self, key: str) -> Sequence[str]:
        domain = [column for group in self.attributes.values() for column in group]
        return {"domain": domain, "known": ["name"], "seeds": ["name"]}.get(key, ())

    def row_columns(self, key: str, table: Table) -> tuple[str | None, Sequence[str]]:
        return None, self.required(key) if key == "domain" else table.columns

    @property
    def all_fields(self) -> list[ListField]:
        """A plain name is optional free text."""
        return [ListField(each) if isinstance(each, str) else each for each in self.fields]

    @property
    def field_names(self) -> list[str]:
        return [field.name for field in self.all_fields]

    @property
    def title(self) -> str:
        return self.hit_title({"enumerate", "tuple"})

    def hit_title(self, kinds: Collection[Kind]) -> str:
        verbs: dict[Kind, str] = {"enumerate": "name", "tuple": "check"}
        work = " and ".join(verb for kind, verb in verbs.items() if kind in kinds).capitalize()
        return f"{work} some examples: {self.entity}" if work else f"Say roughly how many there are: {self.entity}"

    @property
    def sets_own_prices(self) -> bool:
        return self.prices == "paper"

    @model_validator(mode="after")
    def _columns_make_sense(self) -> Self:
        if self.attributes and not self.domain:
            raise ValueError("attributes needs a domain: a file with those columns, and a row for each path")
        if self.domain and not self.attributes:
            raise ValueError('domain needs attributes, such as attributes = { place = ["country", "region"] }')
        if self.seeds and self.strategy != "adaptive":
            raise ValueError('seeds have to be checked, which only strategy = "adaptive" does')
        if (
            sum(len(f"<option>{each}".encode()) for field in self.all_fields for each in field.choices)
            > MAX_CHOICE_BYTES
        ):
            raise ValueError("the fields have too many choices to fit on a page; make the longest list an attribute")
        columns = [column.casefold() for group in (*self.attributes.values(), self.field_names) for column in group]
        if len(columns) > MAX_COLUMNS:
            raise ValueError(f"attributes and fields name {len(columns)} columns; a worker can fill in {MAX_COLUMNS}")
        for column in columns:
            if column in OWN_COLUMNS:
                raise ValueError(
                    f"entities.csv has its own column {column!r}; give the attribute or field another name"
                )
            if columns.count(column) > 1:
                raise ValueError(f"the column {column!r} is named twice in attributes and fields; keep one")
        return self
