"""What a worker is shown for one question. Every string is plain text; the templates escape it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from orchestrator.fields import Field
from orchestrator.hits.highlighting import Mark, Span
from orchestrator.images import ImageFile
from orchestrator.questions import CANT_TELL

MOST_BUTTONS = 9  # one for each number key


@dataclass(frozen=True)
class Code:
    """A class in a codebook."""

    label: str
    definition: str = ""
    examples: Sequence[str] = ()


@dataclass(frozen=True)
class Choice:
    """A variable's classes, in the codebook's order, which says nothing of the model's guess."""

    codes: Sequence[Code]
    variable: str = ""  # these two are blank if it is the card's only one
    question: str = ""

    @property
    def typed(self) -> bool:
        return len(self.codes) > MOST_BUTTONS

    @property
    def explained(self) -> bool:
        return any(code.definition or code.examples for code in self.codes)

    @property
    def way_out(self) -> str | None:
        """The answer of a worker who can't tell, unless the codebook has a class for that."""
        return None if any(code.label.casefold().replace("’", "'") == CANT_TELL for code in self.codes) else CANT_TELL


@dataclass(frozen=True)
class PairCard:
    """Two records side by side, with their differences marked."""

    prompt: str
    rows: Sequence[tuple[str, str, str]]  # heading, left, right
    rule_marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)  # in a rule's example, by the cell's text


@dataclass(frozen=True)
class TextCard:
    """A passage, with the mentions in question highlighted."""

    prompt: str
    text: str
    marks: Sequence[Span] = ()  # start and end offsets
    rule_marks: Sequence[Mark] = ()  # shown instead, in a rule's example
    image: ImageFile | None = None  # shown above the text, which may then be empty
    choices: Sequence[Choice] = field(default=(), kw_only=True)  # none: yes or no


@dataclass(frozen=True)
class FactCard:
    """One record to confirm."""

    prompt: str
    rows: Sequence[tuple[str, str]]  # heading, value
    link: str = ""  # the source to check it against, which must have passed a URL field's rule


TupleCard: TypeAlias = PairCard | TextCard | FactCard


@dataclass(frozen=True)
class Statement:
    """A rule as a sentence for the worker to complete, with "nearly always" its outcome or "often" the other one."""

    opening: str  # such as: When one record says “a” and the other says “b”
    subject: str  # the two are
    outcomes: tuple[str, str]  # what no and yes mean on a tuple's card: different things, the same thing
    label: int  # the rule's outcome
    keywords: Sequence[str] = ()  # quoted in the opening
    question: str = ""  # to which the outcomes are answers
    letters: Sequence[str] = ()  # that stand for names, in the opening and the question

    def ending(self, outcome: int) -> str:
        return f"{self.subject} {'nearly always' if outcome == self.label else 'often'} {self.outcomes[outcome]}"

    @property
    def prompt(self) -> str:
        """The whole rule as a question, to which "yes" means that it holds."""
        asked = f"The question is “{self.question}” " if self.question else ""
        return f"{asked}{self.opening}, {self.ending(self.label)}. Do you agree?"


@dataclass(frozen=True)
class RuleCard:
    """A rule in words, and a few of the tuples that it covers. "Yes" means that the rule holds."""

    prompt: str
    examples: Sequence[TupleCard]
    statement: Statement | None = None  # shown in place of the prompt


@dataclass(frozen=True)
class Blank:
    """A column to fill in for each entity."""

    column: str
    suggestions: Sequence[str] = ()  # offered while typing; a worker may type something else
    place: bool = False  # whether it tells apart two entities of one name
    closed: bool = False  # whether any value but the suggestions would break the conditions
    rule: Field | None = None


@dataclass(frozen=True)
class ListCard:
    """Give me `k` more entities that meet the conditions and are not in this list."""

    entity: str
    k: int
    conditions: Sequence[tuple[str, str]] = ()  # column, value
    exclude: Sequence[str] = ()
    blanks: Sequence[Blank] = ()  # besides the name


@dataclass(frozen=True)
class GlanceCard:
    """Roughly how many entities are there in each place? The answer for each is one of the `bands`."""

    entity: str
    places: Sequence[Sequence[tuple[str, str]]]  # each as columns and values, from the broadest down
    bands: Sequence[str]


Card: TypeAlias = TupleCard | RuleCard | ListCard | GlanceCard


def choices_of(card: Card) -> Sequence[Choice]:
    return card.choices if isinstance(card, TextCard) else ()
