"""The campaign file's [label] table."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from orchestrator.engines.crowdgame.parameters import GameParameters
from orchestrator.inputs.image_files import ImageColumn
from orchestrator.inputs.sections import UserFile
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.game_settings import GameSettings

FIRST_CHECKS = 100


class LabelSettings(GameSettings):
    amendable = GameSettings.amendable | {"by"}

    items: UserFile
    question: str = Field(min_length=1, max_length=1_000)
    id: str = "id"
    text: str = "text"
    image: str = ""  # a column of files to show, with or without text
    by: list[str] = Field(default_factory=list)  # columns within which shares are estimated too

    # The paper's settings for relation extraction. Its share is raised by the first checks, which it had for free.
    gamma: float = Field(0.1, gt=0, lt=1 / 3)
    rule_share: float = Field(0.2, ge=0, le=1)

    def required(self, key: str) -> Sequence[str]:
        text = [] if self.image and self.text in ("text", "") else [self.text]
        return [self.id, *text, *filter(None, [self.image]), *self.by] if key == "items" else ()

    @property
    def shows_images(self) -> bool:
        return bool(self.image)

    def image_column(self) -> ImageColumn:
        return ImageColumn(read_table(self.items, encoding=self.encoding, required=self.required("items")), self.image)

    @property
    def title(self) -> str:
        task = "Look at an image" if self.image else "Read a short text"
        return f"{task} and answer yes or no"

    @property
    def parameters(self) -> GameParameters:
        return replace(super().parameters, first_checks=FIRST_CHECKS)
