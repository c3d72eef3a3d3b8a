"""Rows of text from each kind of file, before anything is known of its header."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from orchestrator.errors import InputError
from orchestrator.inputs.cells import plain_spaces, restore
from orchestrator.inputs.headers import SAMPLE_ROWS, Row, column_key, extent, find_header, names_all

MAX_BYTES = 1_000_000_000  # of a file, or of a workbook once it is unpacked
SEPARATORS = ",\t;|"
ENCODING_ADVICE = (
    'Save it as UTF-8, or name its encoding: encoding = "cp1252" in the campaign file (--encoding on the'
    ' command line) suits CSV from Excel on Windows, and "utf-16" its Unicode Text.'
)

Numbered = Iterator[tuple[int, Row]]
"""Rows of trimmed cells, each with the line that it starts on."""

_FENCE = re.compile(r"(?m)^```\w*\r?$")
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")

csv.field_size_limit(MAX_BYTES)


def read_rows(path: Path, encoding: str, required: Sequence[str], errors: str) -> Numbered:
    content, suffix = _read_bytes(path), path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return _workbook_rows(path, content, required)
    if suffix in (".numbers", ".parquet", ".gz", ".zip"):
        raise InputError(f"{path} is a {suffix} file, which cannot be read. Save it as .xlsx or as CSV.")
    if content.startswith(b"PK\x03\x04"):
        raise InputError(
            f"{path} is a workbook or an archive, despite its name. Rename it to .xlsx, or save it as CSV."
        )
    content = _as_utf8(path, content, encoding, errors)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_rows(path, content, required)
    return _delimited_rows(path, content, required)


def _read_bytes(path: Path) -> bytes:
    try:
        _check_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file's name and place.") from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES:,} bytes. Leave out columns that you don't need.")


def _as_utf8(path: Path, content: bytes, encoding: str, errors: str) -> bytes:
    """Our exports are marked as UTF-8, and come back to campaigns whose other files are not."""
    try:
        text = content.decode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else encoding, errors)
    except LookupError as error:
        raise InputError(f"{path}: there is no encoding {encoding!r}. {ENCODING_ADVICE}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not {encoding} text. {ENCODING_ADVICE}") from error
    if "\0" in text.partition("\n")[0]:
        raise InputError(f"{path}, line 1: this is not {encoding} text. {ENCODING_ADVICE}")
    return plain_spaces(text).rstrip("\x1a").encode()


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _delimited_rows(path: Path, content: bytes, required: Sequence[str]) -> Numbered:
    separator = max(SEPARATORS, key=lambda each: _fit(_sample(_split(path, content, each)), required))
    return _split(path, content, separator)


def _sample(rows: Numbered) -> list[Row]:
    """The first rows, as far as they can be read."""
    sample: list[Row] = []
    with suppress(InputError):
        sample.extend(row for _, row in islice(rows, SAMPLE_ROWS))
    return sample


def _fit(sample: Sequence[Row], required: Sequence[str]) -> tuple[bool, bool, float, int]:
    """How well one way of reading a file makes a table of it. The greater, the better."""
    at = find_header(sample, required)
    if at is None:
        return False, False, 0, 0
    header, rows = sample[at], [row for row in sample if any(row)]
    even = sum(extent(row) <= len(header) <= len(row) for row in rows) / len(rows)
    return names_all(header, required), extent(header) > 1, even, extent(header)


def _split(path: Path, content: bytes, separator: str) -> Numbered:
    """Many programs write tab-separated text with no quoting, so there a stray quote is only text."""
    raw = separator == "\t" and b'"' in content and not _quotes_pair_up(content)
    reader = csv.reader(
        _lines(content),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if raw else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line, defused = 1, b"'" in content
    try:
        for row in reader:
            cells = map(restore, row) if defused else row
            if line > 1 or not row or not row[0].lower().startswith("sep="):  # Excel's hint is no row
                yield line, list(map(str.strip, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}, line {line}: a cell opens with a quote (") and does not end with one. Put the whole'
            " cell in quotes, and double each quote inside it."
        ) from error


def _quotes_pair_up(content: bytes) -> bool:
    try:
        for _ in csv.reader(_lines(content), delimiter="\t", skipinitialspace=True, strict=True):
            pass
    except csv.Error:
        return False
    return True


def _json_rows(path: Path, content: bytes, required: Sequence[str]) -> Numbered:
    """The header is every key, in the order of first use. Numbers keep their spelling."""
    records = list(_json_objects(path, _FENCE.sub("", content.decode()).rstrip()))
    if len(records) == 1:
        records = [(records[0][0], record) for record in _unwrapped(records[0][1], required)]
    spellings = dict.fromkeys(key for _, record in records for key in record)
    names = {column_key(key): key for key in reversed(spellings)}
    header = list(dict.fromkeys(names[column_key(key)] for key in spellings))
    places = {name: at for at, name in enumerate(header)}
    place = {key: places[names[column_key(key)]] for key in spellings}
    yield 1, header
    for line, record in records:
        row = [""] * len(header)
        for key, value in record.items():
            if row[place[key]]:
                raise InputError(f"{path}, line {line}: the key {key!r} is there twice. Rename one.")
            try:
                row[place[key]] = _text(value)
            except RecursionError:
                raise InputError(f"{path}, line {line}: {key!r} is nested hundreds deep. Flatten it.") from None
        yield line, row


def _unwrapped(lone: dict[str, Any], required: Sequence[str]) -> list[dict[str, Any]]:
    """A file's only object may hold the table: as an array under one key, or as columns, as pandas saves it."""
    columns = [dict(enumerate(each)) if isinstance(each, list) else each for each in lone.values()]
    arrays = [each for each in lone.values() if isinstance(each, list) and set(map(type, each)) == {dict}]
    if len(arrays) == 1 and not (required and names_all(list(lone), required)):
        return arrays[0]
    if columns and all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns):
        return [{name: cells[row] for name, cells in zip(lone, columns, strict=True)} for row in columns[0]]
    return [lone]


def _json_objects(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Those of one array, or of JSON Lines, each with the line that it starts on."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).raw_decode
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            record, end = decode(text, start)
            yield line, dict(record.items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {line}: each line must be one whole JSON object, or the file one array of objects."
            ) from error


def _workbook_rows(path: Path, content: bytes, required: Sequence[str]) -> Numbered:
    """The first visible sheet that holds a table with the required columns. Formulas give their values."""
    from python_calamine import CalamineError

    from orchestrator.inputs.workbooks import visible_sheets

    try:
        archive = ZipFile(io.BytesIO(content)) if is_zipfile(io.BytesIO(content)) else None
        _check_size(path, sum(part.file_size for part in archive.infolist()) if archive else 0)
        sheets = (_sheet_rows(*sheet) for sheet in visible_sheets(path, content, archive))
        return enumerate(max(sheets, key=lambda rows: _fit(rows[:SAMPLE_ROWS], required)[:2]), 1)
    except (BadZipFile, CalamineError, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as an Excel workbook. Save it again as .xlsx with no password, or as CSV."
        ) from error


def _sheet_rows(values: list[list[Any]], special: dict[tuple[int, int], str]) -> list[Row]:
    rows = [[restore(_text(value)) for value in row] for row in values]
    for (row, column), text in special.items():
        rows += [[] for _ in range(len(rows), row + 1)]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = text
    return rows


def _text(value: object) -> str:
    match value:
        case str():
            return plain_spaces(value).strip().encode(errors="replace").decode()  # JSON can hold half an emoji
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        case float():
            return f"{value:.15g}"  # all the digits that Excel keeps
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case list():
            return ", ".join(map(_text, value))
        case dict():
            return ", ".join(f"{key}: {_text(inner)}" for key, inner in value.items())
    return str(value)
