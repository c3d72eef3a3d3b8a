"""What a worker is shown for one question. Every string is plain text; the templates escape it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class PairCard:
    """Two records side by side, with their differences marked."""

    prompt: str
    rows: Sequence[tuple[str, str, str]]  # heading, left, right


@dataclass(frozen=True)
class TextCard:
    """A passage, with the mentions in question highlighted."""

    prompt: str
    text: str
    marks: Sequence[tuple[int, int]] = ()  # start and end offsets


@dataclass(frozen=True)
class FactCard:
    """One record to confirm."""

    prompt: str
    rows: Sequence[tuple[str, str]]  # heading, value


TupleCard: TypeAlias = PairCard | TextCard | FactCard


@dataclass(frozen=True)
class RuleCard:
    """A rule in words, and a few of the tuples that it covers. "Yes" means that the rule holds."""

    prompt: str
    examples: Sequence[TupleCard]


@dataclass(frozen=True)
class Blank:
    """A column to fill in for each entity."""

    column: str
    suggestions: Sequence[str] = ()  # offered while typing; a worker may type something else


@dataclass(frozen=True)
class ListCard:
    """Give me `k` more entities that meet the conditions and are not in this list."""

    entity: str
    k: int
    conditions: Sequence[tuple[str, str]] = ()  # column, value
    exclude: Sequence[str] = ()
    blanks: Sequence[Blank] = ()  # besides the name


Card: TypeAlias = TupleCard | RuleCard | ListCard
