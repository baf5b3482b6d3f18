"""A scene at the preview's resolutions. It is computed once and serves every light."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.receiver import Receiver
from spotlight.backbones.builtin.conditioning import latent_window
from spotlight.imaging.boxes import Box, fitted, pixel_centres, size_of
from spotlight.imaging.planes import nearest_marked, smoothstep
from spotlight.scene import Scene

OBJECT_PIXELS = 200**2
STAGE_PIXELS = 384 * 288
CONTACT_REACH = (1.0, 2.0)  # in object radii from its centre: where the network's say starts to fade, and ends


class Sketch:
    """Object values are (N, ...), one for each surface point that is shaded. Maps are (C, h, w)."""

    def __init__(self, scene: Scene) -> None:
        subject, stage, surface = scene.subject, scene.stage, scene.subject.surface
        self.window, self.device = latent_window(subject.box), scene.device

        # Uncovered pixels take the nearest covered one, so enlarging leaves no dark rim.
        covered = (surface.coverage > 0).cpu().numpy()
        source = torch.as_tensor(np.flatnonzero(covered)[nearest_marked(covered)], device=self.device)
        shaded, self.point_of = _thinned(source, subject.box, OBJECT_PIXELS).unique(return_inverse=True)
        maps = (surface.points, surface.normals, surface.face_normals, surface.albedo)
        self.points, self.normals, self.face_normals, self.albedo = (each.flatten(0, 1)[shaded] for each in maps)
        self.roughness, self.metallic = surface.roughness.flatten()[shaded], surface.metallic.flatten()[shaded]
        self.to_camera = -F.normalize(self.points, dim=1).T.contiguous()

        full = stage.receiver
        points, normals, footprints, albedo, self.reach = (
            _thinned(each, stage.box, STAGE_PIXELS)
            for each in (full.points, full.normals, full.footprints, stage.albedo, stage.reach)
        )
        self.receiver = Receiver(points, normals, footprints * len(full.footprints) / len(footprints))
        centre, radius = points.new_tensor(subject.caster.center), subject.caster.radius
        away = ((points - centre).norm(dim=2) / radius).cpu().numpy()
        self.nearness = self._tensor(smoothstep(away, *CONTACT_REACH[::-1])) * self.reach

        self.object_grid = self._pixel_grid(subject.box, self.point_of.shape)
        self.stage_grid = self._pixel_grid(stage.box, footprints.shape)
        self._object_cells, self._stage_cells = self._cell_grid(subject.box), self._cell_grid(stage.box)
        self.on_object = (sampled(surface.coverage[None], self._object_cells, "nearest", "zeros") > 0.3).float()

        def buffers(normals: Tensor, points: Tensor, albedo: Tensor) -> Tensor:
            # Depth is bounded and in the object's own size, so that the scene's units do not matter.
            depth = 2 * torch.tanh((centre[2] - points[..., 2:]) / (3 * radius))
            return torch.cat([normals, depth, albedo.clamp(0, 1)], -1).movedim(-1, 0)

        own = self.as_picture(buffers(self.normals, self.points, self.albedo))
        self.buffers = self.as_cells(own, buffers(normals, points, albedo))

    def as_picture(self, values: Tensor) -> Tensor:
        """(C, N) to a map over the subject's box."""
        return values.index_select(1, self.point_of.flatten()).view(-1, *self.point_of.shape)

    def as_cells(self, on_object: Tensor, off_object: Tensor) -> Tensor:
        """Maps over the subject's box and over the stage, as one map on the network's window."""
        front, back = (
            sampled(on_object, self._object_cells, "nearest"),
            sampled(off_object, self._stage_cells, "nearest"),
        )
        return torch.where(self.on_object > 0, front, back)

    def _pixel_grid(self, box: Box, shape: torch.Size) -> Tensor:
        x, y = pixel_centres(box, shape)
        return self._tensor(self.window.grid(x[None], y[:, None]))

    def _cell_grid(self, box: Box) -> Tensor:
        x, y = (self.window.positions() - np.reshape(box[:2], (2, 1))) / np.reshape(size_of(box), (2, 1)) * 2 - 1
        return self._tensor(np.stack(np.meshgrid(x, y), -1))

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)


def sampled(planes: Tensor, grid: Tensor, mode: str = "bilinear", beyond: str = "border") -> Tensor:
    return F.grid_sample(planes[None], grid[None], mode, beyond, align_corners=False)[0]


def _thinned(values: Tensor, box: Box, pixels: int) -> Tensor:
    """Picks pixels of an (H, W, ...) map. Averaging would make points that lie on no surface."""
    for axis, count in enumerate(fitted(*size_of(box), pixels)[::-1]):
        picks = (torch.arange(count, device=values.device) + 0.5) * (values.shape[axis] / count)
        values = values.index_select(axis, picks.long())
    return values
