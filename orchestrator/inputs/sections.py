"""The building blocks of a campaign file's tables. Every tick loads this, so it stays light."""

import re
import unicodedata
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

from orchestrator.money import to_cents, to_decimal


class Section(BaseModel):
    """One table of the campaign file. Unknown keys are errors. docs/generate.py publishes each key's docstring."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def spelled(pattern: str, advice: str) -> AfterValidator:
    """Text must fit the pattern. The user is told the advice, since few can read a regular expression."""

    def check(text: str) -> str:
        unmarked = "".join(c for c in text if unicodedata.category(c)[0] != "M")  # `\w` leaves out accents and vowels
        if not re.fullmatch(pattern, unmarked):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


def _beside_campaign(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


UserFile = Annotated[Path, AfterValidator(_beside_campaign)]
"""A path, relative to the campaign file."""

Amount = Annotated[Decimal, BeforeValidator(lambda value: to_decimal(to_cents(str(value))))]
"""Money, to the cent."""
