"""What is asked for with each entity of a list, and the rule that it must meet. The page applies the same patterns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

_UNSAFE = r"\s\x00-\x1f\x7f<>\x22\\\u200b-\u200f\u202a-\u202e\u2066-\u2069"
_LETTER = r"a-z\u00c0-\u1fff\u3040-\ud7a3"
# A public host's name, so no IP address, port or user name: a link must lead where it seems to, and not into a network.
_HOST = rf"([{_LETTER}0-9_-]+\.)+(?!(local|localhost|internal|lan)([/?#]|$))([{_LETTER}]{{2,}}|xn--[a-z0-9-]+)"
_LEAP_YEAR = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"

# For each type: the pattern, which Python and JavaScript read alike, and what a worker is told to give.
FORMATS = {
    "url": (rf"(https?://)?{_HOST}([/?#][^{_UNSAFE}]*)?", "a web address, like example.org/page"),
    "number": (r"-?([0-9]+|[0-9]*\.[0-9]+)", "a number, like 1250 or 3.5"),
    "date": (f"[0-9]{{4}}-{_DAY}|{_LEAP_YEAR}-02-29", "a date, like 2019-03-25"),
}


@dataclass(frozen=True)
class Field:
    name: str
    type: Literal["text", "url", "number", "date", "choice"] = "text"
    choices: tuple[str, ...] = ()
    required: bool = False
    identifies: bool = False  # it tells apart entities of one name, and so is required too

    def __post_init__(self) -> None:
        if not self.name or self.name != self.name.strip():
            raise ValueError("a field needs a name, with no space around it")
        if bool(self.choices) != (self.type == "choice") or not all(map(str.strip, self.choices)):
            raise ValueError(f'{self.name}: type = "choice" and choices = ["a", "b"] go together, with none blank')

    @property
    def needed(self) -> bool:
        return self.required or self.identifies

    @property
    def pattern(self) -> str:
        return FORMATS.get(self.type, ("", ""))[0]

    @property
    def wanted(self) -> str:
        return "one of those in the list" if self.choices else FORMATS.get(self.type, ("", ""))[1]

    def read(self, text: str) -> str:
        """The text in its standard form, or a blank if it breaks the rule."""
        if self.choices:
            return next((each for each in self.choices if each.lower().split() == text.lower().split()), "")
        if self.pattern and not re.fullmatch(self.pattern, text, re.IGNORECASE):
            return ""
        return f"https://{text}" if self.type == "url" and not re.match("(?i)https?://", text) else text


def source_of(fields: Sequence[Field]) -> Field | None:
    """The one that an entry is checked against."""
    return next((field for field in fields if field.type == "url"), None)


def qualifier(fields: Sequence[Field], cells: Mapping[str, str]) -> str:
    """What follows a name to tell it from its namesakes, as in "Corner Pantry (12 High St)"."""
    values = [cells.get(field.name, "") for field in fields if field.identifies]
    return f" ({', '.join(values)})" if values else ""
