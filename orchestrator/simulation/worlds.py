"""The true entities behind a simulated gathering crowd: read from a file, or drawn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.domain import Domain, Hierarchy, Node
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.checks import Check
from orchestrator.engines.crowdgather.responses import Entry
from orchestrator.engines.crowdgather.spelling import fold
from orchestrator.fields import Field, qualifier
from orchestrator.questions import Question

SYLLABLES = [start + vowel + end for start in "bdfghjklmnprstvz" for vowel in "aeiou" for end in ("", "n", "r", "l")]
MISSPELLED = 2  # edits, within which a person still recognises a name

# For a dry run with no truth file.
FEWEST_DRAWN, MOST_DRAWN, DRAWN_PER_LEAF = 600, 50_000, 8
DRAWN_POPULARITY_SPREAD = 1.5
DRAWN_BRANCHES = 0.1  # the share that has a namesake, where fields tell them apart
REAL_SEEDS = 0.7

UNRELATED_PAGE = "https://example.com/search"


@dataclass(frozen=True)
class World:
    """It is also the `Truth` for a gathering job's checks."""

    domain: Domain
    entities: Sequence[Entry]
    popularity: Floats
    source: str = ""  # the field that checkers hold an entry against

    @cached_property
    def places(self) -> Ints:
        return self.domain.array([entity.mention.place for entity in self.entities])

    def inside(self, node: Node) -> Ints:
        """The entities under a node that anybody can think of."""
        held = self.popularity > 0
        for at, (tree, value) in enumerate(self.domain.along(node)):
            held &= (value <= self.places[:, at]) & (self.places[:, at] < tree.end[value])
        return np.flatnonzero(held)

    def named(self, mention: Mention) -> list[int]:
        """The entities with exactly that name and a place that fits."""
        namesakes = self._by_name.get(fold(mention.name), ())
        return [at for at in namesakes if self.domain.compatible(self.entities[at].mention.place, mention.place)]

    def recognise(self, mention: Mention) -> int | None:
        """The entity that a person would take this for, allowing for a misspelling."""
        if exact := self.named(mention):
            return exact[0]
        inside, key = self.inside(mention.place), fold(mention.name)
        edits = min(MISSPELLED, max(1, len(key) // 3))
        near = process.extractOne(key, self._keys[inside], scorer=OSA.distance, score_cutoff=edits)
        return int(inside[near[2]]) if near else None

    def label(self, question: Question) -> int:
        check = Check.of(question)
        entity = self.recognise(check.subject)
        cited = question.detail["fields"].get(self.source)
        if entity is not None and cited:
            true = self.entities[entity].fields.get(self.source)
            return int(cited == true if true else cited != UNRELATED_PAGE)
        return int(entity is not None and (check.other is None or entity == self.recognise(check.other)))

    def precision(self, question: Question) -> float:
        return 1.0  # gathering has no rules

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.array([fold(entity.mention.name) for entity in self.entities], dtype=object)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        by_name = defaultdict(list)
        for at, key in enumerate(self._keys):
            by_name[key].append(at)
        return by_name


def draw_world(domain: Domain, known: Sequence[Entry], fields: Sequence[Field], rng: np.random.Generator) -> World:
    """The known entities and generated ones, spread unevenly over the domain, with lognormal popularity."""
    leaves = max((len(tree.leaves) for tree in domain.hierarchies), default=1)
    size = min(max(DRAWN_PER_LEAF * leaves, FEWEST_DRAWN), MOST_DRAWN)
    values = [draw_leaves(tree, size, rng).tolist() for tree in domain.hierarchies]
    entities = list(known)
    names, branches = draw_names(size, rng), int(DRAWN_BRANCHES * size) * any(field.identifies for field in fields)
    for at, own in enumerate(names):
        name = names[-1 - at] if at < branches else own
        details = {"name": name} | {field.name: draw_value(field, own) for field in fields}
        suffix = qualifier(fields, details)
        entities.append(Entry(Mention(name + suffix, tuple(column[at] for column in values)), details, suffix))
    return World(domain, entities, rng.lognormal(0, DRAWN_POPULARITY_SPREAD, len(entities)))


def draw_value(field: Field, name: str) -> str:
    """One that meets the field's rule, and is always the same for a name."""
    number = crc32(ascii((field.name, name)).encode())
    values = {
        "url": f"https://example.org/{number}",
        "number": str(number % 10_000),
        "date": f"{1950 + number % 71}-{1 + number % 12:02}-{1 + number % 25:02}",
    }
    return (
        field.choices[number % len(field.choices)]
        if field.choices
        else values.get(field.type, f"{field.name} of {name}")
    )


def draw_leaves(tree: Hierarchy, size: int, rng: np.random.Generator, unevenness: float = 0.8) -> Ints:
    """Every value gets a lognormal factor, and a leaf is drawn by the product of those above it."""
    factors = np.append(rng.lognormal(0, unevenness, len(tree)), 1)  # the last is for the -1 below a short path
    weights = factors[tree.lineage[tree.leaves]].prod(1)
    return rng.choice(tree.leaves, size, p=weights / weights.sum())


def draw_names(count: int, rng: np.random.Generator) -> list[str]:
    """Distinct, and pronounceable."""
    names: dict[str, None] = {}
    while len(names) < count:
        for syllables in rng.integers(len(SYLLABLES), size=(count - len(names), 3)).tolist():
            names["".join(SYLLABLES[at] for at in syllables).title()] = None
    return list(names)
