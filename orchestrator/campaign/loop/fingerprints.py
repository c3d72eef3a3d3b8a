"""What a file that the campaign names stands for: a table for its rows, and any other file for its bytes."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from hashlib import file_digest, sha256
from itertools import product
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.errors import InputError
from orchestrator.inputs.tables import UNTRIMMED, read_table

ROWS, BYTES, IMAGES = "rows:", "sha256:", "images:"


def of(desk: Desk, setting: str, path: Path) -> str:
    """A file is read again only if it has been touched, or is to be read in another way."""
    settings, store, encoding = desk.settings, desk.books.store, desk.settings.job.encoding
    table, _, key = setting.partition(".")
    required = list(settings.job.required(key)) if table == settings.job_kind else []
    try:
        stat = path.stat()
        stamp = [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, encoding, required]
        stamp += [] if path in UNTRIMMED else ["trimmed"]
        *seen, fingerprint = store.get(f"fingerprint:{setting}", [None])
        if seen != stamp:
            was_table = store.get("terms", {}).get(setting, "").startswith(ROWS)
            try:
                rows = (
                    None
                    if table == "templates" or key == "embeddings"
                    else read_table(path, encoding=encoding, required=required)
                )
            except InputError:
                if was_table:
                    raise
                rows = None
            fingerprint = _of_bytes(path) if rows is None else ROWS + rows.digest()
            store.set(**{f"fingerprint:{setting}": [*stamp, fingerprint]})
    except OSError as error:
        raise InputError(f"{settings.path} names {path}, which can't be read: {error.strerror}.") from None
    return str(fingerprint)


def of_images(desk: Desk) -> str:
    """The content of each image, in the table's order. They too are read again only if one has been touched."""
    column, store = desk.settings.job.image_column(), desk.books.store
    stamp, (seen, fingerprint) = column.stamp(), store.get("fingerprint:images", [None, None])
    if seen != stamp:
        fingerprint = IMAGES + sha256(" ".join(column.names()).encode()).hexdigest()
        store.set(**{"fingerprint:images": [stamp, fingerprint]})
    return str(fingerprint)


def _of_bytes(path: Path) -> str:
    with path.open("rb") as file:
        return BYTES + file_digest(file, "sha256").hexdigest()


def as_once_saved(path: Path) -> Iterator[str]:
    """The fingerprint of the file's bytes, and then as they were if only its mark or its line ends have changed."""
    yield _of_bytes(path)
    lines = path.read_bytes().removeprefix(BOM_UTF8).rstrip(b"\r\n").splitlines()
    for mark, end, ended in product((b"", BOM_UTF8), (b"\n", b"\r\n"), (True, False)):
        yield BYTES + sha256(mark + end.join(lines) + end * ended).hexdigest()


def lines_once(path: Path, fingerprint: str) -> int | None:
    """How many lines the file had when these were its bytes, if it has only had lines added since."""
    digest = sha256()
    for count, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
        for part in (text := line.rstrip(b"\r\n"), line[len(text) :]):
            digest.update(part)
            if BYTES + digest.hexdigest() == fingerprint:
                return count
    return None
