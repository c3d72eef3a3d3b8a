"""One worker's reply to a query, with whatever is plainly no discovery taken out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.engines.crowdgather.spelling import fold, is_cased, words
from orchestrator.questions import Answer

OWNER = ""  # stands for the worker in the response of the entities that the owner already has
NON_ANSWERS = frozenset({"", "n a", "none", "no more", "nothing", "unknown", "idk", "i dont know", "dont know"})


@dataclass(frozen=True)
class Entry:
    mention: Mention
    fields: Mapping[str, str] = field(default_factory=dict)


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
    def read(cls, answer: Answer, domain: Domain) -> "Response":
        """Drop rows past the k-th, repeats, excluded names and rows outside the query's conditions."""
        query = Query.of(answer.question)
        rows = answer.value["entities"][: query.k]
        taken = [(fold(name), place) for name, place in query.exclude]
        entries = []
        for row in rows:
            cells = {column: " ".join(text.split()) for column, text in row.items()}
            name, place = cells["name"], domain.locate(cells, query.node)
            key = fold(name)
            if place is None or " ".join(words(name)) in NON_ANSWERS:
                continue
            if not any(key == other and domain.compatible(place, there) for other, there in taken):
                taken.append((key, place))
                entries.append(Entry(Mention(name, place), cells))
        return cls(answer.worker, query, tuple(entries), len(rows), bool(answer.value["no_more"]))
