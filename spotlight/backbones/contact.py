"""What our own backbones add to a shadow: the fill's colour, and the dark line where a photographed object stands."""

import numpy as np
import torch
from torch import Tensor

from shadows.light import Light
from spotlight.imaging.boxes import grown, size_of, slices
from spotlight.imaging.planes import blurred, bounding_box, reframed, smoothstep
from spotlight.scene import Scene

# An estimated body has no underside to darken the ground. Each line: how high above the ground a part still draws it
# and how far it spreads, both in the object's sizes, and its depth in log light.
LINES = ((0.03, 0.004, 1.3), (0.06, 0.016, 0.55))


def finished_ratio(ratio: Tensor, scene: Scene, light: Light) -> Tensor:
    """`ratio` is (3, h, w) over the stage, under a white fill. It is changed in place."""
    if scene.stage.fill != (1, 1, 1):
        depth = (1 - ratio).div_(max(light.strength, 0.05)).clamp_(0, 1)
        ratio *= depth.mul_(ratio.new_tensor(scene.stage.fill)[:, None, None] - 1).add_(1)
    if scene.subject.estimated:
        where, line = scene.derived(_contact_line)
        ratio[:, *where] *= line
    return ratio


def _contact_line(scene: Scene) -> tuple[tuple[slice, slice], Tensor]:
    """Where on the stage it lies, and its ratio there."""
    subject, stage = scene.subject, scene.stage
    size, surface = (stage.reach.shape[1], stage.reach.shape[0]), subject.surface
    seen = scene.camera.cropped(subject.box).resized(*surface.depth.shape[::-1]).unproject(surface.depth.cpu().numpy())
    heights = (seen[..., 1] - scene.layout.ground) / (surface.depth.mean().item() / scene.camera.focal[0])
    alpha = reframed(subject.alpha, subject.box, stage.box, size, extend=False)
    heights = reframed(heights.astype(np.float32) / max(size_of(subject.box)), subject.box, stage.box, size)
    extent = max(size_of(subject.box)) * size[0] / size_of(stage.box)[0]
    where = slices(grown(bounding_box(alpha > 0), int(0.07 * extent) + 2, *size))
    depth = np.zeros_like(alpha[where])
    for highest, spread, darkness in LINES:
        feet, drop = alpha[where] * smoothstep(heights[where], highest, highest / 3), round(0.6 * spread * extent)
        depth += darkness * blurred(np.pad(feet, ((drop, 0), (0, 0)))[: len(feet)], max(spread * extent, 0.6))
    return where, torch.exp(-torch.as_tensor((depth - 0.004).clip(0), device=scene.device))
