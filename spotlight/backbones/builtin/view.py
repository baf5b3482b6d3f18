"""A scene as the built-in backbone works on it. Everything here is computed once and serves every light."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.threads import runs
from spotlight.backbones.builtin.conditioning import Cells, Conditioner, latent_window
from spotlight.backbones.builtin.photographed import Photograph
from spotlight.backbones.builtin.points import Points
from spotlight.imaging.boxes import Box, fitted, pixel_centres, size_of, slices
from spotlight.imaging.planes import blurred, bounding_box, distance_from, nearest_marked, reframed, smoothstep
from spotlight.imaging.window import Window
from spotlight.scene import Scene
from spotlight.shading.formula import Surroundings

CONTACT_PIXELS = 320**2
CONTACT_REACH = (0.15, 0.55)  # in object sizes from its outline: where contact darkening starts to fade, and ends
CACHED_POINTS = 1 << 16


def in_cache(rows: int, width: int, device: torch.device) -> list[slice]:
    """Runs of rows whose arithmetic stays in a CPU's cache. A GPU takes all at once."""
    return runs(rows, CACHED_POINTS // width if device.type == "cpu" else rows)


class WindowView:
    """The object has N points, one for each covered pixel of the subject's surface."""

    def __init__(self, scene: Scene, window: Window) -> None:
        subject, stage, surface = scene.subject, scene.stage, scene.subject.surface
        self.device, surroundings = scene.device, Surroundings.of(subject.caster)

        covered = surface.coverage > 0
        points = surface.points[covered]
        to_camera = -F.normalize(points, dim=1)
        # The way to the camera is clear, so leaning the lift toward it keeps a point in a crevice out of the far wall.
        lift = 0.8 * (surface.face_normals[covered] + 0.8 * to_camera)
        self.geometry = points, surface.normals[covered], lift
        albedo = surface.albedo[covered].clamp_min(0)  # wide-gamut colours are negative
        x, y = pixel_centres(subject.box, covered.shape)
        whole = Points(
            self.geometry[1].T,
            to_camera.T,
            albedo.T,
            surface.roughness[covered],
            surface.metallic[covered],
            surroundings.seen_from_object(*self.geometry),
            self._tensor(window.grid(x[None], y[:, None]))[covered].T,
            stage.floor_albedo,
            albedo.T[:0] if subject.old_shading is None else subject.old_shading[covered].T.log(),
            None if surface.coats is None else surface.coats[covered].T,
        )
        self.parts = [(part, whole.select(part)) for part in in_cache(len(points), 1, self.device)]
        self.pixel_of = self._tensor(nearest_marked(covered.cpu().numpy())).long()

        self._down, across = window.weights(*pixel_centres(stage.box, stage.reach.shape))
        self.stage_weights = self._tensor(self._down), self._tensor(across)
        self.stage_normals = stage.receiver.normals.permute(2, 0, 1).contiguous().permute(1, 2, 0)  # by planes
        self.stage_cells = self._cell_indices(window, stage.box, stage.reach.shape)[0]
        object_cells, within = self._cell_indices(window, subject.box, covered.shape)
        on_object = within & (surface.coverage.flatten()[object_cells] > 0.3)
        self.object_cells = self.pixel_of.flatten()[object_cells]
        self.on_object, self.cell_points = on_object.view(1, window.cells, -1).float(), whole.select(self.object_cells)

        def cell_values(on: Tensor, off: Tensor) -> Tensor:
            return torch.where(on_object[:, None], on[self.object_cells], off.flatten(0, 1)[self.stage_cells])

        receiver = stage.receiver
        self.cells = Cells(
            on_object,
            cell_values(self.geometry[0], receiver.points),
            cell_values(self.geometry[1], receiver.normals),
            cell_values(self.geometry[2], receiver.normals),
            cell_values(albedo, stage.albedo),
            None if stage.shading is None else cell_values(torch.ones_like(albedo), stage.shading),
        )
        self.nearness, self.hidden = self._contact(scene, surroundings)

    def as_picture(self, values: Tensor) -> Tensor:
        """(C, N) to (C, h, w). Uncovered pixels repeat the nearest covered one, so resizing leaves no dark rim."""
        return values.index_select(1, self.pixel_of.flatten()).view(-1, *self.pixel_of.shape)

    def cells_under(self, rows: slice) -> slice:
        """The window's rows that some of the stage's are interpolated from."""
        used = np.flatnonzero(self._down[rows].any(0))
        return slice(used[0], used[-1] + 1)

    def _contact(self, scene: Scene, surroundings: Surroundings) -> tuple[Tensor, Tensor]:
        """Over the stage: where the object may darken the background, and the sky that it hides."""
        subject, stage = scene.subject, scene.stage
        size = stage.reach.shape[1], stage.reach.shape[0]
        alpha = reframed(subject.alpha, subject.box, stage.box, size, extend=False)
        extent = max(size_of(subject.box)) * size[0] / size_of(stage.box)[0]
        nearness = smoothstep(distance_from(alpha > 0) / extent, *CONTACT_REACH[::-1])
        box = bounding_box(nearness > 0) if nearness.any() else (0, 0, *size)
        small = fitted(*size_of(box), CONTACT_PIXELS)
        points, normals = (
            self._tensor(reframed(values.cpu().numpy(), (0, 0, *size), box, small)).view(-1, 3)
            for values in (stage.receiver.points, stage.receiver.normals)
        )
        share = surroundings.hidden_from_receiver(points, normals).view(small[::-1]).cpu().numpy()
        # Far from the object its few directions show as petals; close to it they must stay sharp.
        sharp, broad = blurred(share, 0.004 * max(small)), blurred(share, 0.02 * max(small))
        share = broad + smoothstep(np.maximum(sharp, broad), 0.08, 0.35) * (sharp - broad)
        away = (points - points.new_tensor(subject.caster.center)).norm(dim=1) / subject.caster.radius
        close = smoothstep(away.view(small[::-1]).cpu().numpy(), 4, 2)
        hidden = np.zeros_like(nearness)
        hidden[slices(box)] = reframed(share, box, box, size_of(box))
        nearness[slices(box)] *= reframed(close, box, box, size_of(box))
        return self._tensor(nearness) * stage.reach, self._tensor(hidden)

    def _cell_indices(self, window: Window, box: Box, shape: torch.Size) -> tuple[Tensor, Tensor]:
        """Each cell's nearest pixel in a map that covers `box`, and whether the cell lies within it."""
        counts = np.array(shape[::-1])[:, None]
        exact = np.floor((window.positions() - np.reshape(box[:2], (2, 1))) / np.reshape(size_of(box), (2, 1)) * counts)
        (x, y), (across, down) = exact.clip(0, counts - 1).astype(int), (exact >= 0) & (exact < counts)
        return self._tensor((y[:, None] * shape[1] + x).ravel()), self._tensor((down[:, None] & across).ravel())

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)


class View(WindowView):
    """With what the default mode's network is told."""

    def __init__(self, scene: Scene) -> None:
        subject, stage = scene.subject, scene.stage
        super().__init__(scene, latent_window(subject.box))
        cells, surroundings = self.cells, Surroundings.of(subject.caster)
        ground, photograph = scene.layout.ground, None
        if subject.old_light is not None:
            geometry = [values[self.object_cells] for values in self.geometry]
            photograph = Photograph.of(scene, self.cell_points, cells.on_object, geometry)
        self.conditioner = Conditioner(cells, surroundings, ground, stage.floor_albedo, subject.estimated, photograph)
