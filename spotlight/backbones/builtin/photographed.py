"""The light on a photographed object. The correction scales its whole picture, highlights included."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from shadows.light import Light
from shadows.shadow_map import ShadowMaps, cone_directions, disc_points
from spotlight.backbones.builtin.points import Points
from spotlight.networks.denoiser import log_shading
from spotlight.scene import Scene, Stage
from spotlight.shading.formula import object_shading
from spotlight.shading.reflectance import DIELECTRIC, dot, highlight, key_intensity

OLD_SOFTNESS = 15.0  # the old light's direction is only roughly known
BLACK = 0.012  # added to a linear picture before it is scaled, so a gain also lifts what is black
FLOOR_TINT = 0.3  # the albedo keeps most of the colour that the floor gave the photograph
TALLEST_LOBE = 14.0
SKIRT = 2.0  # the lobe's low, broad part would veil the object, whose albedo still holds the old one's
METAL_SHEEN = 0.25  # a metal's albedo already holds its reflections, so its highlight is only part of them


def formula_light(points: Points, stage: Stage, light: Light, direct: Tensor) -> tuple[Tensor, Tensor]:
    """Shading and highlights (3, N), in the picture's own exposure."""
    key, color = key_intensity(light) * direct, direct.new_tensor(light.color)[:, None]
    floor = stage.floor_albedo.mean().lerp(stage.floor_albedo, FLOOR_TINT)
    shading = object_shading(direct, points.seen, floor, light).addcmul_(key, color - 1)
    shading.addcmul_(points.seen[0], direct.new_tensor(stage.fill)[:, None] - 1, value=1 - light.strength)
    # Estimated normals are too rough for a rim's glare, so Fresnel's term is left out.
    lobe = highlight(points.normals, points.to_camera, points.roughness, light)[0]
    lobe = lobe.square().div_(lobe + SKIRT).div_(TALLEST_LOBE).tanh_().mul_(key).mul_(TALLEST_LOBE)
    highlights = (points.albedo * points.metallic).mul_(METAL_SHEEN).add_(DIELECTRIC).mul_(lobe).mul_(color)
    return shading.mul_(stage.irradiance[:, None]), highlights.mul_(stage.irradiance[:, None])


def formula_picture(points: Points, stage: Stage, light: Light, direct: Tensor) -> Tensor:
    shading, highlights = formula_light(points, stage, light, direct)
    return highlights.addcmul_(points.albedo, shading)


def corrected_light(
    points: Points, stage: Stage, light: Light, direct: Tensor, change: Tensor
) -> tuple[Tensor, Tensor]:
    """`change` is added to the logarithm of the formula's picture plus `BLACK`."""
    (shading, highlights), gain = formula_light(points, stage, light, direct), change.exp_()
    return shading.mul_(gain), highlights.add_(BLACK).mul_(gain).sub_(BLACK).relu_()


@dataclass(frozen=True, eq=False)
class Photograph:
    """What the denoiser sees of the photograph, at the window's cells."""

    points: Points
    on_object: Tensor  # (N,) bool
    stage: Stage
    old_light: Light
    shown: bool  # by a cast shadow, which tells the old light's direction far better than shading does
    unexplained: Tensor  # (3, N): how much brighter the old shading was taken to be than that light makes it, in logs

    @classmethod
    def of(cls, scene: Scene, points: Points, on_object: Tensor, geometry: Sequence[Tensor]) -> Self:
        """An object alone cannot show whether it is dark or was lit from behind. Its old shadow does."""
        shown = scene.own_light if scene.photographed else None
        light = shown or scene.subject.old_light
        assert light is not None
        directions = cone_directions(replace(light, softness=OLD_SOFTNESS), disc_points(3))
        direct = ShadowMaps.along(scene.subject.caster, directions, 96).on_surface(*geometry)
        expected = formula_light(points, scene.stage, light, direct)[0] / (scene.stage.irradiance[:, None] + 1e-6)
        unexplained = (log_shading(points.log_old_shading.exp()) - log_shading(expected)).clamp(-2, 2) * on_object
        return cls(points, on_object, scene.stage, light, shown is not None, unexplained)

    def __call__(self, light: Light, direct: Tensor) -> dict[str, Tensor]:
        def coded(linear: Tensor) -> Tensor:
            return (linear.clamp(0, 2).sqrt() * 4 - 2) * self.on_object

        def constant(*values: float) -> Tensor:
            return direct.new_tensor(values)[:, None].expand(-1, len(direct))

        # A key of any colour is corrected as a white one is.
        shading, highlights = formula_light(self.points, self.stage, replace(light, color=(1, 1, 1)), direct)
        points, albedo = self.points, self.points.albedo * self.stage.irradiance[:, None]
        old_facing = dot(points.normals, self.old_light.direction) * self.on_object
        old_lobe = highlight(points.normals, points.to_camera, points.roughness, self.old_light)[0]
        return {
            "photo": coded(albedo * points.log_old_shading.exp()),
            "log_old_shading": points.log_old_shading.clamp(-3, 2) * self.on_object * 1.5,
            "exposed_albedo": coded(albedo),
            "formula_picture": coded(points.albedo * shading + highlights),
            "highlights": highlights[1:2].sqrt() * self.on_object * 5,
            "old_toward": constant(*self.old_light.direction),
            "finish": torch.stack([4 * points.roughness - 2, 3 * points.metallic]),
            "fill": constant(*self.stage.fill).log() * 4,
            "softness": constant(light.softness).log1p() - 1.5,
            "old_facing": old_facing[None] * 2,
            "old_highlights": (old_lobe * old_facing.relu())[None].log1p(),
            "old_light_shown": constant(self.shown),
            "old_strength": constant(4 * self.old_light.strength - 2.5),
            "unexplained": self.unexplained * 3,
            "mean_unexplained": constant(4, 4, 4) * self.unexplained.sum(1, True) / self.on_object.sum().clamp_min(1),
        }
