"""What a camera did to a picture, so that the same can be done to what is put into it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from spotlight.estimators.layout import Layout
from spotlight.imaging.boxes import Box, fitted
from spotlight.imaging.color import luminance, to_linear, to_srgb
from spotlight.imaging.planes import blurred, reframed, smoothstep
from spotlight.io import Picture

TILE, TILES = 256, 4  # grain and sharpness are measured at full size, on up to so many tiles across and down
BLOCK = 16
DARKEST_WHITE, LIGHTEST_BLACK = 0.72, 0.25  # coded. Beyond them, the picture just has nothing white or black in it.
DEEP = (4.0, 5.5)  # stops from the middle tones down to the darkest fiftieth
STEEPEST = 0.25
STRONGEST_GRAIN = 0.08
FAINTEST_GRAIN = 0.005  # plaster and wallpaper have as much
RENDERED_BLUR = 0.75  # pixels: what `_blur` finds in a picture that is as sharp as ours
PROBE = 1.5  # pixels of further blur, whose effect tells how much there was


@dataclass(frozen=True)
class Film:
    black: tuple[float, ...] = (0.0, 0.0, 0.0)  # linear
    white: float = 1.0
    grain: float = 0.0  # the standard deviation of coded values
    color_grain: float = 0.0  # likewise, of the part that differs between channels
    contrast: float = 0.0  # what its curve adds to the slope of log brightness
    blur: float = 0.0  # a Gaussian's, in pixels


def film_of(picture: Picture, layout: Layout, variety: float) -> Film:
    whole, boxes = (0, 0, picture.width, picture.height), _tiles(picture)
    if not boxes:
        return Film()
    tiles = [to_srgb(picture.linear(box).clip(0, 1)) for box in boxes]
    grounds = [
        reframed(layout.on_ground, whole, box, tile.shape[1::-1]) for box, tile in zip(boxes, tiles, strict=True)
    ]
    (grain, color_grain), curve = _grain(tiles, grounds), Film() if picture.is_hdr else _curve(picture, variety)
    return replace(curve, grain=grain, color_grain=color_grain, blur=_blur(tiles))


def _tiles(picture: Picture) -> list[Box]:
    width, height = (min(side, TILE) // BLOCK * BLOCK for side in (picture.width, picture.height))
    lefts, tops = (
        np.linspace(0, side - own, min(-(-side // TILE), TILES)).astype(int).tolist()
        for side, own in ((picture.width, width), (picture.height, height))
    )
    return [(x, y, x + width, y + height) for y in tops for x in lefts] if min(width, height) >= 4 * BLOCK else []


def _curve(picture: Picture, variety: float) -> Film:
    """A tone curve's ends show as a heap of pixels at the darkest or the lightest level, with none beyond."""
    coded = to_srgb(picture.preview(*fitted(picture.width, picture.height, 512 * 384)).clip(0, 1)).reshape(-1, 3)
    level = luminance(coded)
    lowest, low, middle, high, highest = np.quantile(level, (0.0003, 0.004, 0.6, 0.996, 0.9997))
    heaped = low - lowest < 0.012 and middle - low > 0.2
    black = np.median(coded[level <= lowest], 0) * (lowest < LIGHTEST_BLACK) * max(variety, heaped)
    black = np.minimum(black, black.mean() + 0.02)  # more colour than that is the thing's own
    peak = float(np.quantile(coded.max(1), 0.9997))
    faded = peak > DARKEST_WHITE and highest - high < 0.015 and high - middle > 0.15 and variety > 0.5
    white = float(to_linear(np.array([peak]))[0]) if faded else 1.0
    # Bounced light keeps a room's corners within a few stops of its walls. If many are far darker, a curve did it.
    stops = np.log2((to_linear(np.array([middle])) + 1e-3) / (to_linear(np.quantile(level, [0.02])) + 1e-3))
    contrast = STEEPEST * variety * float(smoothstep(stops, *DEEP)[0])
    return Film(tuple(to_linear(black.astype(np.float32)).tolist()), white, contrast=contrast)


def _grain(tiles: list[np.ndarray], grounds: list[np.ndarray]) -> tuple[float, float]:
    """From the smoothest blocks. Gravel and carpet pass for grain, so the ground alone tells only of its colour."""

    def blocks(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, None, fx=2 / BLOCK, fy=2 / BLOCK, interpolation=cv2.INTER_AREA).ravel()

    rows = []
    for tile, ground in zip(tiles, grounds, strict=True):
        diagonal = (tile[::2, ::2] + tile[1::2, 1::2] - tile[::2, 1::2] - tile[1::2, ::2]) / 2
        common = diagonal.mean(2)
        apart = ((diagonal - common[..., None]) ** 2).mean(2)
        rows.append([blocks(each) for each in (common**2, apart, tile[::2, ::2].mean(2), ground[::2, ::2].copy())])
    common, apart, level, ground = np.concatenate(rows, 1)
    usable = (level > 0.08) & (level < 0.9)
    if not usable.any():
        return 0.0, 0.0
    upright = usable & (ground < 0.5)
    # The lowest fifth of blocks with 64 samples lies at 0.85 of their true variance.
    color = float(np.quantile(apart[usable], 0.2)) / 0.85 * 1.5
    grey = min(np.quantile(common[each], 0.2) for each in (usable, upright)) / 0.85 if upright.mean() > 0.05 else 0
    spreads = (min(max(variance, 0) ** 0.5, STRONGEST_GRAIN) for variance in (float(grey) - color / 3, color))
    grain, color_grain = (spread * (spread > FAINTEST_GRAIN) for spread in spreads)
    return grain, color_grain


def _blur(tiles: list[np.ndarray]) -> float:
    """From the sharpest of the strong edges: blurring an edge that is soft already hardly flattens it.

    Thin lines flatten faster than steps do, and would make it a sixth too low.
    """

    def slope(grey: np.ndarray) -> np.ndarray:
        return np.hypot(*np.gradient(grey))

    ratios, strengths = [], []
    for tile in tiles:
        grey = blurred(luminance(tile), 0.5)
        before, after = slope(grey), slope(blurred(grey, PROBE))
        crest = (after >= cv2.dilate(after, np.ones((3, 3), np.uint8)) * 0.97) & (after > 0.008)
        ratios.append(cv2.dilate(before, np.ones((3, 3), np.uint8))[crest] / after[crest])
        strengths.append(after[crest])
    ratio, strength = np.concatenate(ratios), np.concatenate(strengths)
    if len(ratio) < 50:
        return 0.0
    sharpest = float(np.quantile(ratio[strength >= np.median(strength)], 0.75))
    found = PROBE**2 / max(sharpest**2 - 1, 0.05) - 0.5**2
    return 1.2 * float(np.sqrt(max(found - RENDERED_BLUR**2, 0)))
