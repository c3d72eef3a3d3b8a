"""One `[[machines]]` table of the campaign file. Every tick loads this, so it stays light."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from orchestrator.inputs.sections import Section, UserFile, spelled

NAME_ADVICE = 'use only letters, digits, spaces and . : / _ -, as in name = "chatgpt"'
FILE_KEYS = {"name", "answers"}


class MachineSettings(Section):
    name: Annotated[str, spelled(r"\w[\w .:/-]*", NAME_ADVICE)] = Field(max_length=100)
    answers: UserFile | None = None
    url: Annotated[str, spelled(r"https?://\S+", "give an address that starts with https:// or http://")] | None = None
    model: str = ""
    key_env: str | None = None
    input_price: Decimal = Field(Decimal(0), ge=0)  # for a million tokens
    output_price: Decimal = Field(Decimal(0), ge=0)

    @model_validator(mode="after")
    def _file_or_model(self) -> Self:
        if self.answers and (others := sorted(self.model_fields_set - FILE_KEYS - {"model"})):
            raise ValueError(f"a machine with `answers` is never called, so remove {', '.join(others)}")
        if not (self.answers or (self.url and self.model)):
            raise ValueError("give `answers`, a file of its labels, or both `url` and `model`")
        return self
