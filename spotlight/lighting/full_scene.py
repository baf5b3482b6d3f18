"""Relighting the background: its shading under the new light, over its mean shading under a ring of lights."""

import math
from dataclasses import replace

import numpy as np
import torch

from shadows.light import MAX_SOFTNESS, Light
from shadows.shadow_map import ShadowMaps
from shadows.vectors import unit
from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import along_edges, as_planes, blurred, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.lighting.guide import Guide, Relit
from spotlight.lighting.match import SKY, Match, match_of
from spotlight.lighting.parts import FARTHEST, Parts
from spotlight.lighting.surfaces import calm_normals
from spotlight.scene import Scene
from spotlight.shading.reflectance import key_intensity

RING = 8  # the paper's
RING_ELEVATIONS = (30, 60)  # any lower, and a wrong guess would change the exposure of the whole floor
PIXELS = 640 * 480
DOUBT = 0.25  # the share of the ring that is spread evenly, whatever the picture suggests
TEXELS = 2_000_000
BOUNCED = 0.15  # of the key light: in a room, some of it reaches every surface
ESTIMATED_SOFTNESS = 9.0  # degrees, at least: estimated shapes are too rough for a crisp shadow


def ring_of(light: Light) -> tuple[Light, ...]:
    """White lights all round, at this one's elevation."""
    return tuple(replace(light, azimuth=360 * index / RING, color=(1, 1, 1)) for index in range(RING))


def with_background_relit(guide: Guide, relit: Relit) -> Relit:
    return replace(relit, scene_ratio=as_planes(guide.scene.derived(_Background).ratio(guide.light)))


class _Background:
    """What every light shares."""

    def __init__(self, scene: Scene) -> None:
        site, match = scene.site, match_of(scene)
        layout = scene.layout if site is None else site.layout
        if site is not None and site.in_depth is not None:
            layout = site.in_depth()
            match = replace(match, parts=Parts.of(replace(site, layout=layout)))
        size = fitted(layout.camera.width, layout.camera.height, PIXELS)
        camera, depth = layout.camera.resized(*size), 1 / resized(1 / layout.depth, *size)
        room = match.parts
        self.caster, self.measured = room.caster, layout.measured
        self.picture = to_srgb(scene.background.preview(*size).clip(0, 1))
        self.normals = unit(resized(layout.normals, *size)) if self.measured else calm_normals(room, self.picture)
        # The casters are coarser than these points, which must clear them.
        slack = (1.5 + 4 * resized(room.things.astype(np.float32), *size) * (not self.measured)) / room.camera.focal[0]
        self.points = camera.unproject(depth) + self.normals * (slack * depth)[..., None]
        # Off the ground, an estimate's ripples would shadow one another in streaks.
        ground = resized(layout.on_ground, *size)
        self.takes_shadows = np.ones_like(ground) if self.measured else blurred(ground, 1)
        away = depth / float(np.linalg.norm(room.spot))
        self.near = smoothstep(away, 3 * FARTHEST, FARTHEST)[..., None]  # the sky and the far distance stay as they are
        upward = (1 + self.normals[..., 1:2]) / 2
        from_floor = (1 - upward) * float(scene.stage.floor_albedo.mean())
        self.ambient, self.bounced = upward + from_floor, BOUNCED + from_floor
        self.ring_mean = self._ring_mean(match)[..., None]

    def ratio(self, light: Light) -> np.ndarray:
        """(h, w, 3): what multiplies the background."""
        if not self.measured:
            light = replace(light, softness=min(math.hypot(light.softness, ESTIMATED_SOFTNESS), MAX_SOFTNESS))
        shadow = self._shadow(light, self.points, unit(self.normals), TEXELS) * self.takes_shadows
        if not self.measured:  # estimated depth has soft edges, which would show as halos
            shadow = along_edges(shadow, self.picture, max(max(shadow.shape) // 60, 1), 2e-3).clip(0, 1)
        direct = key_intensity(light) * _facing(self.normals, light) * (1 - shadow)
        ambient, bounced = (1 - light.strength) * self.ambient + 1e-3, light.strength * self.bounced
        new = ambient + (direct[..., None] + bounced) * np.array(light.color, np.float32)
        ratio = new / (ambient + light.strength * self.ring_mean + bounced)
        return 1 + (ratio - 1) * self.near

    def _ring_mean(self, match: Match) -> np.ndarray:
        """(h, w): the direct light of a ring of unit strength, which stands for the background's present light.

        A direction counts for more if the picture suggests it, or a wall that is already lit would be lit twice.
        """
        vectors, chances, room = SKY, match.chances, match.parts
        elevation = np.clip(np.degrees(np.arcsin(vectors[:, 1])) @ chances, *RING_ELEVATIONS)
        ring = ring_of(Light(0, elevation, softness=180 / RING, strength=1))
        nearest = (vectors @ np.array([light.direction for light in ring], np.float32).T).argmax(1)
        weights = (1 - DOUBT) * np.bincount(nearest, chances, RING) + DOUBT / RING
        direct = sum(float(weight) * _facing(self.normals, light) for weight, light in zip(weights, ring, strict=True))
        # Its shadows are broad and count alike, or they would show in the ratio as bright ghosts.
        size = self.normals.shape[1::-1]
        points, normals = (resized(values, *room.depth.shape[::-1]) for values in (self.points, self.normals))
        shadows = [self._shadow(light, points, unit(normals), TEXELS // RING) for light in ring]
        return (
            key_intensity(ring[0]) * direct * (1 - self.takes_shadows * resized(blurred(np.mean(shadows, 0), 1), *size))
        )

    def _shadow(self, light: Light, points: np.ndarray, normals: np.ndarray, texels: int) -> np.ndarray:
        if self.caster is None:
            return np.zeros_like(points[..., 0])
        at, facing = (torch.from_numpy(values).flatten(0, 1) for values in (points, normals))
        shadow = ShadowMaps.of_light(self.caster, light, texels).on_receiver(at, facing, at.new_zeros(len(at)))
        return shadow.view(points.shape[:2]).cpu().numpy()


def _facing(normals: np.ndarray, light: Light) -> np.ndarray:
    """Lambert's cosine. A broad light reaches a little past the terminator."""
    cosine, wrap = normals @ np.array(light.direction, np.float32), math.sin(math.radians(light.softness)) + 1e-6
    return np.where(cosine > wrap, cosine, (cosine + wrap).clip(0) ** 2 / (4 * wrap))
