"""A 3D model, stood on the ground and drawn."""

import numpy as np
import torch

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.mesh import Mesh
from shadows.primitives import placed, standing
from shadows.raster import outline, rasterize
from shadows.triangles import Triangles
from shadows.vectors import bounds_of, lengths
from spotlight.estimators.ground import Fractions
from spotlight.imaging.boxes import Box, fitted, size_of
from spotlight.imaging.filling import filled
from spotlight.imaging.resizing import resized
from spotlight.scene import Subject

SURFACE_PIXELS = 1.2e6
ENLARGED, SMALL_PICTURE = 1.2e5, 5e5  # pixels of a model's box, in a picture of under so many
USUAL_SIZE = 0.36  # of the picture's height
WIDEST = 0.45  # of the picture's width, when no size is given


def usual_size(aspect: float, camera: Camera, foot: Fractions) -> float:
    """A height that keeps an object of the given width ÷ height comfortably in the picture."""
    return min(USUAL_SIZE, WIDEST * camera.width / (aspect * camera.height), max(0.9 * foot[1], 0.05))


def ground_point(camera: Camera, ground: float, foot: Fractions) -> np.ndarray:
    ray = camera.rays_at(foot[0] * camera.width, foot[1] * camera.height)
    if ray[1] > -1e-3:
        raise InputError(
            f"The object's foot at ({foot[0]:.2f}, {foot[1]:.2f}) is above the horizon, where there is no ground. "
            "Move it down, or raise pitch."
        )
    return ray * (ground / ray[1])


def stand(mesh: Mesh, camera: Camera, ground: float, foot: Fractions, size: float | None, yaw: float) -> Mesh:
    """The model in level axes, with the centre of its base at `foot` and `size` of the picture's height."""
    turned = standing(placed(standing(mesh), turn=(0, yaw, 0)))
    return sized(turned, camera, ground_point(camera, ground, foot), size)


def sized(mesh: Mesh, camera: Camera, base: np.ndarray, size: float | None) -> Mesh:
    """A model of about unit size, with its origin moved to `base`."""
    x, y, distance = camera.project(base).tolist()
    foot = x / camera.width, y / camera.height
    largest = 0.8 * distance / lengths(mesh.vertices).max()  # any larger, and it reaches the camera
    scale = min(0.1 * distance, largest)
    for _ in range(6):  # perspective makes the height in the picture nonlinear in the scale
        width, height = np.ptp(bounds_of(camera.project(mesh.vertices * scale + base)[:, :2]), axis=0) + 1e-6
        wanted = (size or usual_size(width / height, camera, foot)) * camera.height
        scale = min(scale * (wanted / height) ** 0.85, largest)
    return placed(mesh, base, scale)


def posed(mesh: Mesh, pose: np.ndarray, camera: Camera) -> Mesh:
    matrix = np.eye(4)
    matrix[:3] = camera.to_level @ pose[:3]
    return mesh.transformed(matrix)


def picture_box(mesh: Mesh, camera: Camera) -> Box:
    low, high = bounds_of(camera.project(mesh.vertices))
    if low[2] <= 0:
        raise InputError("The pose puts part of the model behind the camera, which looks along -z. Move it forward.")
    limit = (camera.width, camera.height)
    left, top = np.floor(low[:2] - 1).clip(0, limit).astype(int).tolist()
    right, bottom = np.ceil(high[:2] + 1).clip(0, limit).astype(int).tolist()
    if left >= right or top >= bottom:
        raise InputError("The model is placed off the picture. Check at, or pose.")
    return left, top, right, bottom


def draw_model(mesh: Mesh, camera: Camera, device: torch.device) -> Subject:
    box = picture_box(mesh, camera)
    view = camera.cropped(box)
    pixels = view.width * view.height
    # Self-shadows and creases are shaded at one point a pixel, so a model that is seen enlarged gets four.
    if pixels < (ENLARGED if camera.width * camera.height < SMALL_PICTURE else ENLARGED / 8):
        surface = rasterize(mesh, view.resized(2 * view.width, 2 * view.height), 2, device)
        coverage = surface.coverage.cpu().numpy()[..., None]
        sums = resized(np.dstack([surface.albedo.cpu().numpy() * coverage, coverage]), view.width, view.height)
        alpha, albedo = sums[..., 3].copy(), sums[..., :3] / np.maximum(sums[..., 3:], 1e-12)
    else:
        full, size = rasterize(mesh, view, 2, device), fitted(*size_of(box), SURFACE_PIXELS)
        surface = full if size == size_of(box) else rasterize(mesh, view.resized(*size), 1, device)
        alpha, albedo = (plane.cpu().contiguous().numpy() for plane in (full.coverage, full.albedo))
        if pixels < SURFACE_PIXELS and not any(material.is_see_through for material in mesh.materials):
            alpha, albedo = outline(mesh, view, 4, device).cpu().numpy(), filled(albedo, alpha > 0)
    if not surface.coverage.any():
        raise InputError(
            "The model covers no pixel: it is too small, edge-on, transparent, or one-sided and seen from behind. "
            "Raise size, or set yaw."
        )
    return Subject(box, alpha, albedo, surface, Triangles.of(mesh, device), estimated=False)
