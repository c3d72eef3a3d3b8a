"""Writes results without destroying anything: a file is replaced only by the writer that wrote it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from orchestrator.errors import OrchestratorError
from orchestrator.system import create_private


class NotOurs(OrchestratorError):
    """Writing would replace a file that is somebody else's, or that has been edited."""


class Writer:
    """`record` lists the SHA-256 and the name of every file written, so folders may be moved and an edit shows.

    `who` names the writer in messages. Its `inputs` are never replaced, even if it wrote them.
    """

    def __init__(self, record: Path, who: str, inputs: Iterable[Path] = ()) -> None:
        self._record, self._who, self._inputs = record, who, list(inputs)

    def write(
        self, files: Mapping[Path, bytes], *, private: bool = False, earlier: Callable[[Path], bool] = lambda _: False
    ) -> list[Path]:
        """Write all of the files, or refuse before touching any.

        `earlier` recognises a version of ours that the record lacks: release 0.1.0 kept none. Since it may have
        been edited, it is kept under a name such as matches.earlier-1.csv.
        """
        entries = {path: _entry(path, sha256(content).hexdigest()) for path, content in files.items()}
        ours = self._recorded()
        strangers = [path for path in files if not self._may_replace(path, ours, entries[path])]
        if refused := [path for path in strangers if not earlier(path)]:
            raise NotOurs(
                f"Nothing was written, because it would replace what {self._who} did not write, or what has been "
                f"edited since: {', '.join(map(str, refused))}. Move or delete that, or choose another --out."
            )
        if new := [entry for path, entry in entries.items() if entry not in ours and not _is_stream(path)]:
            with explaining(self._record):  # first, so that after a kill both the old and the new files are ours
                self._record.parent.mkdir(parents=True, exist_ok=True)
                self._record.touch(0o600)
                with self._record.open("a", encoding="ascii") as record:
                    record.write("".join(f"\n{entry}" for entry in new))
        for path in strangers:
            names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
            with explaining(path):
                path.rename(next(name for name in names if not name.exists()))
        for path, content in files.items():
            write_file(path, content, private=private)
        return list(files)

    def wrote(self, path: Path) -> bool:
        return path.is_file() and _entry_of(path) in self._recorded()

    def _recorded(self) -> set[str]:
        with explaining(self._record):
            return set(self._record.read_text("ascii", "replace").splitlines()) if self._record.exists() else set()

    def _may_replace(self, path: Path, ours: set[str], wanted: str) -> bool:
        """Nothing is lost with an empty file, or with one that is as it would be written."""
        with explaining(path):
            if not path.is_file():
                return True
            if any(each.exists() and path.samefile(each) for each in self._inputs):
                raise NotOurs(f"{path} is an input of {self._who}, so nothing was written. Choose another --out.")
            return not path.stat().st_size or _entry_of(path) in {*ours, wanted}


def write_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """Whole or not at all, making its folder if need be. Where a file may be there already, use a `Writer`."""
    with explaining(path):
        if _is_stream(path):
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content, private)


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OrchestratorError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or choose another place."
        ) from error


def _replace(path: Path, content: bytes, private: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        if private:
            create_private(draft)
        draft.touch(path.stat().st_mode if path.exists() else 0o666)  # a private file stays private
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _entry_of(path: Path) -> str:
    with explaining(path), path.open("rb") as file:
        return _entry(path, file_digest(file, "sha256").hexdigest())


def _entry(path: Path, digest: str) -> str:
    return f"{digest} {quote(path.name, errors='replace')}"
