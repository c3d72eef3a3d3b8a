"""Operations that Amazon did not have, by which a requester leaves the images that its pages name."""

from base64 import b64decode
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from orchestrator.market.refusals import invalid
from orchestrator.market.requester.operations import Operations
from orchestrator.market.requester.shapes import Reply

ImageName = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
JPEG_START = b"\xff\xd8\xff"


class ImageOperations(Operations):
    def list_missing_images(self, names: list[ImageName]) -> Reply:
        return {"Names": [name for name in names if not self._store.value("SELECT 1 FROM images WHERE name = ?", name)]}

    def put_image(self, name: ImageName, content: str) -> None:
        jpeg = b""
        with suppress(ValueError):
            jpeg = b64decode(content, validate=True)
        if not jpeg.startswith(JPEG_START):
            raise invalid("Content must be a JPEG, in base64.")
        self._store.run("REPLACE INTO images VALUES (?, ?)", name, jpeg)
