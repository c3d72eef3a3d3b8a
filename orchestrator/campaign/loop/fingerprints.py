"""What a file that the campaign names stands for: a table for its rows, and any other file for its bytes."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from itertools import product
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table

ROWS, BYTES = "rows:", "sha256:"


def of(desk: Desk, setting: str, path: Path) -> str:
    """A file is read again only if it has been touched, or is to be read in another way."""
    settings, store = desk.settings, desk.books.store
    table, _, key = setting.partition(".")
    required = list(settings.job.required(key)) if table == settings.job_kind else []
    try:
        stat = path.stat()
        stamp = [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, settings.job.encoding, required]
        *seen, fingerprint = store.get(f"fingerprint:{setting}", [None])
        if seen != stamp:
            fingerprint = None
            if table != "templates":
                with suppress(InputError):  # if it should be a table, the job says what is wrong with it
                    fingerprint = ROWS + read_table(path, encoding=settings.job.encoding, required=required).digest()
            if not fingerprint:
                with path.open("rb") as file:
                    fingerprint = BYTES + file_digest(file, "sha256").hexdigest()
            store.set(**{f"fingerprint:{setting}": [*stamp, fingerprint]})
    except OSError as error:
        raise InputError(f"{settings.path} names {path}, which can't be read: {error.strerror}.") from None
    return str(fingerprint)


def as_once_saved(path: Path) -> Iterator[str]:
    """The fingerprint of the file's bytes, and then as they were if only its mark or its line ends have changed."""
    content = path.read_bytes()
    yield BYTES + sha256(content).hexdigest()
    lines = content.removeprefix(BOM_UTF8).rstrip(b"\r\n").splitlines()
    for mark, end, ended in product((b"", BOM_UTF8), (b"\n", b"\r\n"), (True, False)):
        yield BYTES + sha256(mark + end.join(lines) + end * ended).hexdigest()
