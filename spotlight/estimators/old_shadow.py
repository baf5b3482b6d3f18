"""Taking the object's old cast shadow off the ground. The light is divided out, so the ground's texture stays."""

import cv2
import numpy as np
import torch

from spotlight.estimators.retexture import regrown
from spotlight.estimators.shadow_ghost import ghost_of_shadow
from spotlight.imaging.boxes import Box, fitted, grown, size_of, slices
from spotlight.imaging.color import to_linear, to_srgb
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import along_edges, blurred, bounding_box, distance_from, reframed, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.networks.old_shadow import CELLS, OldShadowNet, shadow_window, windowed
from spotlight.networks.weights import trained

OUTLINE_PIXELS = 2e6
MARGIN = 24  # of lit ground round the shadow, in pixels of the resolution below
OBJECT_PIXELS = 200  # across the object's longer side, at the resolution where the shadow's outline is refined


def without_old_shadow(
    photo: Picture, background: Picture, extent: Box, mask: np.ndarray, device: torch.device
) -> Picture:
    """`background` is the photograph with the object lifted off it. `mask` covers `extent`."""
    box = shadow_window(extent).bounds(photo.width, photo.height)
    scale = min(OBJECT_PIXELS / max(size_of(extent)), 1)
    size = fitted(*size_of(box), np.prod(size_of(box)) * scale**2)
    small = photo.preview(*size, box)
    alpha = reframed(mask, extent, box, size, extend=False)
    corners = (np.reshape(extent, (2, 2)) - box[:2]) * np.divide(size, size_of(box))
    darkening = _network_darkening(small, alpha, tuple(corners.ravel()), device)
    if not darkening.any():
        return background
    darkening = _completed(darkening, small, alpha, max(size_of(extent)) * scale)

    found = grown(bounding_box(darkening.max(2) > 0), MARGIN, *size)
    corners = (np.reshape(found, (2, 2)) * np.divide(size_of(box), size) + box[:2]).round().astype(int)
    full_box = tuple(corners.ravel().tolist())
    linear, size = background.linear(full_box), fitted(*size_of(full_box), OUTLINE_PIXELS)
    ground, small = (alpha[slices(found)] < 0.05).astype(np.float32), resized(linear, *size)
    darkening = _sharpened(darkening[slices(found)], small, ground)
    gain = np.exp(darkening - ghost_of_shadow(small, darkening, ground))
    covered = reframed(mask, extent, full_box, size_of(full_box), extend=False)
    in_view, divided = resized(covered, *size) < 0.1, small * gain
    mended = regrown(divided, darkening, in_view, max(size_of(extent)) * size[0] / size_of(full_box)[0])
    linear *= resized(gain, *size_of(full_box))
    if mended is not divided:
        linear += resized(mended - divided, *size_of(full_box))
    # Under the object's soft edge the ground was only guessed, and brightening a guess would leave a glow.
    cv2.copyTo(resized(filled(mended, in_view), *size_of(full_box)), (covered >= 0.1).astype(np.uint8), linear)
    changed = resized(((gain != 1) | (mended != divided)).any(2).astype(np.float32), *size_of(full_box)) > 0
    return background.patched(full_box, linear, changed)


def _network_darkening(linear: np.ndarray, alpha: np.ndarray, extent: tuple, device: torch.device) -> np.ndarray:
    """(h, w, 3): minus the logarithm of the light that is left; 0 away from the shadow."""
    window = shadow_window(extent)
    exposure = max(float(np.percentile(linear, 95)), 1)
    picture = torch.as_tensor(windowed(window, linear / exposure, alpha), dtype=torch.float32, device=device)
    with torch.no_grad():
        pair = trained(OldShadowNet, "old_shadow", device)(torch.stack([picture, picture.flip(-1)]))
    cells = -((pair[0] + pair[1].flip(-1)) / 2).permute(1, 2, 0).cpu().numpy()
    cells = filled(cells, picture[3].cpu().numpy() < 0.3)
    grid = window.grid(np.arange(alpha.shape[1])[None] + 0.5, np.arange(alpha.shape[0])[:, None] + 0.5)
    darkening = cv2.remap(cells, (grid + 1) * CELLS / 2 - 0.5, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    # Keep only what is joined to the object, or nearly so.
    depth, size = darkening.mean(2), max(extent[2] - extent[0], extent[3] - extent[1])
    near = distance_from((depth > 0.12) | (alpha > 0.3)) < 0.08 * size
    labels = cv2.connectedComponents(near.astype(np.uint8))[1]
    joined = np.isin(labels, np.unique(labels[alpha > 0.3])) & (depth > 0.12)
    keep = smoothstep(distance_from(joined), 0.25 * size, 0.08 * size) * smoothstep(depth, 0.01, 0.06)
    return darkening.clip(0) * keep[..., None]


def _completed(darkening: np.ndarray, linear: np.ndarray, alpha: np.ndarray, size: float) -> np.ndarray:
    """On plain ground, follow the shadow that the network found into the parts of it that it missed."""
    clear = distance_from(alpha > 0.05) > 1
    ground = filled(linear / max(float(linear.max()), 1), clear)
    usual = cv2.medianBlur(
        (to_srgb(ground.clip(0, 1)) * 255 + 0.5).astype(np.uint8), min(2 * int(0.45 * size) + 3, 255)
    )
    darker = np.log(to_linear(usual) + 2e-3) - np.log(blurred(ground, 0.8).clip(0) + 2e-3)
    depth, seeds = darker.mean(2), clear & (darkening.mean(2) > 0.2)
    if seeds.sum() < 10 or (typical := np.quantile(depth[seeds], 0.75)) < max(
        6 * np.median(np.abs(depth[clear])), 0.25
    ):
        return darkening
    dark = clear & (depth > 0.45 * typical)
    count, labels = cv2.connectedComponents(cv2.dilate(dark.astype(np.uint8), np.ones((3, 3), np.uint8)))
    area, seeded = (np.bincount(labels[chosen], minlength=count) for chosen in (dark, dark & seeds))
    ours = (seeded >= 10) & (area < 1.5 * alpha.sum())
    ours[np.r_[0, labels[0], labels[-1], labels[:, 0], labels[:, -1]]] = False  # what runs on is something else
    if not ours.any():
        return darkening
    return np.maximum(darkening, darker * smoothstep(distance_from(ours[labels]), 3, 0)[..., None])


def _sharpened(darkening: np.ndarray, linear: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """The darkening at the size of `linear`, as deep as the picture shows it and with the picture's own edges."""
    logarithm = np.log(linear.clip(0) + 2e-3)
    small = resized(logarithm, *ground.shape[::-1])

    def band(values: np.ndarray) -> np.ndarray:
        weight = ground[..., None]
        fine, coarse = (blurred(values * weight, sigma) / (blurred(weight, sigma) + 1e-4) for sigma in (4, 16))
        return (fine - coarse) * weight

    # A network hedges; the step across the shadow's outline says how deep it really is.
    expected, seen = band(darkening), -band(small)
    doubt = 0.1 * (expected**2).sum((0, 1)) + 1e-3
    gain = (((expected * seen).sum((0, 1)) + doubt) / ((expected**2).sum((0, 1)) + doubt)).clip(0.7, 1.5)
    darkening = (darkening * gain).astype(np.float32)
    guide = blurred(logarithm.mean(2), 0.4 * linear.shape[1] / ground.shape[1])
    guide = cv2.medianBlur(guide, 5)  # joints and grain would be flattened along with the shadow's edge
    fine = along_edges(darkening, guide, 5, 2e-3, ground)
    support = resized(smoothstep(blurred(darkening.mean(2), 2), 0.005, 0.05), *linear.shape[1::-1])
    return fine.clip(0, 3) * support[..., None]
