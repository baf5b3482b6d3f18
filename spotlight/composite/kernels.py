"""The loops that run on every pixel of a result. Arrays are contiguous float32, and colours are (h, w, 3)."""

import numpy as np
from numpy import float32, uint32

from shadows.compiled import compiled


def contiguous(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32)


@compiled
def enlarge(planes: np.ndarray, top: float, down: float, left: float, across: float, out: np.ndarray) -> None:
    """Bilinear samples of (C, h, w) into (H, W, C), from a position and in steps. Equal neighbours stay exact."""
    (channels, height, width), count = planes.shape, out.shape[1]
    before, after, along = np.empty(count, uint32), np.empty(count, uint32), np.empty(count, float32)
    for column in range(count):
        x = min(max(left + across * column, 0.0), width - 1.0)
        before[column], after[column], along[column] = int(x), min(int(x) + 1, width - 1), x - int(x)
    # Several rows lie between the same two of the source, so those are stretched first.
    stretched, held = np.empty((2, count * channels), float32), np.full(2, -1)
    for row in range(len(out)):
        y = min(max(top + down * row, 0.0), height - 1.0)
        upper, lower = int(y), min(int(y) + 1, height - 1)
        for source in (upper, lower):
            if held[source % 2] != source:
                held[source % 2] = source
                for channel in range(channels):
                    values, line = planes[channel, source], stretched[source % 2, channel:]
                    for column in range(count):
                        first, second = values[before[column]], values[after[column]]
                        line[uint32(channels * column)] = first + along[column] * (second - first)
        above, below, share, line = stretched[upper % 2], stretched[lower % 2], float32(y - upper), out[row].reshape(-1)
        for index in range(len(line)):
            line[index] = above[index] + share * (below[index] - above[index])


@compiled
def shade(albedo: np.ndarray, shading: np.ndarray, highlights: np.ndarray, knee: float, white: float) -> None:
    """Turns `shading` into the colour. Above `knee` its three channels roll off alike, so that the hue stays."""
    own, colors, added = albedo.reshape(-1), shading.reshape(-1), highlights.reshape(-1)
    start, room, most = float32(knee), float32(white - knee), float32(white)
    for pixel in range(len(colors) // 3):
        at = 3 * pixel
        red, green, blue = own[at] * colors[at], own[at + 1] * colors[at + 1], own[at + 2] * colors[at + 2]
        peak = max(red, green, blue)
        scale = (start + room * _tanh((peak - start) / room)) / peak if (peak > start) & (room > 0) else float32(1)
        colors[at] = min(red * scale + added[at], most)
        colors[at + 1] = min(green * scale + added[at + 1], most)
        colors[at + 2] = min(blue * scale + added[at + 2], most)


@compiled
def _tanh(x: float32) -> float32:
    """A Padé approximant, good to 0.001 for x over 0. The library's would keep the loop from being vectorised."""
    square = min(x * x, float32(100))
    over = x * (float32(945) + square * (float32(105) + square))
    return min(over / (float32(945) + square * (float32(420) + float32(15) * square)), float32(1))


@compiled
def multiply(linear: np.ndarray, changed: np.ndarray, top: int, left: int, ratio: np.ndarray) -> None:
    """Multiplies the part of `linear` that starts at (`left`, `top`), and marks what that changes."""
    one = float32(1)
    for row in range(len(ratio)):
        colors, marked, factors = (
            linear[top + row, left:].reshape(-1),
            changed[top + row, left:],
            ratio[row].reshape(-1),
        )
        for index in range(len(factors)):
            colors[index] *= factors[index]
        for pixel in range(ratio.shape[1]):
            at = 3 * pixel
            marked[pixel] |= (factors[at] != one) | (factors[at + 1] != one) | (factors[at + 2] != one)


@compiled
def lay_over(
    linear: np.ndarray, changed: np.ndarray, top: int, left: int, color: np.ndarray, share: np.ndarray
) -> None:
    """Like `multiply`, but mixes in the (h, w) `share` of `color`."""
    for row in range(len(color)):
        colors, marked, own = linear[top + row, left:].reshape(-1), changed[top + row, left:], color[row].reshape(-1)
        for pixel in range(color.shape[1]):
            weight = share[row, pixel]
            marked[pixel] |= weight > 0
            for at in (3 * pixel, 3 * pixel + 1, 3 * pixel + 2):
                colors[at] = (float32(1) - weight) * colors[at] + weight * own[at]


@compiled
def short_of_white(ratio: np.ndarray, background: np.ndarray) -> None:
    """Lowers `ratio` where it would brighten what is bright already, so that such surfaces keep their detail."""
    factors, colors, zero, one = ratio.reshape(-1), background.reshape(-1), float32(0), float32(1)
    for pixel in range(len(factors) // 3):
        at = 3 * pixel
        peak = min(max(colors[at], colors[at + 1], colors[at + 2], zero), one)
        scale = one / (one + (max(factors[at], factors[at + 1], factors[at + 2], one) - one) * peak * peak)
        for index in (at, at + 1, at + 2):
            factors[index] *= scale
