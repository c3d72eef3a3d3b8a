"""The campaign file's [label] table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from orchestrator.engines.crowdgame.parameters import GameParameters
from orchestrator.inputs.image_files import ImageColumn
from orchestrator.inputs.sections import UserFile
from orchestrator.inputs.tables import Table, read_table
from orchestrator.jobs.game_settings import GameSettings

ROLES = ("subject", "object")
FIRST_CHECKS = 100
NO_EMBEDDINGS = "none"
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")

_YES_OR_NO = re.compile(r"(?i)\byes\s*(/|or)\s*no\b|\bor not\W*$|\b(any|either) of\b")
_OPEN = re.compile(r"(?i)^(which|what|how|classify|choose|select|pick|rate)\b(?!.*[.?:,] (is|are|do|does|did|would) )")
_LIST = re.compile(r"(?i),[^,.?]+,? or |[:?(] ?[\w -]+([,/|;][\w -]+){2}|\w ?/ ?\w+ ?/ ?\w|\b[a1][).] .+\b[b2][).] ")
_ANY_WILL_DO = re.compile(r"(?i)\b(any|there|mentions?|contains?|includes?|names?|says? that)\b")
_PAIR = re.compile(r"(?i)^(is|are|was|were)\b.* or ")


class LabelSettings(GameSettings):
    amendable = GameSettings.amendable | {"by"}
    growing, worded = ("items",), ("question", "codebook")

    items: UserFile
    """The table of items."""
    question: str = Field(min_length=1, max_length=1_000)
    """What a worker is asked about each item."""
    codebook: UserFile | None = None
    """A table of the classes to choose from. Left out, the answer is yes or no."""
    id: str = "id"
    """The column of ids."""
    text: str = "text"
    """The column that workers read."""
    image: str = ""
    """A column of image files to show, with or without text."""
    by: list[str] = Field(default_factory=list)
    """Columns within whose values the shares are estimated too. Each may have up to 100 values."""
    embeddings: Path | str | None = None
    """A model's name or folder, a `.npy` file or `"none"`. Left out, plain text gets a small English model."""

    # The paper's settings for relation extraction. Its share is raised by the first checks, which it had for free.
    gamma: float = Field(0.1, gt=0, lt=1 / 3)
    rule_share: float = Field(0.2, ge=0, le=1)

    @field_validator("embeddings", mode="plain")
    @classmethod
    def _find_embeddings(cls, value: object, info: ValidationInfo) -> Path | str | None:
        """A folder stands for the model in it, so that the campaign is bound to that file's content."""
        if value is None or str(value).lower() == NO_EMBEDDINGS:
            return None if value is None else NO_EMBEDDINGS
        path: Path = (info.context or {}).get("folder", Path()) / Path(str(value)).expanduser()
        if path.suffix.lower() in (".npy", ".onnx"):
            return path
        if found := next(filter(Path.exists, (path / file for file in MODEL_FILES)), None):
            return found
        if path.is_dir() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w.-]+)?", str(value)):
            raise ValueError(
                f'give a name such as "OWNER/MODEL", a folder with {MODEL_FILES[1]}, a .npy file or "none"'
            )
        return str(value)

    def required(self, key: str) -> Sequence[str]:
        if key == "codebook":
            return ["label"]
        text = [] if self.image and self.text in ("text", "") else [self.text]
        return [self.id, *text, *filter(None, [self.image]), *self.by] if key == "items" else ()

    def row_columns(self, key: str, table: Table) -> tuple[str | None, Sequence[str]]:
        """An image may move, so its content counts in place of its column."""
        return self.id, [name for name in (self.text, *ROLES) if name and table.has(name)]

    @property
    def shows_images(self) -> bool:
        return bool(self.image)

    def image_column(self) -> ImageColumn:
        return ImageColumn(read_table(self.items, encoding=self.encoding, required=self.required("items")), self.image)

    def misfit(self) -> tuple[str, bool] | None:
        words = re.sub(r"\{\{.*?\}\}", "X", self.question).strip()
        if self.codebook or _YES_OR_NO.search(words) or not any(p.search(words) for p in (_OPEN, _LIST, _PAIR)):
            return None
        return (
            "the question seems to offer several answers, but workers could only say yes or no. Add a `codebook` with "
            'a row for each class, as `init --classes a,b,c` writes. If yes or no is meant, end it with "Yes or no?"'
        ), bool(_OPEN.search(words) or (_LIST.search(words) and not _ANY_WILL_DO.search(words)))

    @property
    def title(self) -> str:
        task = "Look at an image" if self.image else "Read a short text"
        return f"{task} and {'choose an answer' if self.codebook else 'answer yes or no'}"

    @property
    def parameters(self) -> GameParameters:
        return replace(super().parameters, first_checks=FIRST_CHECKS)

    @model_validator(mode="after")
    def _the_paper_has_two_classes(self) -> Self:
        if self.codebook and self.strategy == "paper":
            raise ValueError('strategy = "paper" is for yes or no. Leave it out, or the codebook')
        return self
