"""Prepared data, kept between ticks as plain arrays."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from orchestrator.digests import short_digest

Prepared = dict[str, Any]
"""Arrays, sparse matrices, lists of texts and numbers, by name."""

_PARTS = ("data", "indices", "indptr")
KEPT = 8  # files of one name, so that data which changes daily does not fill the disk


def digest(parts: Iterable[object]) -> str:
    """A path stands for its file's content. Unlike a `repr`, it takes in the whole of an array."""
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            content = part.read_bytes()
        else:
            content = part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode()
        found.update(hashlib.sha256(content).digest())
    return found.hexdigest()[:20]


def cached(folder: Path | None, name: str, inputs: Iterable[object], build: Callable[[], Prepared]) -> Prepared:
    """Call `build` once for each `digest` of the `inputs`. The result has the same types whether it was kept or not."""
    if folder is None:
        return _unpacked(_packed(build()))
    path = folder / f"{name}-{digest([version('crowd-orchestrator'), np.__version__, *inputs])}.npz"
    if kept := _read(path):
        return kept
    arrays = _packed(build())
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    with partial.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]  # older NumPy would store `allow_pickle` as an array
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    for older in _newest_first(folder, name)[KEPT:]:
        older.unlink(missing_ok=True)
    return _unpacked(arrays)


def latest(folder: Path | None, name: str) -> Prepared | None:
    """What was last built under a name, whatever its inputs."""
    return next(map(_read, _newest_first(folder, name)), None) if folder else None


def cached_rows(
    folder: Path | None, name: str, keys: Sequence[str], build: Callable[[list[int]], NDArray[Any]]
) -> NDArray[Any]:
    """A row for each key. `build` is given the places of those keys that the last call did not have."""

    def complete() -> Prepared:
        earlier = latest(folder, name) or {"keys": np.zeros(0)}
        had = {key: at for at, key in enumerate(earlier["keys"].tolist())}
        numbers = [int(short_digest([key]), 16) for key in keys]
        new = [at for at, number in enumerate(numbers) if number not in had]
        rows = np.concatenate([*([earlier["rows"]] if had else []), *([build(new)] if new or not had else [])])
        places = np.array([had.get(number, 0) for number in numbers], np.int64)
        places[new] = len(rows) - len(new) + np.arange(len(new))
        return {"keys": np.array(numbers, np.uint64), "rows": rows[places]}

    return np.asarray(cached(folder, name, [short_digest(keys)], complete)["rows"])


def _read(path: Path) -> Prepared | None:
    with suppress(FileNotFoundError), np.load(path) as stored:
        return _unpacked(dict(stored))
    return None


def _packed(values: Prepared) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {}
    for name, value in values.items():
        if issparse(value):
            arrays |= {f"{name}.{part}": np.asarray(getattr(value, part)) for part in (*_PARTS, "shape")}
        elif isinstance(value, list):
            arrays[f"{name}.texts"] = np.frombuffer("".join(f"{text}\0" for text in value).encode(), np.uint8)
        else:
            arrays[name] = np.asarray(value)
    return arrays


def _unpacked(arrays: dict[str, NDArray[Any]]) -> Prepared:
    values: Prepared = {}
    for key, array in arrays.items():
        name, _, part = key.partition(".")
        if part == "shape":
            values[name] = csr_array(tuple(arrays[f"{name}.{each}"] for each in _PARTS), shape=tuple(array))
        elif part not in _PARTS:
            values[name] = array.tobytes().decode().split("\0")[:-1] if part else array[()]
    return values


def _newest_first(folder: Path, name: str) -> list[Path]:
    with suppress(FileNotFoundError):  # another process is tidying
        return sorted(folder.glob(f"{name}-*.npz"), key=lambda path: -path.stat().st_mtime_ns)
    return []
