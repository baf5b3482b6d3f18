"""Pictures of one object with its true shape and light, for the shape network."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator

from shadows.light import Light
from shadows.mesh import Mesh
from shadows.raster import rasterize
from shadows.vectors import unit
from spotlight.imaging.color import LUMA
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.networks.dino import dino_features
from spotlight.networks.runtime import choose_device
from spotlight.networks.shape import SIZE, on_grey, square_crop
from spotlight.shading.reflectance import DIELECTRIC, highlight, key_intensity
from spotlight.training.synthetic.camera_faults import photograph
from spotlight.training.synthetic.scenes import random_light, random_setting
from spotlight.training.synthetic.tracer import Hits, Tracer


def shape_samples(rng: Generator) -> list[dict[str, np.ndarray]]:
    """One object under two lights."""
    setting = random_setting(rng, 1536, 1152)
    camera = setting.camera.cropped(square_crop(setting.extent())).resized(SIZE, SIZE)
    buffers = rasterize(setting.subject, camera, samples=2)
    alpha = buffers.coverage.numpy()
    inside = alpha > 0
    points, normals, flat = (plane.numpy()[inside] for plane in (buffers.points, buffers.normals, buffers.face_normals))

    def spread(values: np.ndarray) -> np.ndarray:
        planes = np.zeros((SIZE, SIZE, values.size // len(points)), np.float32)
        planes[inside] = values.reshape(len(points), -1)
        return planes.transpose(2, 0, 1)

    lights = [_photographic_light(rng, camera.pitch) for _ in range(2)]
    room = setting.room
    tracer = Tracer(
        Mesh.join([setting.subject, replace(room, faces=room.faces[:2], face_materials=room.face_materials[:2])])
    )
    shading, direct = tracer.shade(rng, Hits(np.empty(0), points, normals, flat), setting.sky, lights, 10, 8)

    # Shape is told in the axes of a camera that looks straight at the object, in units of the crop's width.
    view = unit(camera.rays_at(SIZE / 2, SIZE / 2))
    right = unit(np.cross(view, [0, 1, 0]))
    axes = np.stack([right, np.cross(right, view), -view], 1)
    distance = points @ view
    span = distance.mean() * SIZE / camera.focal[0]
    behind = Tracer(setting.subject).first_hits(points + unit(points) * 2, -unit(points))
    thickness = np.where(behind.face >= 0, behind.points @ view - distance, 0).clip(0)
    lengths = np.stack([distance - distance.mean(), thickness, points[:, 1] - setting.ground], 1) / span
    geometry = spread(np.c_[normals @ axes, lengths])

    samples = []
    guides = torch.from_numpy(spread(np.c_[normals, points / span * 2]))
    for light, lit, seen in zip(lights, shading.lights, direct, strict=True):
        key = key_intensity(light)
        indirect = torch.from_numpy(spread(key * (lit - seen[:, None]) + (1 - light.strength) * shading.ambient))
        indirect = apply_fit(local_fit(indirect, guides, buffers.coverage[None], 2, 3e-3), guides).clamp_min(2e-3)
        total = indirect.numpy() + key * spread(seen)
        to_camera = torch.from_numpy(spread(-unit(points)))
        lobe, fresnel = highlight(buffers.normals.permute(2, 0, 1), to_camera, buffers.roughness, light)
        gloss = (lobe * (DIELECTRIC + (1 - DIELECTRIC) * fresnel)).numpy() * key * spread(seen)[0]
        gloss *= rng.choice([0.3, 1, 1, 2])
        diffuse = buffers.albedo.numpy() * total.transpose(1, 2, 0) + 0.03 * indirect.mean(0).numpy()[..., None]
        diffuse = diffuse[..., rng.permutation(3)]
        exposure = np.exp(rng.normal(-0.2, 0.25))
        if rng.random() < 0.5:  # as a photographer would, expose for the object
            exposure = min(rng.uniform(0.4, 1.15) / np.percentile(diffuse[inside].max(1), 98), 4)
        picture = photograph(rng, (diffuse + gloss[..., None]) * exposure)
        glossy_share = gloss / (diffuse @ LUMA + gloss + 1e-4)
        samples.append(
            {
                "picture": (on_grey(picture, alpha) * 255 + 0.5).astype(np.uint8),
                "geometry": geometry.astype(np.float16),
                "light": np.stack([np.log(np.tensordot(LUMA, total, 1) + 0.02), glossy_share]).astype(np.float16),
                "summary": np.array([-np.arcsin(view[1]), *(light.direction @ axes), light.strength], np.float32),
            }
        )
    pictures = torch.from_numpy(np.stack([sample["picture"][:3] for sample in samples]))
    for sample, features in zip(samples, dino_features(pictures.to(choose_device(None)) / 255), strict=True):
        sample["features"] = features.half().cpu().numpy()
    return samples


def _photographic_light(rng: Generator, pitch: float) -> Light:
    """People also shoot with a flash, and under broad studio light."""
    kind = rng.random()
    if kind < 0.14:
        return Light(rng.normal(0, 10), float(np.clip(rng.normal(pitch + 5, 9), -5, 85)), 2, rng.uniform(0.85, 1))
    light = random_light(rng, from_front=kind < 0.75)
    return replace(light, strength=rng.uniform(0, 0.5), softness=rng.uniform(10, 35)) if kind < 0.3 else light
