"""The poset of a structured domain (CrowdGather, Section 2.1). Only each attribute's own tree is stored."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from math import prod
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy.sparse import csr_array

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgather.spelling import label

Path: TypeAlias = tuple[str, ...]
Node: TypeAlias = tuple[int, ...]
"""One value of each attribute. An entity's *place* is the deepest node that is known to hold it."""

ANY = 0  # the value at the top of every hierarchy
MAX_NODES = 2**62  # so that a node can be numbered by one integer
MISTYPED_VALUE = 0.75  # the least edit similarity between a value and a misspelling of it


class _Key(NamedTuple):
    """Typed text finds a value by its loose form. The exact one tells "1-2" from "12" where a domain has both."""

    loose: str
    exact: str


@lru_cache(maxsize=1 << 16)
def _key(text: str) -> _Key:
    return _Key(label(text), " ".join(text.casefold().split()))


class Hierarchy:
    """One attribute's values, numbered depth first: those under `value` are `range(value, end[value])`.

    A path ends at its first blank. Paths that differ only in case are one value.
    """

    def __init__(self, columns: Sequence[str], paths: Iterable[Path]) -> None:
        self.columns = tuple(columns)
        spelled: dict[tuple[_Key, ...], Path] = {(): ()}
        for path in sorted(set(paths)):
            key: tuple[_Key, ...] = ()
            for text in path:
                if not text:
                    break
                above, key = key, (*key, _key(text))
                spelled.setdefault(key, (*spelled[above], text))
        self._keys = sorted(spelled)
        self.paths = [spelled[key] for key in self._keys]
        number = {key: value for value, key in enumerate(self._keys)}
        self._numbers = {path: value for value, path in enumerate(self.paths)}
        self.depth = np.array([len(key) for key in self._keys])
        self.parent = np.array([number[key[:-1]] for key in self._keys])
        levels = range(len(self.columns) + 1)
        self.lineage = np.array([[number[key[:d]] if d <= len(key) else -1 for d in levels] for key in self._keys])
        """Each value's ancestor at every depth, and -1 below its own."""
        self.end = np.arange(len(self)) + np.bincount(self.lineage[self.lineage >= 0])
        self.leaves = np.flatnonzero(self.end == np.arange(len(self)) + 1)
        self._located: dict[tuple[int | str | None, ...], int | None] = {}

    def __len__(self) -> int:
        return len(self.paths)

    def holds(self, value: int, other: int) -> bool:
        return bool(value <= other < self.end[value])

    def level(self, value: int, depth: int) -> list[int]:
        """The values of that depth under `value`."""
        return [value + int(at) for at in np.flatnonzero(self.depth[value : self.end[value]] == depth)]

    def total(self, values: Ints) -> Ints:
        """How many of `values` lie at or under each value."""
        running = np.concatenate([[0], np.bincount(values, minlength=len(self)).cumsum()])
        counts: Ints = running[self.end] - running[:-1]
        return counts

    def locate(self, cells: Mapping[str, str], under: int = ANY) -> int | None:
        """The deepest value that typed cells point to, or None if they point outside `under`.

        A blank level is inferred when a deeper one leaves no choice. Text that names nothing is passed over.
        """
        typed = (under, *map(cells.get, self.columns))
        if typed not in self._located:
            self._located[typed] = self._spelled_out(cells, under) or self._search(cells, under)
        return self._located[typed]

    def _spelled_out(self, cells: Mapping[str, str], under: int) -> int | None:
        """The value whose path was typed just as the domain has it, as most are."""
        value = self._numbers.get(tuple(cells.get(column, "") for column in self.columns))
        return value if value and self.holds(under, value) else None

    def _search(self, cells: Mapping[str, str], under: int) -> int | None:
        value = under
        for depth, column in enumerate(self.columns, 1):
            typed, exact = _key(cells.get(column, ""))
            named = self._named.get((depth, typed), []) if exact else []
            fitting = self._within(named, self.lineage[value, min(depth, self.depth[value])])
            if len(fitting) > 1:
                fitting = [other for other in fitting if self._keys[other][-1].exact == exact]
            if len(fitting) == 1:
                value = max(value, fitting[0])
            elif named and not self._within(named, under):
                return None
            elif typed and not named and depth > self.depth[value]:
                value = self._nearest(typed, value, depth)
        return value

    def _within(self, values: list[int], top: int) -> list[int]:
        """Those of the sorted values that lie at or under `top`."""
        return values[bisect_left(values, int(top)) : bisect_left(values, int(self.end[top]))]

    def _nearest(self, typed: str, under: int, depth: int) -> int:
        labels = {value: self._keys[value][-1].loose for value in self.level(under, depth)}
        near = process.extract(typed, labels, scorer=OSA.normalized_similarity, score_cutoff=MISTYPED_VALUE, limit=2)
        return near[0][2] if len(near) == 1 and typed.isalpha() else under

    @cached_property
    def _named(self) -> dict[tuple[int, str], list[int]]:
        named = defaultdict(list)
        for value, key in enumerate(self._keys[1:], 1):
            named[len(key), key[-1].loose].append(value)
        return dict(named)


class Domain:
    """The cross product of the hierarchies. With none it is a flat list, whose only node is `()`."""

    def __init__(self, hierarchies: Sequence[Hierarchy] = ()) -> None:
        self.hierarchies = tuple(hierarchies)
        self.root: Node = (ANY,) * len(self.hierarchies)
        self.columns = [column for tree in self.hierarchies for column in tree.columns]
        self.size = prod(map(len, self.hierarchies))

    def along(self, node: Node) -> Iterator[tuple[Hierarchy, int]]:
        return zip(self.hierarchies, node, strict=True)

    def depths(self, node: Node) -> tuple[int, ...]:
        return tuple(len(tree.paths[value]) for tree, value in self.along(node))

    def compatible(self, one: Node, other: Node) -> bool:
        """Whether something could lie in both nodes."""
        pairs = zip(self.along(one), other, strict=True)
        return all(tree.holds(min(a, b), max(a, b)) for (tree, a), b in pairs)

    def children(self, node: Node) -> list[Node]:
        """The direct descendants: one attribute goes one level down."""
        return [
            (*node[:at], child, *node[at + 1 :])
            for at, (tree, value) in enumerate(self.along(node))
            for child in tree.level(value, tree.depth[value] + 1)
        ]

    def conditions(self, node: Node) -> dict[str, str]:
        """The columns that the node fixes, with their values."""
        return {
            column: text
            for tree, value in self.along(node)
            for column, text in zip(tree.columns, tree.paths[value], strict=False)
        }

    def name(self, node: Node) -> str:
        return ", ".join(" > ".join(tree.paths[value]) for tree, value in self.along(node) if value != ANY)

    def locate(self, cells: Mapping[str, str], under: Node | None = None) -> Node | None:
        """The place that a typed row points to, or None if that is outside `under`."""
        values = [tree.locate(cells, value) for tree, value in self.along(under or self.root)]
        return None if None in values else cast(Node, tuple(values))

    def array(self, nodes: Sequence[Node]) -> Ints:
        """A row for each node and a column for each attribute."""
        return np.array(nodes, dtype=np.int64).reshape(len(nodes), len(self.hierarchies))

    def members(self, nodes: Ints, places: Ints) -> csr_array:
        """A 1 wherever a node (a row) holds a place (a column). The nodes must be distinct."""
        codes, depths = self.codes(nodes), nodes.copy()
        for at, tree in enumerate(self.hierarchies):
            depths[:, at] = tree.depth[nodes[:, at]]
        order = np.argsort(codes)
        ranked = codes[order]
        rows, columns = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for level in sorted(set(map(tuple, depths.tolist()))):
            lifted = self.lift(places, level)
            wanted = np.where((lifted >= 0).all(1), self.codes(lifted), -1)
            spot = np.searchsorted(ranked, wanted).clip(max=len(ranked) - 1)
            columns.append(np.flatnonzero(ranked[spot] == wanted))
            rows.append(order[spot[columns[-1]]])
        row, column = np.concatenate(rows), np.concatenate(columns)
        return csr_array((np.ones(len(row)), (row, column)), shape=(len(nodes), len(places)))

    def lift(self, places: Ints, depths: Sequence[int]) -> Ints:
        """Each place's ancestor at the given depth of every attribute, or -1 where the place is shallower."""
        lifted = places.copy()
        for at, tree in enumerate(self.hierarchies):
            lifted[:, at] = tree.lineage[places[:, at], depths[at]]
        return lifted

    def codes(self, nodes: Ints) -> Ints:
        codes = np.zeros(len(nodes), np.int64)
        for at, tree in enumerate(self.hierarchies):
            codes = codes * len(tree) + nodes[:, at]
        return codes
