"""Exact matching on a normalised key: names that fold to the same text in compatible places are one *variant*."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.aliases import Aliases
from orchestrator.engines.crowdgather.responses import OWNER, SEEDS, Entry, Response
from orchestrator.engines.crowdgather.spelling import fold, words

OWNERS_SUPPORT = 3  # in workers
ASSUMED_ERRORS, CONVINCING_ROWS = 0.1, 300  # a little doubt is kept, and it fades as a crowd shows itself flawless


@dataclass(eq=False)
class Variant:
    key: str
    place: Node
    given: str | None  # its name in the aliases
    entries: list[tuple[int, Entry]] = field(default_factory=list)  # each with the number of its response
    workers: set[str] = field(default_factory=set)
    fixed: bool = False  # the owner has named it, so it joins nothing else
    support: int = 0  # the most workers who agree on one spelling of it; the owner counts for several

    @property
    def mention(self) -> Mention:
        """As first typed, which stays the same while more answers come in."""
        return self.entries[0][1].mention


def find_variants(domain: Domain, responses: Sequence[Response], aliases: Aliases) -> list[Variant]:
    """A vague place joins the commonest that fits it."""
    by_name: dict[tuple[str, str | None], dict[Node, list[tuple[int, Entry]]]] = {}
    for number, response in enumerate(responses):
        for entry in response.entries:
            given = aliases.name(entry.mention.name)
            if not given and entry.qualifier and (bare := aliases.name(entry.fields["name"])):
                given = bare + entry.qualifier
            places = by_name.setdefault((fold(given or entry.mention.name), given), {})
            places.setdefault(entry.mention.place, []).append((number, entry))
    variants = []
    for (key, given), places in by_name.items():
        namesakes: list[Variant] = []
        for place in sorted(places, key=lambda place: (-sum(domain.depths(place)), -len(places[place]))):
            variant = next((other for other in namesakes if domain.compatible(other.place, place)), None)
            if variant is None:
                namesakes.append(variant := Variant(key, place, given))
            variant.place = tuple(map(max, variant.place, place))
            variant.entries = sorted(variant.entries + places[place], key=lambda pair: pair[0])
        variants += namesakes
    for variant in variants:
        variant.workers = {responses[number].worker for number, _ in variant.entries}
        variant.fixed = bool(variant.given) or OWNER in variant.workers
        spellings = {(words(entry.mention.name), responses[number].worker) for number, entry in variant.entries}
        variant.support = max(Counter(spelling for spelling, _ in spellings).values()) + OWNERS_SUPPORT * variant.fixed
    return variants


def visible_error_rate(responses: Sequence[Response], variants: Sequence[Variant]) -> float:
    """The share of rows with a visible error: dropped, or a second spelling of one variant."""
    typed = sum(response.typed for response in responses if response.worker not in (OWNER, SEEDS))
    errors = sum(response.typed - len(response.entries) for response in responses)
    errors += sum(len({entry.mention.name for _, entry in variant.entries}) - 1 for variant in variants)
    return (errors + ASSUMED_ERRORS / (1 + typed / CONVINCING_ROWS)) / (typed + 1)
