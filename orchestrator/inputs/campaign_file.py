"""Reads a TOML file into a settings model, and reports every mistake in it at once."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from orchestrator.errors import InputError
from orchestrator.inputs.sections import Section

S = TypeVar("S", bound=Section)

MAX_BYTES = 1_000_000


class CampaignFile:
    """Hand out each table with `section`, then call `finish` to hear of all that was wrong."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._problems: list[str] = []
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} has over {MAX_BYTES:,} bytes. Name the campaign file, not its data.")
            self._text = path.read_text(encoding="utf-8-sig")
            self.tables: dict[str, Any] = tomllib.loads(self._text, parse_float=Decimal)
        except OSError as error:
            raise InputError(f"Can't read {path}: {error.strerror}. `orchestrator init` writes one.") from None
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except RecursionError:
            raise InputError(f"{path} has lists inside lists, hundreds deep. No setting needs that.") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}. {_toml_advice(self._text, str(error))}") from None

    def section(
        self, model: type[S], name: str, values: object, others: tuple[str, ...] = (), nth: int = 0
    ) -> S | None:
        """The table as a model, or None if it has problems. `others` are its keys that are read elsewhere."""
        try:
            return model.model_validate(values, context={"folder": self.path.resolve().parent})
        except ValidationError as error:
            for detail in error.errors():
                keys = [str(key) for key in detail["loc"]]
                self.complain(name, keys[0] if keys else "", _explain(detail, [*model.model_fields, *others]), nth)
            return None

    def sections(self, model: type[S], name: str) -> tuple[S, ...]:
        """The same for a table that may be repeated."""
        if not isinstance(tables := self.tables.get(name, []), list):
            self.complain(name, "", f"write [[{name}]], with two pairs of brackets.")
            return ()
        return tuple(filter(None, (self.section(model, name, each, nth=nth) for nth, each in enumerate(tables))))

    def complain(self, table: str, key: str, message: str, nth: int = 0) -> None:
        line = next(self._lines_of(table, key, nth), None)
        where = f"{self.path}, line {line}" if line else str(self.path)
        subject = " ".join(filter(None, [table and f"[{table}]", key]))
        self._problems.append(f"{where}: {subject}: {message}" if subject else f"{where}: {message}")

    def finish(self) -> None:
        if self._problems:
            raise InputError(*self._problems)

    def _lines_of(self, table: str, key: str, nth: int) -> Iterator[int]:
        current = ""
        for number, line in enumerate(self._text.splitlines(), 1):
            if header := re.match(r"\s*\[\[?([\w-]+)\]", line):
                nth -= header[1] == table
                current = header[1] if nth < 0 or header[1] != table else "an earlier one"
                if current == (table or key) and not (table and key):
                    yield number
            elif key and current == table and re.match(rf"\s*{re.escape(key)}\s*=", line):
                yield number


def _toml_advice(text: str, error: str) -> str:
    """For what a word processor or a chat leaves in the line, which is hard to see."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if line.startswith("```"):
        return "Remove the ``` lines, which are Markdown's."
    if odd := re.search("[\xa0\u3000\u200b“”‘’]", re.sub(r'".*"', "", line)):
        return f"That line has a {unicodedata.name(odd[0]).lower()}. Type it again with plain spaces and quotes."
    return "Text and money go in quotes."


def _explain(detail: Mapping[str, Any], keys: list[str]) -> str:
    if detail["type"] == "missing":
        return "this key is required."
    if detail["type"] != "extra_forbidden":
        return f"{detail['msg'].removeprefix('Value error, ').rstrip('.')}."
    nearest = get_close_matches(str(detail["loc"][-1]).lower(), keys, n=1)
    if nearest:
        return f"unknown key. Did you mean `{nearest[0]}`?"
    return f"unknown key. The keys here are {', '.join(keys)}."
