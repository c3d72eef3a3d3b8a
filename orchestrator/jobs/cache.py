"""Prepared data, kept between ticks as plain arrays."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def cached(folder: Path | None, name: str, inputs: Iterable[object], build: Callable[[], Arrays]) -> Arrays:
    """Call `build` once for each set of `inputs`. A path among them stands for its file's content."""
    if folder is None:
        return build()
    digest = hashlib.sha256(f"{version('crowd-orchestrator')} {np.__version__}".encode())
    for value in inputs:
        digest.update(value.read_bytes() if isinstance(value, Path) else repr(value).encode())
    path = folder / f"{name}-{digest.hexdigest()[:20]}.npz"
    with suppress(FileNotFoundError), np.load(path) as stored:
        return dict(stored)
    arrays = build()
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    with partial.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]  # older NumPy would store `allow_pickle` as an array
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    return arrays
