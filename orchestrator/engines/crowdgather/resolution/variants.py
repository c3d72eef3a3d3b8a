"""Exact matching on a normalised key: names that fold to the same text in compatible places are one *variant*."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import TypeAlias

from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.aliases import Aliases
from orchestrator.engines.crowdgather.responses import OWNER, SEEDS, Entry, Response
from orchestrator.engines.crowdgather.spelling import fold, words

OWNERS_SUPPORT = 3  # in workers
ASSUMED_ERRORS, CONVINCING_ROWS = 0.1, 300  # a little doubt is kept, and it fades as a crowd shows itself flawless


Numbered: TypeAlias = list[tuple[int, Entry]]  # each with the number of its response


@dataclass(eq=False, slots=True)
class Variant:
    key: str
    place: Node
    given: str | None  # its name in the aliases
    entries: Numbered
    workers: set[str]
    fixed: bool  # the owner has named it, so it joins nothing else
    support: int  # the most workers who agree on one spelling of it; the owner counts for several

    @property
    def mention(self) -> Mention:
        """As first typed, which stays the same while more answers come in."""
        return self.entries[0][1].mention


def find_variants(domain: Domain, responses: Sequence[Response], aliases: Aliases) -> list[Variant]:
    by_name: dict[tuple[str, str | None], dict[Node, Numbered]] = {}
    for number, response in enumerate(responses):
        for entry in response.entries:
            given = aliases.name(entry.mention.name)
            if not given and entry.qualifier and (bare := aliases.name(entry.fields["name"])):
                given = bare + entry.qualifier
            places = by_name.setdefault((fold(given or entry.mention.name), given), {})
            places.setdefault(entry.mention.place, []).append((number, entry))
    variants = []
    for (key, given), places in by_name.items():
        for place, entries in (places if len(places) == 1 else _joined(domain, places)).items():
            workers = {responses[number].worker for number, _ in entries}
            fixed, support = bool(given) or OWNER in workers, 1
            if len(workers) > 1:
                spellings = {(words(entry.mention.name), responses[number].worker) for number, entry in entries}
                support = max(Counter(spelling for spelling, _ in spellings).values())
            variants.append(Variant(key, place, given, entries, workers, fixed, support + OWNERS_SUPPORT * fixed))
    return variants


def _joined(domain: Domain, places: Mapping[Node, Numbered]) -> dict[Node, Numbered]:
    """A vague place joins the commonest that fits it."""
    groups: list[tuple[Node, Numbered]] = []
    for place in sorted(places, key=lambda place: (-sum(domain.depths(place)), -len(places[place]))):
        at = next((at for at, (other, _) in enumerate(groups) if domain.compatible(other, place)), len(groups))
        other, entries = groups[at] if at < len(groups) else (place, [])
        groups[at : at + 1] = [(tuple(map(max, other, place)), sorted(entries + places[place], key=itemgetter(0)))]
    return dict(groups)


def visible_error_rate(responses: Sequence[Response], variants: Sequence[Variant]) -> float:
    """The share of rows with a visible error: dropped, or a second spelling of one variant."""
    typed = sum(response.typed for response in responses if response.worker not in (OWNER, SEEDS))
    errors = sum(response.typed - len(response.entries) for response in responses)
    errors += sum(
        len({entry.mention.name for _, entry in variant.entries}) - 1 for variant in variants if variant.entries[1:]
    )
    return (errors + ASSUMED_ERRORS / (1 + typed / CONVINCING_ROWS)) / (typed + 1)
