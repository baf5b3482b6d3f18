"""One subject in one place, photographed under three lights and once without it."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from shadows.camera import Camera
from shadows.mesh import Mesh
from shadows.primitives import placed
from shadows.triangles import Triangles
from shadows.vectors import bounds_of, unit
from spotlight.imaging.boxes import Box, slices
from spotlight.imaging.color import to_linear
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_planes, blurred, distance_from
from spotlight.imaging.resizing import resized
from spotlight.networks.shape import MARGIN, SIZE
from spotlight.shading.reflectance import key_intensity
from spotlight.training.datasets import Sample
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.development import Development, as_levels
from spotlight.training.photographs.lighting import Setup
from spotlight.training.photographs.radiosity import FLOOR_CELLS, SKY_TEXELS, UP, Radiosity, gathered
from spotlight.training.photographs.subject_view import SubjectView
from spotlight.training.photographs.subjects import random_subject
from spotlight.training.photographs.surroundings import Surfaces, albedo_of, other_shadows, with_bystander
from spotlight.training.synthetic.tracer import LIFT

WIDTH, HEIGHT = 480, 336
PITCH_SHARES = 0.22, 0.7, 0.08  # at the subject's own level, as products often are; from above; overhead
CONTACT_STEP = 3  # pixels between the points at which the floor's indirect light is found
FIRST_FACE = SKY_TEXELS + FLOOR_CELLS**2


def shoot(assets: Assets, rng: Generator) -> list[Sample]:
    """Pictures are 8-bit HWC. The subject's maps cover `crop`, the square that the shape network sees."""
    subject, camera, crop = framed(rng, random_subject(rng, assets))
    wall = rng.random() < 0.25 and camera.pitch < 45
    setup = Setup.random(rng, assets, camera.pitch, wall)
    radiosity, surfaces = Radiosity(rng, subject), Surfaces.random(rng, camera, subject, wall)
    view, own = SubjectView(rng, radiosity, camera.cropped(crop)), slices(crop)
    if view.inside.mean() < rng.uniform(0.03, 0.22):  # a thin thing teaches little for the same work
        return []
    alpha = np.zeros((HEIGHT, WIDTH), np.float32)
    alpha[own] = view.alpha
    foot = slice(crop[3] - SIZE // 3, crop[3] + 8), own[1]

    albedo = albedo_of(rng, assets, surfaces, setup.kind)
    floor_albedo, unshaded = albedo[foot].mean((0, 1)).clip(0, 0.9), other_shadows(rng, surfaces, setup.lights[0])
    thing, covered, its_shadow = 0, 0, 0
    if rng.random() < 0.3:
        thing, covered, its_shadow = with_bystander(rng, assets, camera, subject, surfaces, setup)  # type: ignore[assignment]
    unshaded = unshaded * (1 - its_shadow)
    fill = setup.ambient(setup.lights[0])
    plate = albedo * (fill + (1 - fill) * surfaces.facing(setup.lights[0]) * unshaded) * (1 - covered) + thing

    contact, caster = _Contact(rng, radiosity, surfaces, alpha), Triangles.of(subject)
    diffuse, frames, shadings = view.picture(view.albedo) * (1 - view.metallic), list[np.ndarray](), []
    for light in setup.lights:
        fill = setup.ambient(light)
        key = (1 - fill) * key_intensity(replace(light, strength=1))
        radiance = radiosity.radiance(light, key, setup.sky * fill, floor_albedo)
        direct = (1 - fill) * surfaces.facing(light) * unshaded
        lost = direct * surfaces.shadow(caster, light) + contact.lost(radiance, fill)
        frame = plate * (1 - lost / (direct + fill + 1e-3) * (1 - covered)).clip(0.004)
        if not frames:
            mirrored = contact.mirrored(radiance) * (1 - covered)
        shading, reflected, highlights = view.lit(light, key, radiance)
        frame += mirrored
        frame[own] += view.alpha[..., None] * (diffuse * shading + reflected + highlights - frame[own])
        if not frames:  # reflected surroundings stay when the key moves, so they count as the subject's colour
            flat = diffuse + reflected / (0.35 + 0.4 * blurred(shading, 4).mean(2, keepdims=True))
        frames.append(frame)
        shadings.append(shading)
    plate = plate + mirrored

    development = Development.random(rng, _exposure(rng, frames[0][own][view.inside], setup.kind, floor_albedo))
    pictures = np.stack([development.saved(development.clean(frame)) for frame in (*frames, plate)])
    geometry, axes = view.geometry()
    ground = to_linear(development.toned(plate[foot])).mean((0, 1)) + 1e-4
    shades = [to_linear(development.toned(plate[foot] * setup.ambient(each))).mean((0, 1)) for each in setup.lights]
    lights = [(each.azimuth, each.elevation, each.softness, each.strength) for each in setup.lights]
    sample = {
        "pictures": pictures,
        "alpha": as_levels(alpha),
        "crop": np.array(crop, np.int32),
        "albedo": as_levels(development.clean(filled(flat, view.inside))),
        "shading": np.log(np.stack(shadings)[:, ::2, ::2] + 0.02).astype(np.float16),
        "geometry": as_planes(geometry).half().numpy(),
        "axes": axes.astype(np.float32),
        "camera": np.array([camera.focal[0], *camera.center, camera.pitch], np.float32),
        "lights": np.array(lights, np.float32),
        "shade": (np.stack(shades) / ground).astype(np.float32),  # a full shadow's ratio, as the picture shows it
        "finish": np.array([view.roughness, view.metallic], np.float32),
    }
    return [sample]


class _Contact:
    """What the subject does to the floor near it besides casting the key's shadow."""

    def __init__(self, rng: Generator, radiosity: Radiosity, surfaces: Surfaces, alpha: np.ndarray) -> None:
        size = WIDTH // CONTACT_STEP, HEIGHT // CONTACT_STEP
        floor = resized((~(surfaces.on_wall | surfaces.open_air)).astype(np.float32), *size) > 0.99
        away = distance_from(resized(alpha, *size) > 0.3) * CONTACT_STEP / SIZE
        self.near, self.fade = floor & (away < 0.6), ((0.6 - away) / 0.3).clip(0, 1)[..., None]
        points = resized(surfaces.points, *size)[self.near] + LIFT * UP
        self.rays = radiosity.around(points, np.tile(UP, (len(points), 1)), 12)
        self.gloss = rng.uniform(0.03, 0.25) if rng.random() < 0.18 else 0
        self.mirror_rays = (
            radiosity.around(points, unit(points) * (1, -1, 1), 3, rng.uniform(0, 0.15)) if self.gloss else None
        )

    def lost(self, radiance: np.ndarray, fill: np.ndarray) -> np.ndarray:
        """The sky that it hides, less the light that it throws back."""
        return self._picture(fill - radiance, self.rays)

    def mirrored(self, radiance: np.ndarray) -> np.ndarray | float:
        return 0.0 if self.mirror_rays is None else self._picture(radiance, self.mirror_rays) * self.gloss

    def _picture(self, values: np.ndarray, rays: np.ndarray) -> np.ndarray:
        small = np.zeros((*self.near.shape, 3), np.float32)
        small[self.near] = gathered(values * (np.arange(len(values)) >= FIRST_FACE)[:, None], rays)
        broad = blurred(small, 2.5)
        sharp = (np.abs(broad) / (np.abs(broad).max() + 1e-6) * 2).clip(0, 1)  # where it is faint, it is mostly noise
        small = (broad + sharp * (blurred(small, 0.7) - broad)) * self.fade
        return cv2.resize(small, (WIDTH, HEIGHT))


def framed(rng: Generator, subject: Mesh) -> tuple[Mesh, Camera, Box]:
    """The subject in level axes, and a camera in whose picture it just fills the crop."""
    pitch = rng.choice([rng.uniform(-1, 14), 56 * rng.beta(1.7, 2), rng.uniform(50, 88)], p=PITCH_SHARES)
    camera = Camera.from_fov(WIDTH, HEIGHT, 50, pitch)
    aim = camera.rays_at(WIDTH * rng.normal(0.5, 0.05), HEIGHT * rng.normal(0.5, 0.06))
    base = aim * np.exp(rng.uniform(0.5, 2)) - UP * subject.bounds[1, 1] / 2
    subject = placed(subject, (base[0], min(base[1], -0.15), base[2]))
    low, high = bounds_of(camera.project(subject.vertices)[:, :2])
    zoom = SIZE / MARGIN / float((high - low).max())
    left, top = int(rng.integers(90, WIDTH - SIZE - 90)), int(rng.integers(45, HEIGHT - SIZE - 45))
    center = np.add((left, top), SIZE / 2) - ((low + high) / 2 - camera.center) * zoom
    camera = replace(camera, focal=(camera.focal[0] * zoom,) * 2, center=tuple(center.tolist()))
    return subject, camera, (left, top, left + SIZE, top + SIZE)


def _exposure(rng: Generator, subject: np.ndarray, kind: str, floor_albedo: np.ndarray) -> float:
    if kind == "studio" and floor_albedo.min() > 0.6 and rng.random() < 0.5:  # a shop's white
        return rng.uniform(0.95, 1.35) / float(floor_albedo.min())
    if kind == "dark" or rng.random() < 0.45:  # for the subject
        brightest = max(float(np.percentile(subject.max(1), 95)), 0.8 * float(floor_albedo.max()))
        return min(rng.uniform(0.45, 1.15) / brightest, 3)
    return float(np.exp(rng.normal(-0.15, 0.25)))
