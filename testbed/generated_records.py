"""Generated tables in the shapes that people match: papers, people and shops, with the usual slips."""

import csv
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, product
from pathlib import Path

Row = dict[str, str]


class Writer:
    """Made-up words with Zipf's frequencies, and the ways in which people copy them wrongly."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        syllables = ["".join(parts) for parts in product("bcdfghjklmnprstvwz", "aeiou", ["", "n", "r", "s", "l"])]
        self.lexicon = ["".join(self.random.choices(syllables, k=self.random.randint(2, 3))) for _ in range(60_000)]
        self.weights = list(accumulate(1 / (rank + 3) for rank in range(len(self.lexicon))))

    def words(self, count: int, among: int, first: int = 0) -> str:
        ranks = self.random.choices(range(among), cum_weights=self.weights[:among], k=count)
        return " ".join(self.lexicon[first + rank] for rank in ranks)

    def digits(self, count: int) -> str:
        return "".join(self.random.choices("0123456789", k=count))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def spoil(self, cell: str, noise: float) -> str:
        """With typos, initials for words, and words left out."""
        kept = []
        for word in cell.split():
            at = self.random.randrange(len(word))
            if self.chance(noise):
                typo = word[:at] + self.random.choice(word) + word[at + self.random.randint(0, 1) :]
                word = self.random.choice([typo, typo, word[0] + ".", ""])
            kept.append(word)
        return " ".join(filter(None, kept))

    def copy(self, row: Row, noise: float) -> Row:
        """Any cell but the first may also be left blank."""
        return {
            name: "" if at and self.chance(noise) else self.spoil(cell, noise)
            for at, (name, cell) in enumerate(row.items())
        }


def paper(write: Writer, earlier: Row | None) -> Row:
    """A paper; after an earlier one, a sequel by the same authors."""
    title = write.words(write.random.randint(4, 10), 8_000)
    names = [f"{write.words(1, 500, 10_000)} {write.words(1, 20_000, 20_000)}" for _ in range(4)]
    return {
        "title": " ".join(earlier["title"].split()[:5] + title.split()[:2]) if earlier else title,
        "authors": earlier["authors"] if earlier else ", ".join(names[: write.random.randint(1, 4)]),
        "venue": " ".join(write.lexicon[(at := write.random.randrange(12) * 3) : at + 3]),
        "year": str(write.random.randint(1994, 2005)),
    }


def person(write: Writer, earlier: Row | None) -> Row:
    """A person; after an earlier one, another of the same household."""
    home = {
        "surname": write.words(1, 20_000, 20_000),
        "street": f"{write.random.randint(1, 300)} {write.words(1, 5_000, 40_000)} street",
        "town": write.words(1, 300, 50_000),
    }
    born = f"19{write.digits(2)}-{write.random.randint(1, 12):02}-{write.random.randint(1, 28):02}"
    return (earlier or home) | {"given": write.words(1, 1_000, 10_000), "born": born}


def shop(write: Writer, earlier: Row | None) -> Row:
    """A shop; after an earlier one, another branch of it."""
    return {
        "name": earlier["name"] if earlier else write.words(write.random.randint(1, 3), 30_000),
        "address": f"{write.random.randint(1, 9_999)} {write.words(1, 400, 40_000)} ave",
        "city": write.words(1, 8, 50_000),
        "phone": f"21{write.digits(1)}-{write.digits(3)}-{write.digits(4)}",
        "kind": write.words(1, 30, 55_000),
    }


@dataclass(frozen=True)
class Shape:
    entity: Callable[[Writer, Row | None], Row]
    copies: Sequence[tuple[int, ...]]  # drawn for each entity: its rows in each table
    noise: float
    entities: int


SHAPES = {
    "papers, one to one": Shape(paper, [(1, 1)] * 8 + [(1, 0), (0, 1)], 0.08, 2_500),
    "papers, one to many": Shape(paper, [(1, 1), (1, 1), (1, 2), (1, 5), (1, 0)] + [(0, 1)] * 15, 0.2, 6_000),
    "shops, few in common": Shape(shop, [(1, 1)] + [(1, 0)] * 4 + [(0, 1)] * 2, 0.15, 800),
    "citations, large clusters": Shape(paper, [(n,) for n in (1, 1, 1, 2, 3, 4, 6, 10, 20, 60)], 0.2, 120),
    "people, small clusters": Shape(person, [(n,) for n in (1, 1, 1, 1, 2, 2, 3, 5)], 0.15, 2_000),
    "shops, few duplicates": Shape(shop, [(1,)] * 6 + [(2,)], 0.15, 750),
}
LOOK_ALIKES = 0.1  # the share of entities that resemble the one before


def generate(folder: Path, shape: Shape, seed: int = 0) -> None:
    """Write left.csv, truth.csv and, for two tables, right.csv."""
    write = Writer(seed)
    tables: list[list[Row]] = [[] for _ in shape.copies[0]]
    truth: list[tuple[str, ...]] = []
    entity = None
    for _ in range(shape.entities):
        entity = shape.entity(write, entity if write.chance(LOOK_ALIKES) else None)
        ids = []
        for table, copies in zip(tables, write.random.choice(shape.copies), strict=True):
            ids.append([str(len(table) + copy) for copy in range(copies)])
            noise = shape.noise if table is tables[-1] else shape.noise / 4
            table += [{"id": name} | write.copy(entity, noise) for name in ids[-1]]
        truth += product(*ids) if len(ids) == 2 else combinations(ids[0], 2)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in zip(("left.csv", "right.csv"), tables, strict=False):
        write.random.shuffle(table)
        _save(folder / name, table[0], (row.values() for row in table))
    _save(folder / "truth.csv", ["left_id", "right_id"], truth)


def _save(path: Path, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
