"""One worker's reply to a query, with whatever is plainly no discovery taken out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.engines.crowdgather.spelling import fold, is_cased, words
from orchestrator.fields import Field, qualifier
from orchestrator.questions import Answer

OWNER = ""  # stands for the worker in the response of the entities that the owner already has
SEEDS = " "  # and in that of the starting list that is still to be verified
NON_ANSWERS = frozenset({"", "n a", "none", "no more", "nothing", "unknown", "idk", "i dont know", "dont know"})


@dataclass(frozen=True)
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

    @property
    def tidy(self) -> int:
        """The rows that were kept, and have capitals and small letters."""
        return sum(is_cased(entry.mention.name) for entry in self.entries)

    @classmethod
    def read(cls, answer: Answer, domain: Domain, fields: Sequence[Field] = ()) -> "Response":
        """Drop rows past the k-th, repeats, excluded names, and rows outside the conditions or short of a field."""
        query = Query.of(answer.question)
        rows = answer.value["entities"][: query.k]
        taken = [(fold(name), place) for name, place in query.exclude]
        entries = []
        for row in rows:
            cells = {column: " ".join(text.split()) for column, text in row.items()}
            name, place = cells["name"], domain.locate(cells, query.node)
            cells |= {each.name: each.read(cells.get(each.name, "")) for each in fields}
            complete = all(cells[each.name] for each in fields if each.needed)
            if place is None or not complete or " ".join(words(name)) in NON_ANSWERS:
                continue
            suffix = qualifier(fields, cells)
            key = fold(name + suffix)
            if not any(key == other and domain.compatible(place, there) for other, there in taken):
                taken.append((key, place))
                entries.append(Entry(Mention(name + suffix, place), cells, suffix))
        return cls(answer.worker, query, tuple(entries), len(rows), bool(answer.value["no_more"]))
