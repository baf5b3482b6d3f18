"""What the denoiser is told. Training and inference both build it here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from shadows.light import Light
from shadows.shadow_map import ShadowMaps
from spotlight.imaging.boxes import Box
from spotlight.imaging.window import Window
from spotlight.networks.denoiser import CELLS, log_shading, stacked
from spotlight.scene import REACH
from spotlight.shading.formula import Surroundings, object_shading, shadow_ratio
from spotlight.shading.reflectance import dot, key_intensity

FLOOR_CELLS = 32
FLOOR_REACH = 4.0  # object radii over which the shadow on the floor is looked up for its effect on bounce light


def latent_window(extent: Box) -> Window:
    return Window(extent, CELLS, slope=1.4, power=9, reach=REACH)


@dataclass(frozen=True, eq=False)
class Cells:
    """One surface point for each of the window's N cells, in level axes."""

    on_object: Tensor  # (N,) bool
    points: Tensor  # (N, 3)
    normals: Tensor  # (N, 3)
    face_normals: Tensor  # (N, 3)
    albedo: Tensor  # (N, 3)
    shading: Tensor | None  # (N, 3): the background's, relative to open ground; None where it was only estimated


@dataclass(frozen=True, eq=False)
class Branch:
    """One light as the denoiser sees it. Maps are (C, CELLS, CELLS)."""

    conditioning: Tensor
    formula: Tensor  # log shading on the object, and log shadow ratio off it
    shadow: Tensor


class Conditioner:
    """Holds what every light shares."""

    def __init__(
        self,
        cells: Cells,
        surroundings: Surroundings,
        ground: float,
        floor_albedo: Tensor,
        estimated_shape: bool,
        photograph: Callable[[Light, Tensor], dict[str, Tensor]] | None = None,
    ) -> None:
        """`photograph` gives a photographed object's further maps, from a light and the cells' (N,) direct light."""
        self.photograph = photograph
        self.cells, self.floor_albedo = cells, floor_albedo
        self.inside, self.outside = cells.on_object.nonzero()[:, 0], (~cells.on_object).nonzero()[:, 0]
        self.surface = tuple(values[self.inside] for values in (cells.points, cells.normals, cells.face_normals))
        self.receiver = cells.points[self.outside], cells.normals[self.outside]
        self.seen = surroundings.seen_from_object(*self.surface)
        hidden = surroundings.hidden_from_receiver(*self.receiver)

        triangles = surroundings.sky.triangles
        base = floor_albedo.new_tensor([triangles.center[0], ground, triangles.center[2]])
        self._aim_at_floor(surroundings.ground, base, triangles.radius * FLOOR_REACH)
        radiance = cells.albedo.T if cells.shading is None else (cells.albedo * cells.shading).T
        self.radiance = torch.where(cells.on_object, cells.albedo.T, radiance)
        shading = torch.zeros_like(cells.albedo) if cells.shading is None else log_shading(cells.shading).clamp(-2, 1)
        self.shared = {
            "on_object": cells.on_object[None].float(),
            "normals": cells.normals.T,
            "root_albedo": cells.albedo.T.clamp(0, 1).sqrt(),
            "position": 2 * torch.tanh((cells.points - base).T / (3 * triangles.radius)),
            "hidden": self._merge(1 - self.seen.sum(0), hidden) * 3,
            "floor_seen": self._merge(self.seen[1], 0) * 2,
            "background_shading": shading.T * ~cells.on_object * 2,
            "root_floor_albedo": self._constant(floor_albedo.sqrt().tolist()),
            "estimated_shape": self._constant([estimated_shape]),
            "shading_known": self._constant([cells.shading is not None]),
        }

    def branch(self, maps: ShadowMaps, light: Light, known: tuple[Tensor, Tensor] | None = None) -> Branch:
        """`known` is the (N,) direct light and shadow at the cells, if they are not to be looked up in `maps`."""

        def shadow_at(points: Tensor, normals: Tensor) -> Tensor:
            return maps.on_receiver(points, normals, points.new_zeros(len(points)))

        if known:
            direct, shadow = known[0][self.inside], known[1][self.outside]
        else:
            direct, shadow = maps.on_surface(*self.surface), shadow_at(*self.receiver)
        formula = self._merge(
            object_shading(direct, self.seen, self.floor_albedo, light),
            shadow_ratio(shadow, self.receiver[1], self.floor_albedo, light),
        )
        facing = dot(self.cells.normals.T, light.direction)
        lost_bounce = (shadow_at(*self.floor)[self.floor_cells] * self.floor_weights).sum(0) * light.strength
        (x, y, z), logarithm = light.direction, log_shading(formula)
        conditioning = self.shared | {
            "log_formula": logarithm,
            "key_or_shadow": self._merge(direct * key_intensity(light), shadow),
            "facing": facing[None],
            "lost_bounce": self._merge(lost_bounce, 0) * 6,
            "toward": self._constant([x, max(y, 0), z]),
            "strength": self._constant([4 * light.strength - 2]),
            "leaving": (self.radiance * formula).clamp(0, 2) * 2,
        }
        if self.photograph:
            conditioning |= self.photograph(light, self._merge(direct, 0)[0])
        planes = (stacked(conditioning), logarithm, self._merge(0, shadow))
        return Branch(*(values.view(-1, CELLS, CELLS) for values in planes))

    def _aim_at_floor(self, downward: ShadowMaps, base: Tensor, reach: float) -> None:
        """Find which patches of floor each object cell sees, hidden ones included, and their shares of its view."""
        ticks = ((torch.arange(FLOOR_CELLS, device=base.device) + 0.5) / FLOOR_CELLS * 2 - 1) * reach
        x, z = torch.meshgrid(ticks, ticks, indexing="ij")
        floor = base + torch.stack([x, torch.zeros_like(x), z], -1).view(-1, 3)
        self.floor = floor, base.new_tensor([0, 1, 0]).expand_as(floor)
        directions, start = downward.directions[:, None], self.surface[0] - base
        landing = (start - directions * (start[:, 1:2] / directions[..., 1:2]))[..., ::2] / reach
        cell = ((landing + 1) / 2 * FLOOR_CELLS).clamp(0, FLOOR_CELLS - 1).long()
        visible = [downward.select(slice(k, k + 1)).on_surface(*self.surface) for k in range(len(directions))]
        self.floor_cells = cell[..., 0] * FLOOR_CELLS + cell[..., 1]
        self.floor_weights = torch.stack(visible) * (landing.abs().amax(-1) < 1) * (2 / len(directions))

    def _merge(self, on_object: Tensor | float, off_object: Tensor | float) -> Tensor:
        channels = 3 if isinstance(on_object, Tensor) and on_object.dim() == 2 else 1
        merged = self.floor_albedo.new_empty(channels, CELLS**2)
        merged[:, self.inside], merged[:, self.outside] = on_object, off_object
        return merged

    def _constant(self, values: Sequence[float]) -> Tensor:
        return self.floor_albedo.new_tensor(values)[:, None].expand(-1, CELLS**2)
