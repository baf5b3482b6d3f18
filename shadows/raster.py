"""A mesh drawn to antialiased buffers."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.kernels import kernels_for
from shadows.kernels.any_device import barycentric
from shadows.mesh import Mesh
from shadows.srgb import to_linear
from shadows.threads import runs
from shadows.triangles import Triangles

SAMPLES_AT_ONCE = 1 << 23
CACHED_SAMPLES = 1 << 18
_CODES = np.arange(256, dtype=np.float32) / 255
_SRGB_TO_LINEAR = to_linear(_CODES)


@dataclass(frozen=True, eq=False)
class Buffers:
    """Means over the covered part of each pixel (so not premultiplied), and zero where nothing is."""

    coverage: Tensor  # (H, W)
    depth: Tensor  # (H, W), along the view axis
    normals: Tensor  # (H, W, 3), unit, in level axes, on the camera's side
    albedo: Tensor  # (H, W, 3), linear
    roughness: Tensor  # (H, W)
    metallic: Tensor  # (H, W)
    points: Tensor  # (H, W, 3): one true surface point in each pixel, which a mean would not be at an edge
    face_normals: Tensor  # (H, W, 3): the triangle's own normal there


def rasterize(mesh: Mesh, camera: Camera, samples: int = 3, device: torch.device | str = "cpu") -> Buffers:
    """Draw a mesh given in level axes, with `samples`² samples in each pixel."""
    fine = camera.resized(camera.width * samples, camera.height * samples)
    projected = fine.project(mesh.vertices)
    if projected[:, 2].min() <= 0:
        raise InputError("Part of the model is behind the camera; move it further away or make it smaller.")
    projected[:, 2] = 1 / projected[:, 2]
    surface = _Surface(mesh, projected, device)
    planes, row_samples = surface.screen.new_empty(camera.height, camera.width, 16), fine.width * samples
    # Each drawing goes through every face, so its bands are large. A CPU reads them in parts that stay in its cache.
    together = CACHED_SAMPLES if planes.is_cpu else SAMPLES_AT_ONCE
    for band in runs(camera.height, SAMPLES_AT_ONCE // row_samples):
        screen = surface.screen - surface.screen.new_tensor([0, band.start * samples, 0])
        height = band.stop - band.start
        nearest = kernels_for(screen.device).draw_faces(screen, surface.triangles, fine.width, height * samples)
        for rows in runs(height, together // row_samples):
            top, faces = (band.start + rows.start) * samples, nearest[rows.start * samples : rows.stop * samples]
            planes[band][rows] = _resolve(*surface.sample(faces, top), samples).unflatten(0, (-1, camera.width))
    coverage, depth, normals, albedo, roughness, metallic, points, face_normals = planes.split(
        [1, 1, 3, 3, 1, 1, 3, 3], -1
    )
    return Buffers(
        coverage[..., 0],
        depth[..., 0],
        F.normalize(normals, dim=-1),
        albedo,
        roughness[..., 0],
        metallic[..., 0],
        points,
        face_normals,
    )


class _Surface:
    """A projected mesh whose attributes can be read at the centres of pixels."""

    def __init__(self, mesh: Mesh, screen: np.ndarray, device: torch.device | str) -> None:
        self.triangles = Triangles.of(mesh, device)
        self.screen = torch.as_tensor(screen, dtype=torch.float32, device=device)
        self.face_materials = torch.as_tensor(mesh.face_materials, device=device)
        attributes = np.concatenate([mesh.vertices, mesh.normals, mesh.uv, mesh.colors], 1)
        self.attributes = torch.as_tensor(attributes, device=device)
        self.materials = mesh.materials
        self.textures = [_textures(mesh, index, screen, device) for index in range(len(mesh.materials))]

    def sample(self, nearest: Tensor, top: int) -> tuple[Tensor, Tensor]:
        """Which samples of a band of rows are covered, and (covered, 15) attributes in the order of `Buffers`."""
        covered = nearest >= 0
        y, x = covered.nonzero().unbind(1)
        face = nearest[y, x]
        corners = _rows(self.triangles.faces, face)
        projected = _rows(self.screen, corners)
        shares = barycentric(projected, x + 0.5, y + (top + 0.5)).nan_to_num(1 / 3).clamp(0, 1) * projected[..., 2]
        depth = 1 / shares.sum(1, keepdim=True)
        blended = F.embedding_bag(corners, self.attributes, per_sample_weights=shares * depth, mode="sum")
        points, normals, uv, colors = blended.split([3, 3, 2, 3], 1)

        a, b, c = _rows(self.triangles.vertices, corners).unbind(1)
        flat = F.normalize(torch.linalg.cross(b - a, c - a), dim=1, eps=1e-30)
        flat = torch.where((flat * points).sum(1, keepdim=True) > 0, -flat, flat)
        normals = torch.where(normals.square().sum(1, keepdim=True) > 1e-6, normals, flat)
        normals = F.normalize(torch.where((normals * flat).sum(1, keepdim=True) < 0, -normals, normals), dim=1)

        finish = torch.cat([colors, torch.ones_like(uv)], 1)
        material_of = self.face_materials.index_select(0, face)
        for index in material_of.bincount().nonzero()[:, 0].tolist():
            chosen, material = (material_of == index).nonzero()[:, 0], self.materials[index]
            values = _rows(finish, chosen) * finish.new_tensor(
                [*material.color[:3], material.roughness, material.metallic]
            )
            for channels, texture in self.textures[index]:
                values[:, channels] *= _look_up(texture, _rows(uv, chosen))
            finish.index_copy_(0, chosen, values)
        return covered, torch.cat([depth, normals, finish, points, flat], 1)


def _rows(table: Tensor, indices: Tensor) -> Tensor:
    """`table[indices]`, several times faster on a CPU."""
    return F.embedding(indices, table)


def _resolve(covered: Tensor, attributes: Tensor, samples: int) -> Tensor:
    """Average each pixel's samples; the point and face normal come from the one nearest its centre."""
    y, x = covered.nonzero().unbind(1)
    width, count = covered.shape[1] // samples, covered.numel() // samples**2
    pixel = y // samples * width + x // samples
    sums = attributes.new_zeros(count, 10).index_add_(0, pixel, F.pad(attributes[:, :9], (1, 0), value=1))
    off_center = (2 * (y % samples) + 1 - samples) ** 2 + (2 * (x % samples) + 1 - samples) ** 2
    ranked = off_center << 32 | torch.arange(len(pixel), device=pixel.device)
    best = pixel.new_full((count,), len(pixel)).scatter_reduce_(0, pixel, ranked, "amin", include_self=False)
    central = _rows(F.pad(attributes[:, 9:], (0, 0, 0, 1)), best & 0xFFFFFFFF)
    return torch.cat([sums[:, :1] / samples**2, sums[:, 1:] / sums[:, :1].clamp_min(1), central], 1)


def _samples_per_repeat(mesh: Mesh, screen: np.ndarray, material: int) -> float:
    """How many samples one whole copy of a material's texture would cover, on average."""

    def area(corners: np.ndarray) -> float:
        b, c = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        return float(np.abs(b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]).sum())

    faces = mesh.faces[mesh.face_materials == material]
    faces = faces[:: len(faces) // 50_000 | 1]  # a sample tells as well; an odd step meets both halves of a quad
    return area(screen[faces]) / max(area(mesh.uv[faces]), 1e-12)


def _textures(mesh: Mesh, index: int, screen: np.ndarray, device: torch.device | str) -> list[tuple[slice, Tensor]]:
    """Linear textures with the channels that they multiply, shrunk where they would alias, with a wrapped border."""
    prepared, material = [], mesh.materials[index]
    for channels, table, texture in (
        (slice(0, 3), _SRGB_TO_LINEAR, material.color_texture),
        (slice(3, 5), _CODES, material.finish_texture),
    ):
        if texture is None:
            continue
        linear = table[texture[..., :3]]
        height, width = texture.shape[:2]
        scale = min(2 * (_samples_per_repeat(mesh, screen, index) / (height * width)) ** 0.5, 1)
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        wrapped = np.pad(cv2.resize(linear, size, interpolation=cv2.INTER_AREA), ((1, 1), (1, 1), (0, 0)), "wrap")
        prepared.append((channels, torch.as_tensor(wrapped, device=device).permute(2, 0, 1)[None]))
    return prepared


def _look_up(texture: Tensor, uv: Tensor) -> Tensor:
    size = uv.new_tensor([texture.shape[3], texture.shape[2]])
    grid = (uv % 1 * (size - 2) + 1) / size * 2 - 1
    return F.grid_sample(texture, grid[None, None], align_corners=False)[0, :, 0].T
