"""Photographs of an object on a patterned floor, with the light that the object takes from each point."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator

from shadows.mesh import Mesh
from shadows.primitives import placed
from shadows.raster import rasterize
from shadows.shadow_map import ShadowMaps, sphere_points
from shadows.triangles import Triangles
from spotlight.networks.old_shadow import shadow_window, windowed
from spotlight.shading.formula import ground_intensity
from spotlight.shading.reflectance import key_intensity
from spotlight.training.synthetic.camera_faults import photograph
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.scenes import Setting, random_light, random_setting
from spotlight.training.synthetic.textures import floor_texture, noise, random_color
from spotlight.training.synthetic.tracer import Tracer

PICTURES = 4
WIDTH, HEIGHT = 256, 192


def old_shadow_samples(rng: Generator) -> list[dict[str, np.ndarray]]:
    """One arrangement under several lights and floors. Other things, and their shadows, are there to be left alone."""
    setting = random_setting(rng, WIDTH, HEIGHT)
    rays = setting.camera.rays().reshape(-1, 3)
    hits = Tracer(setting.room).first_hits(rays * 0, rays)
    hits.points[hits.face < 0] = rays[hits.face < 0] * 70
    meshes = [setting.subject, *_bystanders(rng, setting)]
    drawn = [rasterize(mesh, setting.camera, samples=2) for mesh in meshes]
    casters = [Triangles.of(mesh) for mesh in meshes]
    points, normals = (torch.as_tensor(values, dtype=torch.float32) for values in (hits.points, hits.normals))
    footprints = points.norm(dim=1) / (2 * setting.camera.focal[0])
    sky = ShadowMaps.along(casters[0], sphere_points(96)[:48], 96)
    hidden = cv2.GaussianBlur((2 * sky.blocked(points, normals)).view(HEIGHT, WIDTH).numpy(), (5, 5), 1)
    window, alpha = shadow_window(tuple(setting.extent())), drawn[0].coverage.numpy()

    samples = []
    for _ in range(PICTURES):
        light = random_light(rng, from_front=setting.has_wall)
        if rng.random() < 0.12:  # overcast, or no shadow to speak of
            light = replace(light, strength=rng.uniform(0, 0.2))
        maps = [ShadowMaps.of_light(caster, light, texels=300_000) for caster in casters]
        lit = [1 - each.on_receiver(points, normals, footprints).view(HEIGHT, WIDTH, 1).numpy() for each in maps]
        sky_color = np.exp(rng.normal(-0.05, 0.12) * np.array([1, 0, -1.4], np.float32))
        ambient = (1.02 - light.strength) * sky_color
        key = ground_intensity(light) * (hits.normals @ light.direction).clip(0).reshape(HEIGHT, WIDTH, 1)
        key = np.minimum(key, 2).astype(np.float32) * np.prod(lit[1:], 0, np.float32)
        shading = key * lit[0] + ambient * (1 - hidden[..., None] * rng.uniform(0.55, 1))
        picture = _surfaces(rng, hits.points, hits.face) * shading
        for buffers, own in list(zip(drawn, maps, strict=True))[::-1]:
            covered = buffers.coverage > 0
            direct = own.on_surface(buffers.points[covered], buffers.normals[covered], buffers.face_normals[covered])
            fill = ambient * (0.7 + 0.3 * buffers.normals[covered][:, 1:2].numpy())
            color = buffers.albedo[covered].numpy()[:, rng.permutation(3)]
            color = color * (key_intensity(light) * direct[:, None].numpy() + fill)
            picture[covered] += buffers.coverage[covered][:, None].numpy() * (color - picture[covered])
        picture = photograph(rng, picture * np.exp(rng.normal(-0.15, 0.3)))
        ratio = window.average((shading / (key + ambient)).astype(np.float32)).transpose(2, 0, 1)
        samples.append(
            {
                "picture": (windowed(window, picture, _imperfect(rng, alpha)) * 255 + 0.5).astype(np.uint8),
                "target": np.log(ratio.clip(0.04)).astype(np.float16),
            }
        )
    return samples


def _bystanders(rng: Generator, setting: Setting) -> list[Mesh]:
    if rng.random() < 0.5:
        return []
    x, _, z = setting.subject.bounds.mean(0)
    at = (x + rng.choice([-1, 1]) * rng.uniform(1, 2.2), setting.ground, z - rng.uniform(0, 1.5))
    return [placed(random_object(rng), at, rng.uniform(0.4, 1.1))]


def _surfaces(rng: Generator, points: np.ndarray, face: np.ndarray) -> np.ndarray:
    """(H, W, 3) albedo: a floor that may end like a table top, a wall, and uneven light over both."""

    def textured(coordinates: np.ndarray) -> np.ndarray:
        angle = rng.uniform(0, np.pi)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        texel = (coordinates @ turn * 256 / rng.uniform(1, 6) % 256).astype(np.float32).reshape(HEIGHT, WIDTH, 2)
        return cv2.remap(floor_texture(rng), texel, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    albedo = textured(points[:, ::2])
    if (wall := (face >= 2).reshape(HEIGHT, WIDTH)).any():
        albedo[wall] = textured(points[:, :2])[wall]
    far = (face < 0) | (points[:, 2] < np.median(points[:, 2]) - rng.choice([60, rng.uniform(0.7, 3)]))
    if far.any():
        patches = np.clip(noise(rng, WIDTH, 2.2)[:HEIGHT, :, None] * rng.uniform(0, 5), 0, 1)
        scenery = random_color(rng) * patches + random_color(rng) * (1 - patches)
        albedo = np.where(far.reshape(HEIGHT, WIDTH, 1), scenery, albedo)
    uneven = cv2.resize(rng.normal(0, rng.uniform(0, 0.25), (3, 4)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return albedo * np.exp(uneven)[..., None].astype(np.float32)


def _imperfect(rng: Generator, alpha: np.ndarray) -> np.ndarray:
    """Masks are often a little loose or tight."""
    kernel = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return (
        cv2.addWeighted(alpha, 0.5, (cv2.dilate, cv2.erode)[rng.integers(2)](alpha, kernel), 0.5, 0)
        if rng.random() < 0.3
        else alpha
    )
