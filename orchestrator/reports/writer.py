"""Writes results without destroying anything: a file is replaced only by the writer that wrote it."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path
from urllib.parse import quote

from orchestrator.errors import OrchestratorError
from orchestrator.reports.exports import explaining, is_stream, write_file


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
        if new := [entry for path, entry in entries.items() if entry not in ours and not is_stream(path)]:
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


def _entry_of(path: Path) -> str:
    with explaining(path), path.open("rb") as file:
        return _entry(path, file_digest(file, "sha256").hexdigest())


def _entry(path: Path, digest: str) -> str:
    return f"{digest} {quote(path.name, errors='replace')}"
