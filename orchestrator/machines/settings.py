"""One `[[machines]]` table of the campaign file. Every tick loads this, so it stays light."""

from decimal import Decimal
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from orchestrator.inputs.sections import Section, UserFile, spelled
from orchestrator.money import Picos
from orchestrator.system import LOOPBACK

MAX_MACHINES = 50
NAME_ADVICE = 'use only letters, digits, spaces and . : / _ -, as in name = "chatgpt"'
KEY_ADVICE = 'give the name of an environment variable, as in key_env = "OPENAI_API_KEY", and never the key'
FILE_KEYS = {"name", "answers"}


class MachineSettings(Section):
    name: Annotated[str, spelled(r"\w[\w .:/-]*", NAME_ADVICE)] = Field(max_length=100)
    """What the machine is called in the report."""
    answers: UserFile | None = None
    """A table of its labels. Give either this, or `url` and `model`."""
    url: Annotated[str, spelled(r"https?://\S+", "give an address that starts with https:// or http://")] | None = None
    """The address of a server that speaks OpenAI's chat completions. It usually ends in `/v1`."""
    model: str = ""
    """The model's name on that server."""
    key_env: Annotated[str, spelled(r"[A-Za-z_]\w{0,39}", KEY_ADVICE)] | None = None
    """The variable, in the environment or `env_file`, that holds the key. The key is never stored or printed."""
    input_price: Decimal = Field(Decimal(0), ge=0, le=10**6, decimal_places=6)
    """The price of a million input tokens. It is required unless the server is on this computer."""
    output_price: Decimal = Field(Decimal(0), ge=0, le=10**6, decimal_places=6)
    """The price of a million output tokens, which is required likewise."""
    concurrency: int = Field(4, ge=1, le=64)
    """The number of calls at once."""
    timeout_seconds: float = Field(60, gt=0, le=600)
    """How long one call may take."""
    reasoning_tokens: int = Field(0, ge=0, le=100_000)
    """Output that is allowed besides the answer, for a model that thinks first."""

    def cost(self, input_tokens: int, output_tokens: int) -> Picos:
        return int((input_tokens * self.input_price + output_tokens * self.output_price) * 10**6)

    @model_validator(mode="after")
    def _file_or_model(self) -> Self:
        if self.answers and (others := sorted(self.model_fields_set - FILE_KEYS - {"model"})):
            raise ValueError(f"a machine with `answers` is never called, so remove {', '.join(others)}")
        if not (self.answers or (self.url and self.model)):
            raise ValueError("give `answers`, a file of its labels, or both `url` and `model`")
        address = urlsplit(self.url or "")
        if address.username or address.query or address.port == 0:
            raise ValueError("leave any password or query out of `url`. A key goes in the variable named by key_env")
        if address.hostname not in {None, *LOOPBACK} and not {"input_price", "output_price"} <= self.model_fields_set:
            raise ValueError('give input_price and output_price, so that the budget holds. If it is free, write "0"')
        return self
