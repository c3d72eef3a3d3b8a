"""The images of a label job's items."""

from pathlib import Path

import numpy as np

from orchestrator.images import ImageFile
from orchestrator.inputs.image_files import ImageColumn
from orchestrator.inputs.tables import Table
from orchestrator.jobs.cache import cached_rows
from orchestrator.jobs.label.settings import LabelSettings


def read_images(table: Table, column: str, cache: Path | None) -> list[ImageFile | None]:
    """Each row's, or None for a blank cell. Files with the same pixels are one image, the first of them."""
    files = ImageColumn(table, column)
    found = cached_rows(cache, "images", files.stamps(), lambda new: np.array(files.decoded(new), "S"))
    by_pixels: dict[bytes, ImageFile] = {}
    by_cell = {
        cell: by_pixels.setdefault(pixels, ImageFile(path, name.decode(), int(width), int(height)))
        for cell, path, (name, pixels, width, height) in zip(files.cells, files.paths, found.tolist(), strict=True)
    }
    return list(map(by_cell.get, files.by_row))


def captions(table: Table, settings: LabelSettings) -> list[str]:
    """The texts of items that have images. A row may lack its text or its image, but not both."""
    texts = table.optional(settings.text)
    for row, (text, image) in enumerate(zip(texts, table.column(settings.image), strict=True)):
        if not (text or image):
            raise table.problem(row, f"{settings.image} is blank. Fill it in, or remove the row.")
        if not text and settings.strategy == "paper":
            raise table.problem(row, 'there is no text, and strategy = "paper" needs some. Leave that setting out.')
    return texts
