"""A result taken apart for compositors. Each layer is computed only where it is not blank."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from shadows.exact import exact_arithmetic
from spotlight.composite.finish import Finish
from spotlight.composite.mixing import mixed
from spotlight.composite.relit_patch import RelitPatch, shadow_opacity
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


class Layers(Mapping[str, np.ndarray]):
    """Each layer is made when it is asked for, and is not kept."""

    def __init__(
        self, picture: Picture, scene: Scene, relits: Sequence[Relit], weights: Sequence[float], finish: Finish
    ) -> None:
        self._scene, self._patch = scene, RelitPatch(replace(scene, transparent=False), relits, weights, finish)
        subject, surface, layout, to_camera = scene.subject, scene.subject.surface, scene.layout, scene.camera.to_level
        shading = Stretched(mixed([relit.shading for relit in relits], weights), subject.box)
        self._makers: dict[str, Callable[[], np.ndarray]] = {
            "result": lambda: _with_alpha(picture),
            "background": lambda: _with_alpha(scene.background),
            "object": self._object,
            "shadow_multiply": self._multiply,
            "shadow": self._shadow,
            "mask": lambda: in_frame(scene, subject.alpha, subject.box),
            "albedo": lambda: self._own(subject.albedo),
            "shading": lambda: self._own(shading.over(subject.box)),
            "normals": lambda: self._over(surface.normals.cpu().numpy() @ to_camera, layout.normals @ to_camera),
            "depth": lambda: self._over(surface.depth.cpu().numpy(), layout.depth)[..., 0],
        }

    def __getitem__(self, name: str) -> np.ndarray:
        with exact_arithmetic():
            return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def _object(self) -> np.ndarray:
        figure = self._patch.figure
        rgba = cv2.merge([figure.color(figure.box), figure.alpha])
        return in_frame(self._scene, rgba * (figure.alpha[..., None] > 0), figure.box)

    def _ratio(self) -> np.ndarray:
        return self._patch.ratio(self._patch.box, self._scene.background.linear(self._patch.box))

    def _multiply(self) -> np.ndarray:
        multiply = np.ones((self._scene.camera.height, self._scene.camera.width, 3), np.float32)
        multiply[slices(self._patch.box)] = self._ratio()
        return multiply

    def _shadow(self) -> np.ndarray:
        shadow = np.zeros((self._scene.camera.height, self._scene.camera.width, 4), np.float32)
        opacity = shadow_opacity(torch.from_numpy(self._ratio()).permute(2, 0, 1), linear=True)
        shadow[slices(self._patch.box)][..., 3] = opacity[0]
        return shadow

    def _own(self, values: np.ndarray) -> np.ndarray:
        subject = self._scene.subject
        return in_frame(self._scene, values * (subject.alpha[..., None] > 0), subject.box)

    def _over(self, front: np.ndarray, behind: np.ndarray) -> np.ndarray:
        subject, frame = self._scene.subject, (0, 0, self._scene.camera.width, self._scene.camera.height)
        whole = Stretched(as_planes(behind), frame).over(frame)
        planes = Stretched(as_planes(front), subject.box).over(subject.box)
        np.copyto(whole[slices(subject.box)], planes, where=subject.alpha[..., None] > 0.5)
        return whole


def _with_alpha(picture: Picture) -> np.ndarray:
    return picture.linear() if picture.alpha is None else cv2.merge([picture.linear(), picture.alpha])
