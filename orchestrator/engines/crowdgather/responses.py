"""One worker's reply to a query, with whatever is plainly no discovery taken out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.engines.crowdgather.spelling import fold, is_cased, words
from orchestrator.fields import Field, qualifier
from orchestrator.questions import Answer

OWNER = ""  # stands for the worker in the response of the entities that the owner already has
SEEDS = " "  # and in that of the starting list that is still to be verified
NON_ANSWERS = frozenset({"", "n a", "none", "no more", "nothing", "unknown", "idk", "i dont know", "dont know"})


@dataclass(frozen=True, slots=True)
class Entry:
    mention: Mention
    fields: Mapping[str, str] = field(default_factory=dict)
    qualifier: str = ""  # the end of the mention's name, which comes from the fields that identify it


@dataclass(frozen=True)
class Response:
    worker: str
    query: Query
    entries: tuple[Entry, ...]
    typed: int  # rows, kept or not
    no_more: bool = False
    round: int = 0

    @cached_property
    def tidy(self) -> int:
        """The rows that were kept, and have capitals and small letters."""
        return sum(is_cased(entry.mention.name) for entry in self.entries)

    @classmethod
    def read(cls, answer: Answer, domain: Domain, fields: Sequence[Field] = ()) -> "Response":
        """Drop rows past the k-th, repeats, excluded names, and rows outside the conditions or short of a field."""
        query = Query.of(answer.question)
        rows, needed = answer.value["entities"][: query.k], [each.name for each in fields if each.needed]
        taken: defaultdict[str, list[Node]] = defaultdict(list)
        for name, excluded in query.exclude:
            taken[fold(name)].append(excluded)
        entries = []
        for row in rows:
            cells = {column: " ".join(text.split()) for column, text in row.items()}
            name, place, suffix = cells["name"], domain.locate(cells, query.node), ""
            if fields:
                cells |= {each.name: each.read(cells.get(each.name, "")) for each in fields}
                suffix = qualifier(fields, cells)
            if place is None or " ".join(words(name)) in NON_ANSWERS or not all(map(cells.get, needed)):
                continue
            namesakes = taken[fold(name + suffix)]
            if not (namesakes and any(domain.compatible(place, there) for there in namesakes)):
                namesakes.append(place)
                entries.append(Entry(Mention(name + suffix, place), cells, suffix))
        return cls(answer.worker, query, tuple(entries), len(rows), bool(answer.value["no_more"]), answer.round)
