"""Pictures for looking at: small 8-bit sRGB copies, and labelled grids of them."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence

from PIL import Image, ImageDraw, ImageFont

from spotlight.io import Picture
from spotlight.io.spaces import SRGB
from spotlight.io.writing import over_white

PAPER, INK, GAP = (255, 255, 255), (50, 50, 54), 8


def small_copy(picture: Picture, longest_side: int) -> Image.Image:
    """RGB, over white where the picture is transparent. It is never enlarged."""
    scale = min(longest_side / max(picture.width, picture.height), 1)
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    return over_white(picture.at_size(*size), SRGB).convert("RGB")


def as_jpeg(picture: Image.Image, quality: int = 90) -> bytes:
    picture.save(stream := io.BytesIO(), "JPEG", quality=quality, subsampling=0)
    return stream.getvalue()


def labelled(pictures: Sequence[Image.Image], labels: Sequence[str]) -> Iterator[Image.Image]:
    """Pictures of one size as cards of one size, each with its label beneath."""
    width, height = pictures[0].size
    font = ImageFont.load_default(max(width // 26, 11))
    strip = 2 * int(font.getbbox("Ag")[3])
    width = max(width, *(int(font.getlength(label)) for label in labels)) + GAP
    for picture, label in zip(pictures, labels, strict=True):
        card = Image.new("RGB", (width, GAP // 2 + height + strip), PAPER)
        card.paste(picture, ((width - picture.width) // 2, GAP // 2))
        ImageDraw.Draw(card).text((width / 2, card.height - strip / 2), label, INK, font, anchor="mm")
        yield card


def labelled_grid(pictures: Sequence[Image.Image], labels: Sequence[str], columns: int) -> Image.Image:
    cards = list(labelled(pictures, labels))
    width, height = cards[0].size
    sheet = Image.new("RGB", (columns * width, -(-len(cards) // columns) * height), PAPER)
    for index, card in enumerate(cards):
        sheet.paste(card, (index % columns * width, index // columns * height))
    return sheet
