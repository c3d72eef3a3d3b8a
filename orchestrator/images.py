"""How a page names an image, and the copy of it that people see. Pillow is loaded only to decode one.

A page holds `src="image:<SHA-256 of the file>"`. Whoever shows the page puts a real address in its place.
"""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("JPEG", "PNG", "WebP", "GIF", "BMP", "TIFF", "AVIF")
MAX_FILE_BYTES, MAX_PIXELS = 50_000_000, 70_000_000
LONGEST_SIDE, MAX_COPY_BYTES = 1280, 700_000  # of a copy, which in base64 must fit in one request to the market
QUALITIES = (88, 70, 40, 10)  # of JPEG: the first that fits is taken
BACKDROP = "#ccc"  # behind what is transparent, so that both black and white show
THREADS = 4
SCHEME = "image:"

_SOURCE = re.compile(rf'(?<= src="){SCHEME}([0-9a-f]{{64}})(?=")')  # escaped text has no quotation marks


def named_in(page: str) -> list[str]:
    return list(dict.fromkeys(_SOURCE.findall(page)))


def linked(page: str, address: Callable[[str], str]) -> str:
    """The page, with the address that each image's name is given."""
    return _SOURCE.sub(lambda found: address(found[1]), page)


def embedded(page: str, images: Mapping[str, ImageFile]) -> str:
    """The page with its images inside it, for the owner's own machine."""
    return linked(page, lambda name: data_url(images[name]))


@lru_cache(maxsize=32)  # the review page is sent its next few items again and again
def data_url(image: ImageFile) -> str:
    return f"data:image/jpeg;base64,{b64encode(image.copy()).decode()}"


@dataclass(frozen=True)
class ImageFile:
    path: Path
    name: str  # the SHA-256 of its content
    width: int  # in pixels, once upright
    height: int

    @property
    def src(self) -> str:
        return SCHEME + self.name

    def copy(self) -> bytes:
        """A JPEG of the pixels alone, upright and scaled down."""
        from PIL import Image

        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.path} can't be read: {error.strerror}. Put it back.") from None
        if sha256(content).hexdigest() != self.name:
            raise InputError(f"{self.path} has changed since it was checked. Put it back.")
        image = decode(content)
        image = image.resize(_scaled_down(image), Image.Resampling.LANCZOS, reducing_gap=3)
        bare = Image.new("RGB", image.size, BACKDROP)  # a new image has no metadata to carry over
        bare.paste(image, mask=image if image.mode == "RGBA" else None)
        for quality in QUALITIES:
            bare.save(copy := BytesIO(), "JPEG", quality=quality)
            if copy.tell() <= MAX_COPY_BYTES:
                break
        return copy.getvalue()


def decode(content: bytes) -> Image:
    """The first frame, upright, in RGB or RGBA. The ValueError says what is wrong with the file."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        image: Image.Image = Image.open(BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:  # known from the header, before anything is unpacked
            raise Image.DecompressionBombError
        image.draft(None, _scaled_down(image))  # a JPEG is decoded at a fraction of its size
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # deep greys would be clipped to white
            image = image.convert("F")
            low, high = map(float, image.getextrema())  # type: ignore[arg-type]  # it has one band
            image = image.point(lambda grey: (grey - low) * (255 / (high - low or 1)))
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise ValueError(f"has over {MAX_PIXELS:,} pixels. Scale it down") from None
    except UnidentifiedImageError:
        raise ValueError(f"is damaged, or is none of {', '.join(FORMATS)}. Save it as one of those") from None
    except Exception as error:  # noqa: BLE001  # a decoder can raise anything
        raise ValueError(f"is damaged ({error}). Replace it") from None


def _scaled_down(image: Image) -> tuple[int, int]:
    scale = min(1, LONGEST_SIDE / max(image.size))
    return round(image.width * scale) or 1, round(image.height * scale) or 1
