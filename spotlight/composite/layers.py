"""A result taken apart for compositors. Each layer is computed only where it is not blank."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from spotlight.composite.relit_patch import RelitPatch, mixed, shadow_opacity
from spotlight.composite.stretched import Stretched
from spotlight.imaging.boxes import Box, size_of, slices
from spotlight.imaging.planes import as_planes
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.lighting.guide import Relit
from spotlight.scene import Scene


def in_frame(scene: Scene, values: np.ndarray, box: Box) -> np.ndarray:
    """A map that covers `box`, at the picture's size and zero elsewhere."""
    whole = np.zeros((scene.camera.height, scene.camera.width, *values.shape[2:]), np.float32)
    whole[slices(box)] = resized(values, *size_of(box))
    return whole


def layers_of(
    picture: Picture, scene: Scene, relits: Sequence[Relit], weights: Sequence[float]
) -> dict[str, np.ndarray]:
    subject, patch = scene.subject, RelitPatch(replace(scene, transparent=False), relits, weights)
    frame, covered = (0, 0, picture.width, picture.height), subject.alpha[..., None] > 0
    background, to_camera = _with_alpha(scene.background), scene.camera.to_level

    def own(values: np.ndarray) -> np.ndarray:
        return in_frame(scene, values * covered, subject.box)

    def over(front: np.ndarray, behind: np.ndarray) -> np.ndarray:
        whole = Stretched(as_planes(behind), frame).over(frame)
        planes = Stretched(as_planes(front), subject.box).over(subject.box)
        np.copyto(whole[slices(subject.box)], planes, where=subject.alpha[..., None] > 0.5)
        return whole

    ratio = patch.ratio(patch.box, background[slices(patch.box)][..., :3])
    multiply, shadow = np.ones((*background.shape[:2], 3), np.float32), np.zeros((*background.shape[:2], 4), np.float32)
    multiply[slices(patch.box)] = ratio
    shadow[slices(patch.box)][..., 3] = shadow_opacity(torch.from_numpy(ratio).permute(2, 0, 1), linear=True)[0]
    return {
        "result": _with_alpha(picture),
        "background": background,
        "object": own(cv2.merge([patch.color(subject.box), subject.alpha])),
        "shadow_multiply": multiply,
        "shadow": shadow,
        "mask": in_frame(scene, subject.alpha, subject.box),
        "albedo": own(subject.albedo),
        "shading": own(Stretched(mixed([relit.shading for relit in relits], weights), subject.box).over(subject.box)),
        "normals": over(subject.surface.normals.cpu().numpy() @ to_camera, scene.layout.normals @ to_camera),
        "depth": over(subject.surface.depth.cpu().numpy(), scene.layout.depth)[..., 0],
    }


def _with_alpha(picture: Picture) -> np.ndarray:
    return picture.linear() if picture.alpha is None else cv2.merge([picture.linear(), picture.alpha])
