"""What the two old-shadow networks are shown of a shoot, and how they are scored."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from shadows.light import Light
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, bounding_box
from spotlight.imaging.resizing import resized
from spotlight.networks import old_shadow
from spotlight.networks.old_shadow import BLACK, log_levels, shadow_window, windowed
from spotlight.training.datasets import Sample
from spotlight.training.objectives import Batch, features_for, weighted_mean
from spotlight.training.photographs.dressing import dressed
from spotlight.training.photographs.spindly import with_spindly_subject

PATCH = 64
SPINDLY = 0.15
CUT = 0.25  # by the frame's side, as the things are that show a room's light


def finder_example(shoot: Sample, rng: Generator) -> Sample:
    if rng.random() < SPINDLY:
        shoot = with_spindly_subject(shoot, rng)
    index, (height, width) = rng.integers(len(shoot["lights"])), shoot["alpha"].shape
    # Photographs are framed more tightly than a shoot, and some cut the object.
    reach = rng.uniform(-15, (260, 200, 260, 200))
    if rng.random() < CUT:
        reach[rng.choice([0, 2])], reach[1] = rng.uniform(-100, 0), rng.choice([reach[1], rng.uniform(-80, 0)])
    reach *= (-1, -1, 1, 1)
    left, top, right, bottom = (shoot["crop"] + reach).clip(0, (width, height) * 2).astype(int)
    view, mirror = (slice(top, bottom), slice(left, right)), rng.choice([-1, 1])
    photo, plate, alpha = (
        each[view].copy() for each in (shoot["pictures"][index], shoot["pictures"][-1], shoot["alpha"])
    )
    cv2.copyTo(photo, alpha, plate)  # what the mask misses of the object must stay
    alpha = alpha / np.float32(255)
    mask = _imperfect(rng, alpha)
    window = shadow_window(bounding_box(mask > 0.02) if mask.max() > 0.02 else (0, 0, 8, 8))
    picture, light = windowed(window, photo, mask), Light(*shoot["lights"][index])
    picture[:3] /= 255
    pair = np.stack([picture[:3].transpose(1, 2, 0), window.average(plate) / np.float32(255)])
    pair, steepness = dressed(rng, pair, window.average(alpha))
    picture[:3], empty = pair.transpose(0, 3, 1, 2)
    lift = log_levels(empty) - log_levels(picture[:3])
    depth = -np.log(shoot["shade"][index].clip(0.02, 1)) * steepness
    summary = [*depth, np.log(light.softness + 1), *np.multiply(light.direction, (mirror, 1, 1))]
    return {
        "picture": picture[..., ::mirror],
        "lift": lift[..., ::mirror],
        "summary": np.array([*summary, np.arcsin(shoot["axes"][1, 2])]),
    }


def finder_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    lift, summary = network(batch["picture"], features_for(network, batch["picture"][:, :3], old_shadow.PATCHES))
    truth, ground = batch["lift"], (1 - batch["picture"][:, 3:]) ** 3
    # An error shows by how bright the mended ground is.
    visibility = ((batch["picture"][:, :3] + BLACK) * truth.exp()).sqrt()
    error, missed = (lift - truth) * visibility, (summary - batch["summary"]).abs()
    shown = ((truth * visibility * ground).mean((1, 2, 3)) / 0.002).clamp(0.05, 1)  # little shadow says little
    terms = {
        "lift": 30 * weighted_mean((error**2 + 1e-5).sqrt() + 3 * error**2, ground),
        "depth": 0.2 * weighted_mean(missed[:, old_shadow.DEPTH].mean(1), shown),
        "softness": 0.12 * weighted_mean(missed[:, old_shadow.SOFTNESS], shown),
        "direction": 0.4 * weighted_mean(missed[:, old_shadow.DIRECTION].mean(1), shown),
        "pitch": 0.4 * missed[:, old_shadow.PITCH].mean(),
    }
    scores = {
        "error": weighted_mean(error**2, ground).sqrt(),
        "untouched": weighted_mean((truth * visibility) ** 2, ground).sqrt(),
    }
    return {"loss": torch.stack(list(terms.values())).sum(), **terms, **scores}


def mender_example(shoot: Sample, rng: Generator) -> Sample:
    """A patch on the shadow's outline, with a lift that is as rough as the finder's or as an enlarged one."""
    index = rng.integers(len(shoot["lights"])) if rng.random() < 0.5 else shoot["lights"][:, 2].argmin()
    photo, plate, alpha = shoot["pictures"][index], shoot["pictures"][-1], shoot["alpha"]
    change = (plate[::4, ::4, 1].astype(np.float32) - photo[::4, ::4, 1]) * (alpha[::4, ::4] == 0)
    odds = (np.abs(cv2.Laplacian(change, -1)) + 0.3 * np.abs(change) + 0.01).ravel().astype(float).cumsum()
    centre = 4 * np.array(np.unravel_index(odds.searchsorted(rng.random() * odds[-1]), change.shape))
    side = int(rng.choice([PATCH // 2, PATCH, 2 * PATCH], p=[0.12, 0.68, 0.2]))
    top, left = (centre - side * rng.uniform(0.25, 0.75, 2)).clip(0, np.subtract(alpha.shape, side)).astype(int)
    photo, plate, alpha = (
        resized(each[top : top + side, left : left + side] / np.float32(255), PATCH, PATCH)
        for each in (photo, plate, alpha)
    )
    ground = (_imperfect(rng, alpha, whole=True) < 0.02).astype(np.float32)
    levels, truth = log_levels(photo), log_levels(np.where(alpha[..., None] > 0.5, photo, plate))
    lift = filled(truth - levels, ground * (alpha == 0))
    if rng.random() < 0.4:  # gravel and weave are sharper than any texture that the shoots have
        grain = blurred(rng.standard_normal((PATCH, PATCH, 1), np.float32), rng.uniform(0.4, 1.6))
        grain = grain * np.float32(rng.uniform(0, 0.16) / grain.std()) * (truth < -0.03)
        levels, truth = levels + grain * np.exp(-rng.uniform(0, 0.6) * lift.clip(0)), truth + grain
    planes = np.dstack([levels, _rough(rng, lift), ground, truth - levels]).transpose(2, 0, 1)
    return {"planes": np.rot90(planes, int(rng.integers(4)), (1, 2))[..., :: rng.choice([-1, 1])]}


def mender_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    levels, rough, ground, truth = batch["planes"].split([3, 3, 1, 3], 1)
    visibility = (0.5 * (levels + truth)).exp()
    error = (network(levels, rough, ground) - truth) * visibility
    # A line or a stain shows more than noise does, and a tinted stain most of all.
    line, stain = (nn.functional.avg_pool2d(error * ground, *window) for window in ((3, 1), (12, 4)))
    tint = stain - stain.mean(1, keepdim=True)
    exact = weighted_mean((error**2 + 1e-5).sqrt() + 3 * error**2, ground)
    return {
        "loss": 30 * (exact + (line.abs() + 6 * line**2).mean() + (stain.abs() + 3 * tint.abs()).mean()),
        "tint": tint.square().mean().sqrt(),
        "error": weighted_mean(error**2, ground).sqrt(),
        "rough": weighted_mean(((rough - truth) * visibility) ** 2, ground).sqrt(),
    }


def _rough(rng: Generator, lift: np.ndarray) -> np.ndarray:
    def field(cells: int, spread: float, channels: int = 1) -> np.ndarray:
        values = rng.normal(0, spread, (cells, cells, channels)).astype(np.float32)
        return cv2.resize(values, (PATCH, PATCH), interpolation=cv2.INTER_CUBIC).reshape(PATCH, PATCH, -1)

    blur, doubt = np.exp(rng.uniform(-0.4, 1.2)), rng.uniform(0.1, 1)
    places = np.indices((PATCH, PATCH), np.float32)[::-1].transpose(1, 2, 0) + field(5, 0.6 * blur * doubt, 2)
    rough = blurred(cv2.remap(lift, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), blur)
    rough *= np.exp(field(2, 0.16 * doubt) + field(7, 0.1 * doubt) + field(2, 0.08 * doubt, 3))
    if rng.random() < 0.12:  # part of it was missed
        rough *= (1.6 + field(4, 1.2)).clip(0, 1.15)
    return rough + field(6, 0.012 * doubt) + field(3, 0.004 * doubt, 3)


def _imperfect(rng: Generator, alpha: np.ndarray, whole: bool = False) -> np.ndarray:
    """Masks are often a little loose or tight, and unless `whole`, may miss a part."""
    if rng.random() < 0.3:
        other = (cv2.dilate, cv2.erode)[rng.integers(2)](alpha, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        alpha = (alpha + other) / 2
    if not whole and rng.random() < 0.12:
        left, top, right, bottom = bounding_box(alpha > 0)
        centre = int(rng.uniform(left, right)), int(rng.choice([top, bottom, bottom]))
        alpha = cv2.ellipse(alpha.copy(), centre, rng.integers(8, (70, 35)).tolist(), 0, 0, 360, 0, -1)
    return alpha
