"""A table's column of image files. Every tick of a campaign with images loads this, so it stays light."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from typing import TypeVar

from orchestrator.errors import InputError
from orchestrator.images import MAX_FILE_BYTES, THREADS, decode
from orchestrator.inputs.tables import Table

MAX_IMAGES = 200_000
MOST_PROBLEMS = 10

Found = TypeVar("Found")


def located(table: Table, cell: str) -> Path:
    """A cell names a file from the table's own folder, with either kind of slash."""
    path = Path(cell.replace("\\", "/"))
    return table.path.parent / (path.expanduser() if path.parts[:1] == ("~",) else path)


class ImageColumn:
    """Each method gives a value for each of `cells`, or an InputError with the lines of the files that have faults."""

    def __init__(self, table: Table, column: str) -> None:
        self._table, self.by_row = table, table.column(column)
        self.cells = [cell for cell in dict.fromkeys(self.by_row) if cell]
        if not 0 < len(self.cells) <= MAX_IMAGES:
            advice = "Split the job." if self.cells else f"Fill in the column {column!r}."
            raise InputError(
                f"{table.path} names {len(self.cells):,} images; from 1 to {MAX_IMAGES:,} are accepted. {advice}"
            )
        self.paths = [located(table, cell) for cell in self.cells]

    def stamp(self) -> str:
        """Changes if any file is touched. It reads none of them, and finds no fault."""
        return sha256("".join(self.stamps()).encode()).hexdigest()

    def stamps(self) -> list[str]:
        stamps = []
        for path in self.paths:
            try:
                stat = path.stat()
                stamps.append(ascii((str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)))
            except OSError:
                stamps.append("missing")
        return stamps

    def names(self) -> list[str]:
        return self._each(lambda content: sha256(content).hexdigest(), range(len(self.paths)))

    def decoded(self, places: Iterable[int]) -> list[tuple[str, str, int, int]]:
        """For these of `cells`: the name, a digest of the pixels, the width and the height."""

        def measure(content: bytes) -> tuple[str, str, int, int]:
            image = decode(content)
            pixels = f"{image.size} {sha256(image.tobytes()).hexdigest()}"
            return sha256(content).hexdigest(), pixels, image.width, image.height

        with warnings.catch_warnings(action="ignore"):  # Pillow's, about metadata and about sizes that we refuse
            return self._each(measure, places)

    def _each(self, examine: Callable[[bytes], Found], places: Iterable[int]) -> list[Found]:
        faults: dict[int, str] = {}

        def attempt(at: int) -> Sequence[Found]:
            try:
                return [examine(_read(self.paths[at]))]
            except ValueError as error:
                faults[at] = str(error)
                return []

        with ThreadPoolExecutor(THREADS) as pool:
            found = [each for result in pool.map(attempt, places) for each in result]
        problems = [
            str(self._table.problem(self.by_row.index(cell), f"the image {cell!r} {faults[at]}, or remove the row."))
            for at, cell in ((at, self.cells[at]) for at in sorted(faults)[:MOST_PROBLEMS])
        ]
        if len(faults) > MOST_PROBLEMS:
            problems.append(f"{self._table.path}: {len(faults) - MOST_PROBLEMS:,} more images have faults.")
        if problems:
            raise InputError(*problems)
        return found


def _read(path: Path) -> bytes:
    if {"http:", "https:"} & set(path.parts):
        raise ValueError("is a web address. Download it and name the file")
    try:
        stat = path.stat()
        if not S_ISREG(stat.st_mode):
            raise ValueError("is not a file. Name one")
        if stat.st_size > MAX_FILE_BYTES:
            raise ValueError(f"has {stat.st_size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Scale it down")
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"can't be read at {path}: {error.strerror}. Correct its path") from None
