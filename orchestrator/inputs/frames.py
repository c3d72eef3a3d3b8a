"""pandas and Polars frames, saved as CSV so that the one reader of tables checks them. Neither library is imported."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Protocol, TypeAlias
from uuid import uuid4

from orchestrator.errors import InputError
from orchestrator.inputs.cells import defuse
from orchestrator.inputs.headers import column_key
from orchestrator.system import create_private


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


Data: TypeAlias = str | PathLike[str] | Frame


def library_of(frame: object) -> str:
    for kind in type(frame).__mro__:
        if kind.__name__ == "DataFrame" and (library := kind.__module__.partition(".")[0]) in ("pandas", "polars"):
            return library
    raise InputError(f"A {type(frame).__name__} is no table. Give a file's path, or a pandas or Polars DataFrame.")


def frame_csv(frame: Any, id_column: str | None = None) -> bytes:
    """If the frame lacks `id_column`, that is made of its index, or of its rows' places from 0."""
    pandas = library_of(frame) == "pandas"
    columns = _pandas_columns(frame) if pandas else [[each.name, *_polars_cells(each)] for each in frame.get_columns()]
    if id_column and column_key(id_column) not in (column_key(column[0]) for column in columns):
        columns.insert(
            0, [id_column, *map(str, frame.index if pandas and frame.index.is_unique else range(len(frame)))]
        )
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerows(zip(*(map(defuse, each) for each in columns), strict=True))
    return buffer.getvalue().encode("utf-8-sig", errors="replace")


@contextmanager
def as_file(data: Data, id_column: str | None = None, folder: Path | None = None) -> Iterator[Path]:
    """A path as it is, or a frame as a passing file. The names of images in it are relative to `folder`."""
    if isinstance(data, str | PathLike):
        yield Path(data)
        return
    path = Path(folder or gettempdir(), f".{uuid4().hex}.csv")
    try:
        create_private(path)
        path.write_bytes(frame_csv(data, id_column))
        yield path
    except InputError as error:
        raise InputError(*(problem.replace(str(path), "The frame") for problem in error.problems)) from error
    finally:
        path.unlink(missing_ok=True)


def _pandas_columns(frame: Any) -> list[list[str]]:
    """An index is data if it has a name that no column has, or if it has none and holds text."""
    names = [str(name) for name in frame.columns]
    parts = [(name, frame.iloc[:, at]) for at, name in enumerate(names)]
    for level, name in reversed(list(enumerate(frame.index.names))):
        values = frame.index.get_level_values(level)
        title = str(name or "id")
        if (name or values.inferred_type == "string") and column_key(title) not in map(column_key, names):
            parts.insert(0, (title, values.to_series()))
    parts = [(name, _listed(part)) for name, part in parts]
    return [[name, *_whole(part.astype("string").fillna("").tolist(), part.dtype.kind == "f")] for name, part in parts]


def _listed(part: Any) -> Any:
    """Parquet's lists arrive as NumPy arrays, whose text has no commas and leaves out the middle of a long one."""
    arrays = part.dtype == object and any(getattr(cell, "ndim", 0) for cell in part)
    return part.map(lambda cell: str(cell.tolist()) if getattr(cell, "ndim", 0) else cell) if arrays else part


def _polars_cells(series: Any) -> Sequence[str]:
    floats = series.dtype.is_float()
    cells = (series.fill_nan(None).cast(str) if floats else series).to_list()
    return _whole(["" if cell is None else str(cell) for cell in cells], floats)


def _whole(cells: Sequence[str], floats: bool) -> Sequence[str]:
    """One missing value turns a column of integers into floats, and the label 1 into 1.0."""
    return [cell[:-2] for cell in cells] if floats and all(cell.endswith(".0") for cell in cells if cell) else cells
