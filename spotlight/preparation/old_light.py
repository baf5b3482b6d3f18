"""Taking the old light off a photographed object. Only the light's maps are coarse, so lettering stays sharp."""

import numpy as np
import torch

from spotlight.imaging.boxes import size_of
from spotlight.imaging.planes import as_array, as_planes, blurred, reframed
from spotlight.imaging.resizing import resized
from spotlight.io.bands import in_bands
from spotlight.networks.shape import unlit

DARKEST_SHADING = 0.14  # dividing by less would turn a dark region into noise


def delit(color: np.ndarray, unlighting: np.ndarray, exposure: float) -> np.ndarray:
    """Full-resolution albedo, from the shape network's maps at any resolution."""
    (height, width), parts = color.shape[:2], [np.ascontiguousarray(each) for each in np.split(unlighting, 3, -1)]

    def band(rows: slice) -> np.ndarray:
        box = (0, rows.start, width, rows.stop)
        maps = torch.cat([as_planes(reframed(each, (0, 0, width, height), box, size_of(box))) for each in parts])
        return as_array(unlit(as_planes(color[rows]) / exposure, maps) * exposure)

    return in_bands(band, color.shape, np.float32)


def with_detail(albedo: np.ndarray, color: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """A generated albedo smears lettering, so only its broad ratio to the picture is used."""
    weight, sigma = coverage[..., None] + 1e-4, max(coverage.shape) / 200
    seen = resized(color, *coverage.shape[::-1]).clip(0) + 1e-3
    ratio = blurred(albedo * weight, sigma) / blurred(seen * weight, sigma)
    return color * resized(ratio.clip(0, 1 / DARKEST_SHADING), *color.shape[1::-1])
