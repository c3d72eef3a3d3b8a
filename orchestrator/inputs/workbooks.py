"""Cells of a spreadsheet. Calamine reads the values; what it does not tell is looked up in the file's XML."""

import io
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring, iterparse
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from orchestrator.errors import InputError
from orchestrator.inputs.cells import MAX_CELLS, UNCALCULATED

_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))


def visible_sheets(path: Path, content: bytes, archive: ZipFile | None) -> Iterator[tuple[list[Any], dict[Any, str]]]:
    """Each sheet's rows of values from A1 on, and by (row, column) the text of the cells that those get wrong."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet:
            parts = archive.namelist() if archive else ()
            look_up = _special_cells if "xl/workbook.xml" in parts else _ods_cells if "content.xml" in parts else None
            special = dict(look_up(path, archive, sheet.name)) if archive and look_up else {}
            yield book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False), special


def _special_cells(path: Path, archive: ZipFile, name: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Errors, the number 7 in the format 000, and formulas for which the program that wrote them left nothing or 0."""
    book, widths = fromstring(archive.read("xl/workbook.xml")), _padded_widths(archive)
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    bottom = right = 0
    for row, column, cell in _cells(archive, _sheet_part(archive, book, name)):
        bottom, right = max(bottom, row + 1), max(right, column + 1)
        if bottom * right > MAX_CELLS:
            raise _too_wide(path, name)
        parts = {part.tag.rpartition("}")[2]: part.text or "" for part in cell}
        kind, value = cell.get("t", "n"), parts.get("v", "")
        saved = not (stale and value == "0") if value else "is" in parts or (kind == "str" and "v" in parts)
        if "f" in parts and not saved:
            yield (row, column), UNCALCULATED
        elif kind == "e":
            yield (row, column), value
        elif kind == "n" and value.isdigit() and cell.get("s") in widths:
            yield (row, column), value.zfill(widths[cell.attrib["s"]])


def _ods_cells(path: Path, archive: ZipFile, name: str) -> Iterator[tuple[tuple[int, int], str]]:
    """The same for OpenDocument, in which a cell also holds its text as shown."""
    row, sheet = 0, None
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            sheet = element.get(f"{_TABLE}name")
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            rows, column = range(row, row := row + _repeats(element, "rows") * (sheet == name)), 0
            for cell in element:
                columns, shown = range(column, column := column + _repeats(cell, "columns")), "".join(cell.itertext())
                if f"{_TABLE}formula" in cell.attrib and f"{_OFFICE}value-type" not in cell.attrib:
                    shown = shown or UNCALCULATED
                elif not ("error" in cell.attrib.values() or re.fullmatch(r"0\d+", shown)):
                    continue
                if rows.stop * columns.stop > MAX_CELLS:
                    raise _too_wide(path, name)
                yield from ((place, shown) for place in product(rows, columns))
            element.clear()


def _repeats(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))


def _too_wide(path: Path, name: str) -> InputError:
    return InputError(f"{path}: the sheet {name!r} spans over {MAX_CELLS:,} cells. Clear those far from A1.")


def _sheet_part(archive: ZipFile, book: Element, name: str) -> str:
    [sheet] = [each for each in book.iterfind(".//{*}sheet") if each.get("name") == name]
    [link] = [value for key, value in sheet.items() if key.endswith("}id")]
    targets = {each.get("Id"): each.get("Target") for each in fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    return "xl/" + str(targets[link]).lstrip("/").removeprefix("xl/")


def _padded_widths(archive: ZipFile) -> dict[str, int]:
    """The styles whose number format is all zeros, with how many."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    used = [codes.get(style.get("numFmtId"), "").partition(";")[0] for style in styles.iterfind("{*}cellXfs/*")]
    return {str(at): len(code) for at, code in enumerate(used) if re.fullmatch("0+", code)}


def _cells(archive: ZipFile, part: str) -> Iterator[tuple[int, int, Element]]:
    """Those that hold something, with their row and column from 0. One that names no place follows the last."""
    row = 0
    for _, element in iterparse(archive.open(part)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = sum((ord(each) - 64) * 26**at for at, each in enumerate(letters[::-1])) or column + 1
                if len(cell):
                    yield row - 1, column - 1, cell
            element.clear()
