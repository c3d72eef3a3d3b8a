"""The query q(k, l) (CrowdGather, Section 2.2), its price, and its form as a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import NamedTuple, Self
from zlib import crc32

from orchestrator.engines.crowdgather.domain import ANY, Domain, Node
from orchestrator.fields import Field
from orchestrator.questions import Json, Prices, Question


class Shape(NamedTuple):
    k: int  # the entities asked for
    excluded: int  # the paper's l


class Mention(NamedTuple):
    """A name and where its entity is. Names repeat across places, so it takes both to identify one."""

    name: str
    place: Node

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        return cls(stored[0], tuple(stored[1]))

    def to_json(self) -> Json:
        return [self.name, list(self.place)]


@dataclass(frozen=True)
class Query:
    node: Node
    k: int
    exclude: tuple[Mention, ...] = ()

    @property
    def shape(self) -> Shape:
        return Shape(self.k, len(self.exclude))

    @classmethod
    def of(cls, question: Question) -> Self:
        detail = question.detail
        return cls(tuple(detail["node"]), detail["k"], tuple(map(Mention.from_json, detail["exclude"])))


PAPER_SHAPES = [Shape(*pair) for pair in [(5, 0), (10, 0), (20, 0), (5, 2), (10, 5), (20, 5), (20, 10)]]
TIMED_SIZES = (2, 5, 10, 20)  # the paper found more than 20 too many to ask of a person
TIMED_EXCLUSIONS = (0, 10, 25, 50, 100, 200)
LONGEST_TYPING = 600  # seconds

# Assumed, in seconds. A campaign measures its crowd's pace and scales the pay to it.
READING_THE_TASK = 20
READING_A_CONDITION = 3
READING_AN_EXCLUSION = 0.6
RECALLING_A_NAME = 8
CHOOSING_A_VALUE = 2
LOOKING_UP_A_FIELD = 15


@dataclass(frozen=True)
class QuerySpace:
    """The queries that may be asked, and what each costs."""

    domain: Domain
    paper_prices: bool = False
    fields: Sequence[Field] = ()

    @property
    def shapes(self) -> list[Shape]:
        if self.paper_prices:
            return PAPER_SHAPES
        most = max(TIMED_SIZES[0], LONGEST_TYPING / self._seconds_each(fixed=0))
        return [Shape(k, excluded) for k in TIMED_SIZES if k <= most for excluded in TIMED_EXCLUSIONS]

    def cost(self, node: Node, shape: Shape, prices: Prices) -> float:
        return prices.cost(Question("enumerate", "", self._seconds(node, shape), reward=self._reward(node, shape)))

    def question(self, query: Query, serial: str) -> Question:
        """`serial` tells apart the campaign's repeats of one query, so that any worker may take each."""
        exclude = [mention.to_json() for mention in query.exclude]
        key = f"list {serial}: {query.k}"
        if where := self.domain.name(query.node):
            key += f" in {where}"
        if exclude:
            key += f", excluding {len(exclude)} ({crc32(ascii(exclude).encode()):08x})"
        detail = {"node": list(query.node), "k": query.k, "exclude": exclude}
        seconds, reward = self._seconds(query.node, query.shape), self._reward(query.node, query.shape)
        return Question("enumerate", key, seconds, detail, reward)

    def _reward(self, node: Node, shape: Shape) -> int | None:
        """The paper's k/20 + 5l/10 + s/S dollars (Section 5), in cents rounded up."""
        if not self.paper_prices:
            return None
        specificity = Fraction(sum(value != ANY for value in node), len(node) or 1)
        return 5 * shape.k + 50 * shape.excluded + ceil(100 * specificity)

    def _seconds(self, node: Node, shape: Shape) -> float:
        fixed = sum(self.domain.depths(node))
        reading = READING_THE_TASK + READING_A_CONDITION * fixed + READING_AN_EXCLUSION * shape.excluded
        return reading + shape.k * self._seconds_each(fixed)

    def _seconds_each(self, fixed: int) -> float:
        blanks = len(self.domain.columns) - fixed
        return RECALLING_A_NAME + CHOOSING_A_VALUE * blanks + LOOKING_UP_A_FIELD * len(self.fields)
