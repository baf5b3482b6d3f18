"""The surface that shadows fall on, made from a background's depth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from shadows.camera import Camera
from shadows.light import Light
from shadows.mesh import Mesh
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles
from shadows.vectors import unit

FAR = 1e3  # the sky's depth over flat ground, in camera heights


@dataclass(frozen=True, eq=False)
class Receiver:
    """One point for each pixel, in level axes. It takes shadows and casts none."""

    points: Tensor  # (H, W, 3)
    normals: Tensor  # (H, W, 3), unit
    footprints: Tensor  # (H, W): half a pixel's width at each point

    @classmethod
    def from_depth(
        cls, depth: np.ndarray, camera: Camera, normals: np.ndarray | None = None, device: torch.device | str = "cpu"
    ) -> Receiver:
        """depth: (H, W) along the view axis. normals: (H, W, 3) in level axes; by default from the depth."""
        points = camera.unproject(depth)
        arrays = (points, normals_from_points(points) if normals is None else normals, depth / (2 * camera.focal[0]))
        return cls(*(torch.as_tensor(np.ascontiguousarray(array, np.float32), device=device) for array in arrays))

    def shadow(self, maps: ShadowMaps) -> Tensor:
        """(H, W), from 0 (lit) to 1 (dark)."""
        shadow = maps.on_receiver(self.points.flatten(0, 1), self.normals.flatten(0, 1), self.footprints.flatten())
        return shadow.view_as(self.footprints)


def cast_shadow(mesh: Mesh, receiver: Receiver, light: Light) -> Tensor:
    """The (H, W) shadow of a mesh in level axes. `light.opposite()` gives the negative shadow."""
    return receiver.shadow(ShadowMaps.of_light(Triangles.of(mesh, receiver.points.device), light))


def ground_depth(camera: Camera, height: float = 1.0) -> np.ndarray:
    """(H, W) depth of an endless level ground `height` below the camera."""
    return height / np.maximum(-camera.rays()[..., 1], 1 / FAR)


def normals_from_points(points: np.ndarray) -> np.ndarray:
    """(H, W, 3) normals that face the camera. Each takes its nearer neighbours, so edges stay sharp."""

    def tangent(axis: int) -> np.ndarray:
        widths = [(int(axis == each),) * 2 for each in range(3)]
        steps = np.moveaxis(np.diff(np.pad(points, widths, "reflect", reflect_type="odd"), axis=axis), axis, 0)
        length = np.linalg.norm(steps, axis=-1, keepdims=True)
        return np.moveaxis(np.where(length[:-1] < length[1:], steps[:-1], steps[1:]), 0, axis)

    return unit(np.cross(tangent(0), tangent(1)))
