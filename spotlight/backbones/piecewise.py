"""Several pieces, each relit at its own scale under the others' shadows, and then put together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.shadow_map import ShadowMaps, sphere_points
from spotlight.backbones.backbone import Backbone
from spotlight.imaging.boxes import Box, fitted, size_of, slices
from spotlight.imaging.planes import as_planes, blurred, smoothstep
from spotlight.imaging.resizing import resized_planes
from spotlight.lighting.guide import Guide, Relit
from spotlight.scene import Piece, Scene
from spotlight.settings import Settings
from spotlight.shading.formula import shadow_ratio

SHADING_PIXELS = 4e6
CONTACT_PIXELS = 200**2
CONTACT_REACH = (1.5, 3.0)  # in a piece's radii: where its darkening of the others starts to fade, and ends
BOUNCED_BACK = 0.25  # of the light that a piece keeps from its neighbour


@dataclass(frozen=True)
class Piecewise:
    """One shadow map or one latent for a whole room would leave a teapot a few cells."""

    backbone: Backbone  # it must shade the object by `Guide.direct` or `Guide.past_others`

    @property
    def defaults(self) -> Settings:
        return self.backbone.defaults

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        for guide in guides:
            if guide.drawn is not None:  # a drawing is of all of them at once
                yield from self.backbone.relight(scene, [guide], settings)
                continue
            apart = [Guide(piece.scene, guide.light, guide.opposite) for piece in scene.pieces]
            own = [each.among([other for other in apart if other is not each]) for each in apart]
            relits = [next(self.backbone.relight(each.scene, [each], settings)) for each in own]
            yield Relit(*_object(scene, guide, relits), _ground(scene, own, relits))


def _object(scene: Scene, guide: Guide, relits: Sequence[Relit]) -> tuple[Tensor, Tensor]:
    mix = scene.derived(_Mix)
    shading, highlights = scene.stage.irradiance.new_zeros(2, 3, *mix.shape)
    ambient = 1 - guide.light.strength / 2
    for relit, where, by_albedo, by_area, hidden in zip(relits, mix.places, *mix.shares, mix.hidden, strict=True):
        open_air = 1 if hidden is None else 1 - ambient * hidden
        shading[:, *where] += _at_size(relit.shading, by_area.shape[1:]) * by_albedo * open_air
        highlights[:, *where] += _at_size(relit.highlights, by_area.shape[1:]) * by_area * open_air
    return shading, highlights


def _ground(scene: Scene, guides: Sequence[Guide], relits: Sequence[Relit]) -> Tensor:
    """Where two shadows cross, the key light is lost only once."""
    stage, light = scene.stage, guides[0].light
    lit, rest = torch.ones_like(stage.reach), stage.reach.new_ones(3, *stage.reach.shape)
    apart = torch.ones_like(stage.reach)
    depth = 1 - shadow_ratio(torch.ones_like(lit), stage.receiver.normals, stage.floor_albedo, light).clamp_min_(0.02)
    for guide, relit in zip(guides, relits, strict=True):
        where = _place(guide.scene.stage.box, stage.box, stage.reach.shape)
        shadow = _at_size(guide.shadow[None], lit[where].shape)[0]
        rest[:, *where] *= _at_size(relit.ratio, shadow.shape)
        lit[where] *= 1 - shadow
        apart[where] *= 1 - depth[where] * shadow
    overlapped = (1 - depth * (1 - lit)) / apart
    return rest.mul_(overlapped.where(overlapped > 1 + 1e-4, 1))


class _Mix:
    """Each piece's part in the joint maps, which no light changes."""

    def __init__(self, scene: Scene) -> None:
        box, device = scene.subject.box, scene.device
        self.shape = fitted(*size_of(box), SHADING_PIXELS)[::-1]
        self.places = [_place(piece.scene.subject.box, box, self.shape) for piece in scene.pieces]
        sums, weights = torch.zeros(4, *self.shape, device=device), []
        for piece, where in zip(scene.pieces, self.places, strict=True):
            visible = as_planes(piece.visible) + 1e-6
            own = torch.cat([(as_planes(piece.scene.subject.albedo).clamp_min(0) + 1e-3) * visible, visible])
            weights.append(_at_size(own.to(device), sums[0][where].shape))
            sums[:, *where] += weights[-1]
        shares = [own / sums[:, *where] for own, where in zip(weights, self.places, strict=True)]
        self.shares = [each[:3] for each in shares], [each[3:] for each in shares]
        self.hidden = [_hidden(piece, scene, own.shape[1:]) for piece, own in zip(scene.pieces, shares, strict=True)]


def _hidden(piece: Piece, scene: Scene, shape: torch.Size) -> Tensor | None:
    """The share of the piece's ambient light that the others keep from it."""
    caster, surface = piece.scene.subject.caster, piece.scene.subject.surface
    step = int((surface.depth.numel() / CONTACT_PIXELS) ** 0.5) + 1
    covered = (surface.coverage[::step, ::step] > 0).cpu().numpy()
    points, normals = (each[::step, ::step][covered] for each in (surface.points, surface.normals))
    share = np.zeros(covered.shape, np.float32)
    for other in scene.pieces:
        theirs = other.scene.subject.caster
        gap = np.linalg.norm(np.subtract(caster.center, theirs.center)) - caster.radius
        if other is piece or gap > CONTACT_REACH[1] * theirs.radius or not len(points):
            continue
        lifted = points + normals * (0.02 * min(theirs.radius, caster.radius))
        away = (points - points.new_tensor(theirs.center)).norm(dim=1).cpu().numpy() / theirs.radius
        blocked = 4 * other.scene.derived(_all_round).blocked(lifted, normals).cpu().numpy()
        # What it stands on takes the place of the floor, and is about as bright.
        share[covered] += blocked * smoothstep(away, *CONTACT_REACH[::-1]) * (piece.carrier is not other.scene)
    if not share.any():
        return None
    smooth = blurred(share, 1) / (blurred(covered.astype(np.float32), 1) + 1e-4)
    return resized_planes(as_planes(smooth.clip(0, 1) * (1 - BOUNCED_BACK)).to(scene.device), shape)


def _all_round(scene: Scene) -> ShadowMaps:
    return ShadowMaps.along(scene.subject.caster, sphere_points(96), 96)


def _place(box: Box, within: Box, shape: Sequence[int]) -> tuple[slice, slice]:
    """Where a box lies in a map of that shape, which covers `within`."""
    scale, limit = np.divide(shape[::-1], size_of(within)), np.array(shape[::-1])
    start, end = np.round((np.reshape(box, (2, 2)) - within[:2]) * scale).astype(int)
    start = start.clip(0, limit - 1)
    return slices((*start.tolist(), *end.clip(start + 1, limit).tolist()))


def _at_size(planes: Tensor, shape: Sequence[int]) -> Tensor:
    if planes.shape[2] > shape[1]:
        return F.adaptive_avg_pool2d(planes, (shape[0], shape[1]))
    return resized_planes(planes, tuple(shape))
