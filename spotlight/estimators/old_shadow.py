"""Taking the object's old cast shadow off the ground. It is lifted by a gain, so the ground's texture stays."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from spotlight.estimators.retexture import regrown
from spotlight.imaging.boxes import Box, fitted, grown, size_of
from spotlight.imaging.color import DISPLAY_GAMMA, luminance, to_linear, to_srgb
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_array, as_planes, blurred, bounding_box, distance_from, reframed, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.networks import dino, old_shadow
from spotlight.networks.old_shadow import BLACK, CELLS, MenderNet, OldShadowNet, log_levels, shadow_window, windowed
from spotlight.networks.runtime import fast_precision
from spotlight.networks.weights import trained

FINDING_SIZE = 200  # pixels across the object's longer side
MENDING_SIZE = 90  # the first pass sees across the whole shadow; the last has the picture's own edges
MENDING_STEP = 4
MENDING_PIXELS = 1e6
CONTACT_REACH = (0.07, 0.005)  # in the object's sizes
KEY_LOST = ((2, 20), (1, 0.3))  # by softness: a broad light reaches round the object
FOUND = 0.05  # a lift that is surely a shadow


@dataclass(frozen=True, eq=False)
class OldShadow:
    """A shadow as the finder sees it, and the light that cast it."""

    box: Box
    lift: np.ndarray  # (h, w, 3), over the box
    support: np.ndarray  # (h, w): 1 where the ground may change, fading to 0
    exposure: float  # brings an HDR picture's ground under 1
    area: float  # weighted by its depth, in squares of the object's size
    shade: np.ndarray  # (3,): what a full shadow leaves of the light
    softness: float
    direction: np.ndarray  # (3,), level axes
    pitch: float  # degrees by which the object is seen from above


@torch.no_grad()
def find_old_shadow(photo: Picture, extent: Box, mask: np.ndarray, device: torch.device, pretrained: bool) -> OldShadow:
    """`mask` is the object's alpha over `extent`. Without `pretrained` nothing is downloaded."""
    box = shadow_window(extent).bounds(photo.width, photo.height)
    size = _at_object_size(box, extent, FINDING_SIZE)
    linear, alpha = photo.preview(*size, box), reframed(mask, extent, box, size, extend=False)
    exposure = max(float(np.percentile(linear, 95)), 1)
    corners = (np.reshape(extent, (2, 2)) - box[:2]) * np.divide(size, size_of(box))
    window, side = shadow_window(tuple(corners.ravel())), float(np.ptp(corners, axis=0).max())
    cells = windowed(window, to_srgb((linear / exposure).clip(0, 1)), alpha)
    picture = torch.as_tensor(cells, dtype=torch.float32, device=device)
    pictures = torch.stack([picture, picture.flip(-1)])
    features = dino.middle_features(pictures[:, :3], old_shadow.PATCHES, pretrained)
    lifts, summaries = trained(OldShadowNet, "old_shadow", device)(pictures, features)
    summaries[1, old_shadow.DIRECTION.start] *= -1
    lift, summary = (
        filled(as_array((lifts[0] + lifts[1].flip(-1)) / 2), cells[3] < 0.3),
        summaries.mean(0).cpu().numpy(),
    )
    grid = window.grid(np.arange(size[0])[None] + 0.5, np.arange(size[1])[:, None] + 0.5)
    lift = cv2.remap(lift, (grid + 1) * CELLS / 2 - 0.5, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    # Only what is joined to the object, or nearly so, is its shadow.
    depth, solid = lift.mean(2), alpha >= 0.3 * alpha.max()
    labels = cv2.connectedComponents((distance_from((depth > FOUND) | solid) < 0.08 * side).astype(np.uint8))[1]
    joined = np.isin(labels, np.unique(labels[solid])) & (depth > FOUND)
    support = smoothstep(distance_from(joined), 0.3 * side, 0.1 * side)
    return OldShadow(
        box,
        lift,
        support,
        exposure,
        float((depth * joined * (1 - alpha)).sum() / side**2),
        np.exp(-summary[old_shadow.DEPTH].clip(0)),
        max(float(np.expm1(summary[old_shadow.SOFTNESS])), 0),
        summary[old_shadow.DIRECTION],
        float(np.degrees(summary[old_shadow.PITCH])),
    )


def without_old_shadow(
    background: Picture, found: OldShadow, extent: Box, mask: np.ndarray, device: torch.device
) -> Picture:
    """`background` is the photograph with the object lifted off it."""
    if not found.support.any():
        return background
    scale = np.tile(np.divide(size_of(found.box), found.support.shape[::-1]), 2)
    corners = (scale * bounding_box(found.support > 0)).round().astype(int) + found.box[:2] * 2
    box = grown(tuple(corners.tolist()), 0, background.width, background.height)
    linear, covered = background.linear(box), reframed(mask, extent, box, size_of(box), extend=False)
    finest = _at_object_size(box, extent, np.inf)[0] / size_of(box)[0] * max(size_of(extent))
    passes = 1 + max(math.ceil(math.log(finest / MENDING_SIZE, MENDING_STEP)), 0)
    sizes = [_at_object_size(box, extent, each) for each in np.geomspace(finest, MENDING_SIZE, passes)[::-1]]
    lift, seen = reframed(found.lift, found.box, box, sizes[0]), resized(linear, *sizes[-1]) / found.exposure
    for size in sizes:
        levels, ground = log_levels(to_srgb(resized(seen, *size))), resized(covered, *size) < 0.02
        lift = filled(_mended(levels, resized(lift, *size), ground, device), ground)
    lift *= reframed(found.support, found.box, box, size)[..., None]

    mended = to_linear(np.exp(levels + lift) - np.float32(BLACK)) + seen.clip(max=0)
    mended = regrown(mended, DISPLAY_GAMMA * lift, ground, finest)
    mended *= _occlusion(found, DISPLAY_GAMMA * lift.mean(2), ground, finest)[..., None]
    # Under the object's soft edge the ground was only guessed, and brightening a guess would leave a glow.
    trusted = np.maximum(ground, smoothstep(np.abs(lift).max(2), 4 * FOUND, FOUND))[..., None]
    guess, gain = filled(mended, ground), np.exp(DISPLAY_GAMMA * lift) * trusted
    mended = np.where(ground[..., None], mended, guess * (1 - trusted) + seen * gain)
    linear *= resized(gain, *size_of(box))
    linear += resized((mended - seen * gain) * found.exposure, *size_of(box))
    return background.patched(box, linear, reframed(found.support, found.box, box, size_of(box)) > 0)


def _occlusion(found: OldShadow, depth: np.ndarray, ground: np.ndarray, side: float) -> np.ndarray:
    """The ratio that stays wherever the key goes: close to the object, what is darker than the key's loss explains."""
    key = -np.log(max(float(luminance(found.shade)), 0.02)) * np.interp(found.softness, *KEY_LOST)
    near = smoothstep(distance_from(~ground) / side, *CONTACT_REACH)
    return np.exp(-near * (blurred(depth, 0.002 * side + 0.3) - key).clip(0), dtype=np.float32)


@torch.no_grad()
def _mended(levels: np.ndarray, rough: np.ndarray, ground: np.ndarray, device: torch.device) -> np.ndarray:
    height, width = ground.shape
    planes = torch.cat([as_planes(each) for each in (levels, rough, ground)]).to(device)[None]
    planes = F.pad(planes, (0, -width % 16, 0, -height % 16), mode="replicate")
    with fast_precision(device):
        lift = trained(MenderNet, "mender", device)(*planes.split(3, 1))
    return as_array(lift[0, :, :height, :width])


def _at_object_size(box: Box, extent: Box, side: float) -> tuple[int, int]:
    """The box's size when the object is at most `side` pixels across."""
    return fitted(*size_of(box), min(np.prod(size_of(box)) * (side / max(size_of(extent))) ** 2, MENDING_PIXELS))
