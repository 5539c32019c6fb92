"""Opening and saving a picture. As a page, it has a point for each dot."""

import io
import warnings
from typing import Any

from PIL import Image, ImageOps

from inference.core.errors import InputError
from inference.formats.package import damaged

MAX_MEGAPIXELS = 40
_KINDS = ("JPEG", "PNG", "WEBP")


def checked(data: bytes) -> Image.Image:
    """The picture, of which only the header has been read."""
    too_large = InputError(
        f"The picture is over the limit of {MAX_MEGAPIXELS} megapixels.",
        f"图片超过了 {MAX_MEGAPIXELS * 100} 万像素的上限。",
    )
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(io.BytesIO(data), formats=_KINDS)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except OSError as error:
        raise damaged("it is no JPEG, PNG or WebP picture") from error
    if picture.width * picture.height > MAX_MEGAPIXELS * 10**6:
        raise too_large
    # A phone's JPEG may hold a second picture, which is no animation.
    if getattr(picture, "is_animated", False) and picture.format != "MPO":
        raise InputError("An animated picture cannot be translated.", "无法翻译动图。")
    return picture


def upright(data: bytes) -> Image.Image:
    picture = ImageOps.exif_transpose(checked(data))
    if picture.mode.startswith("I"):  # 16 bits, which converting would clip
        picture = picture.point(lambda value: value / 257).convert("L")
    return picture.convert("RGBA" if picture.has_transparency_data else "RGB")


def saved_like(picture: Image.Image, original: bytes) -> bytes:
    """`picture` has been turned upright, so its EXIF no longer says how to turn it."""
    source, output = checked(original), io.BytesIO()
    options: dict[str, Any] = {"exif": picture.getexif(), "dpi": source.info.get("dpi", (72, 72))}
    options["icc_profile"] = source.info.get("icc_profile") if source.mode in ("RGB", "RGBA", "P") else None
    if source.format == "WEBP":
        options |= {"lossless": b"VP8 " not in original[:4096], "quality": 95, "exact": True}
    elif source.format != "PNG":
        options |= {"quality": 95, "subsampling": 0}
    picture.save(output, "JPEG" if source.format == "MPO" else source.format, **options)
    return output.getvalue()
