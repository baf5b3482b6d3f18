"""A mesh drawn to antialiased buffers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows import coats
from shadows.camera import Camera
from shadows.errors import InputError
from shadows.kernels import kernels_for
from shadows.mesh import UNSEEN, Mesh
from shadows.surface import FINISH, Surface, rows_of
from shadows.threads import runs
from shadows.triangles import Triangles

SAMPLES_AT_ONCE = 1 << 23
CACHED_SAMPLES = 1 << 18
BLENDED_LAYERS = 12  # of see-through surfaces, one behind another; any further back are left out
COPLANAR = 1e-5  # surfaces whose depths differ by less than this share are at one depth


@dataclass(frozen=True, eq=False)
class Buffers:
    """Means over the covered part of each pixel (so not premultiplied), and zero where nothing is."""

    coverage: Tensor  # (H, W); a see-through surface counts by its opacity
    depth: Tensor  # (H, W), along the view axis
    normals: Tensor  # (H, W, 3), unit, in level axes, on the camera's side
    albedo: Tensor  # (H, W, 3), linear
    roughness: Tensor  # (H, W)
    metallic: Tensor  # (H, W)
    points: Tensor  # (H, W, 3): one true surface point in each pixel, which a mean would not be at an edge
    face_normals: Tensor  # (H, W, 3): the triangle's own normal there
    coats: Tensor | None = None  # (H, W, C), as `shadows.coats` lists them; None if no material has any


def rasterize(mesh: Mesh, camera: Camera, samples: int = 3, device: torch.device | str = "cpu") -> Buffers:
    """Draw a mesh given in level axes, with `samples`² samples in each pixel."""
    fine = camera.resized(camera.width * samples, camera.height * samples)
    projected, mesh = _projected(mesh, fine), _without_backs(mesh)
    surface, layers = Surface(mesh, projected, device), _Layers(mesh, device)
    planes = surface.screen.new_empty(camera.height, camera.width, 16 + surface.coat_channels)
    row_samples = fine.width * samples
    # Each drawing goes through every face, so its bands are large. A CPU reads them in parts that stay in its cache.
    together = CACHED_SAMPLES if planes.is_cpu else SAMPLES_AT_ONCE
    for band in runs(camera.height, SAMPLES_AT_ONCE // row_samples):
        screen = surface.screen - surface.screen.new_tensor([0, band.start * samples, 0])
        height = band.stop - band.start
        drawn = layers.draw(screen, fine.width, height * samples)
        for rows in runs(height, together // row_samples):
            top, own = (band.start + rows.start) * samples, slice(rows.start * samples, rows.stop * samples)
            seen = _blend(surface, [faces[own] for faces in drawn], top)
            planes[band][rows] = _resolve(*seen, samples).unflatten(0, (-1, camera.width))
    coverage, depth, normals, albedo, roughness, metallic, coating, points, face_normals = planes.split(
        [1, 1, 3, 3, 1, 1, surface.coat_channels, 3, 3], -1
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
        coating if surface.coat_channels else None,
    )


def outline(mesh: Mesh, camera: Camera, samples: int, device: torch.device | str = "cpu") -> Tensor:
    """The `coverage` of an opaque mesh, many times faster than `rasterize` gives it."""
    fine = camera.resized(camera.width * samples, camera.height * samples)
    screen = torch.as_tensor(_projected(mesh, fine), dtype=torch.float32, device=device)
    triangles = Triangles.of(_without_backs(mesh), device)
    faces = kernels_for(screen.device).draw_faces(screen, triangles, fine.width, fine.height)[0]
    return F.avg_pool2d((faces >= 0).float()[None], samples)[0]


def _projected(mesh: Mesh, camera: Camera) -> np.ndarray:
    """(V, 3): x, y and nearness."""
    projected = camera.project(mesh.vertices)
    if projected[:, 2].min() <= 0:
        raise InputError("Part of the model is behind the camera; move it further away or make it smaller.")
    projected[:, 2] = 1 / projected[:, 2]
    return projected


def _without_backs(mesh: Mesh) -> Mesh:
    """Leaves out the single-sided faces that are turned away from the camera."""
    single = np.flatnonzero(~np.array([material.double_sided for material in mesh.materials])[mesh.face_materials])
    if not len(single):
        return mesh
    fronts = mesh.with_faces(single).face_normals()
    away = np.einsum("ni,ni->n", fronts, mesh.vertices.take(mesh.faces[single, 0], axis=0)) > 0
    kept = np.ones(len(mesh.faces), bool)
    kept[single[away]] = False
    return mesh.with_faces(kept)


class _Layers:
    """A mesh's solid faces and its blended ones, which are drawn apart."""

    def __init__(self, mesh: Mesh, device: torch.device | str) -> None:
        blended = np.array([material.is_see_through for material in mesh.materials])[mesh.face_materials]
        self.blended = None
        if blended.any():
            # Their wholly clear parts are holes, which use up no layer.
            holed = [
                replace(each, blended=False, transmission=0, alpha_cutoff=UNSEEN if each.blended else each.alpha_cutoff)
                for each in mesh.materials
            ]
            mesh = replace(mesh, materials=tuple(holed))
            self.blended = Triangles.of(mesh.with_faces(blended), device)
            # Each part's faces as the whole mesh numbers them; the last entry keeps -1 as it is.
            self.solid_ids, self.blended_ids = (
                torch.as_tensor(np.r_[np.flatnonzero(part), -1].astype(np.int32), device=device)
                for part in (~blended, blended)
            )
            mesh = mesh.with_faces(~blended)
        self.solid = Triangles.of(mesh, device)

    def draw(self, screen: Tensor, width: int, height: int) -> list[Tensor]:
        """The face at each sample, or -1, in each layer from the front. The last layer is the solid one."""
        draw_faces = kernels_for(screen.device).draw_faces
        solid, hiding = draw_faces(screen, self.solid, width, height)
        if self.blended is None:
            return [solid]
        layers, limit = [], torch.full_like(hiding, torch.inf)
        for _ in range(BLENDED_LAYERS):
            faces, nearness = draw_faces(screen, self.blended, width, height, limit)
            shown = (faces >= 0) & (nearness > hiding * (1 - COPLANAR))  # a label may lie exactly on its bottle
            if not shown.any():
                break
            layers.append(self.blended_ids[faces.where(shown, -1)])
            limit = nearness * (1 - COPLANAR)
        return [*layers, self.solid_ids[solid]]


def _blend(surface: Surface, layers: list[Tensor], top: int) -> tuple[Tensor, Tensor, Tensor]:
    """As `Surface.sample`, for layers seen through one another. The shape is that of the one that shows most."""
    if len(layers) == 1:
        return surface.sample(layers[0], top)
    shape, count = layers[0].shape, layers[0].numel()
    clear, strongest = surface.screen.new_ones(count), surface.screen.new_zeros(count)
    attributes, finish = (clear.new_zeros(count, own + surface.coat_channels) for own in (15, 5))
    for faces in layers:
        covered, own, opacity = surface.sample(faces.where(clear.view(shape) > UNSEEN, -1), top)
        where = covered.flatten().nonzero()[:, 0]
        share = clear[where] * opacity
        clear.index_add_(0, where, -share)
        finish.index_add_(0, where, own[:, FINISH] * share[:, None])
        leads = share > strongest[where]
        attributes[where[leads]], strongest[where[leads]] = own[leads], share[leads]
    covered = 1 - clear > UNSEEN
    attributes, opacity = attributes[covered], 1 - clear[covered]
    finish = finish[covered] / opacity[:, None]
    if surface.coat_channels:  # only the layer that gives the shape can reflect
        shine = attributes[:, FINISH][:, 5 + coats.SHINE]
        finish[:, 5 + coats.SHINE] = torch.maximum(shine * strongest[covered] / opacity, shine.clamp_max(1))
    attributes[:, FINISH] = finish
    return covered.view(shape), attributes, opacity


def _resolve(covered: Tensor, attributes: Tensor, opacity: Tensor, samples: int) -> Tensor:
    """Average each pixel's samples; the point and face normal come from the one nearest its centre."""
    y, x = covered.nonzero().unbind(1)
    width, count = covered.shape[1] // samples, covered.numel() // samples**2
    pixel = y // samples * width + x // samples
    weighted = F.pad(attributes[:, :-6], (1, 0), value=1).mul_(opacity[:, None])
    sums = attributes.new_zeros(count, weighted.shape[1]).index_add_(0, pixel, weighted)
    off_center = (2 * (y % samples) + 1 - samples) ** 2 + (2 * (x % samples) + 1 - samples) ** 2
    ranked = off_center << 32 | torch.arange(len(pixel), device=pixel.device)
    best = pixel.new_full((count,), len(pixel)).scatter_reduce_(0, pixel, ranked, "amin", include_self=False)
    central = rows_of(F.pad(attributes[:, -6:], (0, 0, 0, 1)), best & 0xFFFFFFFF)
    return torch.cat([sums[:, :1] / samples**2, sums[:, 1:] / sums[:, :1].clamp_min(1e-12), central], 1)
