"""The shadow-steered renderer's data and loss. Each light is kept apart, so training mixes them anew."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from shadows.camera import Camera
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles
from spotlight.backbones.builtin.conditioning import Cells
from spotlight.backbones.steered.maps import hole_for, intrinsic_maps, steered_window
from spotlight.diffusion.schedule import signal_and_noise
from spotlight.imaging.boxes import Box, slices
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.imaging.planes import as_array, as_planes, blurred, bounding_box
from spotlight.imaging.resizing import resized
from spotlight.networks.steered import CELLS, GAIN, MIRRORED, ON_OBJECT, encoded
from spotlight.shading.formula import Surroundings
from spotlight.shading.reflectance import key_intensity
from spotlight.training.datasets import Sample
from spotlight.training.objectives import Batch, weighted_mean
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.radiosity import SKY_TEXELS, UP, Radiosity, gathered
from spotlight.training.photographs.shoot import FIRST_FACE, framed
from spotlight.training.photographs.subjects import random_subject
from spotlight.training.photographs.surroundings import Surfaces, other_shadows
from spotlight.training.synthetic.scenes import random_light
from spotlight.training.synthetic.textures import grain, noise, random_color
from spotlight.training.synthetic.tracer import LIFT

LIGHTS = 8
# Shares of the examples. As in ZeroComp's training a hole need not be a shadow, which is what guidance pushes from.
UNRELATED_HOLE, NO_HOLE, TWO_LIGHTS, DRAWN = 0.1, 0.1, 0.1, 0.15


def steering_scene(assets: Assets, rng: Generator) -> list[Sample]:
    """One subject under an even sky, and under each of several lights. Open ground has shading 1 under each."""
    subject, camera, _ = framed(rng, random_subject(rng, assets))
    seen = camera.project(subject.vertices)[:, :2]
    rays = _window_rays(rng, camera, tuple(np.r_[seen.min(0), seen.max(0)]))
    wall = rng.random() < 0.4 and camera.pitch < 45
    radiosity, surfaces = Radiosity(rng, subject), Surfaces.random(rng, camera, subject, wall, rays)
    hits = radiosity.tracer.first_hits(0 * rays.reshape(-1, 3), rays.reshape(-1, 3))
    on = hits.face >= 0
    if on.mean() < rng.uniform(0.01, 0.06):  # a thin thing teaches little for the same work
        return []
    lights = [replace(random_light(rng, wall and rng.random() < 0.6), strength=1) for _ in range(LIGHTS)]
    floor, inside = random_color(rng, 0.9 * rng.random() ** 0.5).clip(0.01, 0.85), on.reshape(CELLS, CELLS, 1)

    sky = np.ones((SKY_TEXELS, 3), np.float32)
    radiances = [radiosity.radiance(light, np.full(3, key_intensity(light)), 0 * sky, floor) for light in lights]
    radiance = np.concatenate([*radiances, radiosity.radiance(lights[0], np.zeros(3), sky, floor)], 1)
    geometry = [each[on] for each in (hits.points, hits.normals, hits.face_normals)]
    indirect = np.where(
        inside, _on_subject(radiosity, radiance, on, *geometry), _on_floor(radiosity, radiance, surfaces)
    )
    caster, surface = Triangles.of(subject), [torch.tensor(each, dtype=torch.float32) for each in geometry]
    keys = []
    for index, light in enumerate(lights):
        shadow, facing = surfaces.shadow(caster, light), np.where(inside, 1, surfaces.facing(light))
        direct = facing * (1 - shadow)
        lit = ShadowMaps.of_light(caster, light, texels=400_000).on_surface(*surface)
        direct[inside] = lit.numpy() * key_intensity(light)
        keys.append(np.dstack([direct + indirect[..., 3 * index : 3 * index + 3], facing, shadow * ~inside]))

    albedo = np.where(surfaces.on_wall[..., None], random_color(rng, 0.5), floor) * grain(rng, CELLS, 0.5)
    strength, uneven = rng.random(), np.exp(noise(rng, CELLS, rng.uniform(1, 2.5)) * rng.uniform(0, 0.15))[..., None]
    background = (
        1 - strength + strength * surfaces.facing(lights[0]) * other_shadows(rng, surfaces, lights[0])
    ) * uneven
    own = hits.points, hits.normals, hits.face_normals, radiosity.tracer.face_albedo[hits.face], np.ones(3)
    behind = surfaces.points, surfaces.normals, surfaces.normals, albedo, background.repeat(3, 2)
    planes = (np.where(on[:, None], a, b.reshape(-1, 3)) for a, b in zip(own, behind, strict=True))
    cells = Cells(torch.from_numpy(on), *(torch.tensor(each, dtype=torch.float32) for each in planes))
    return [
        {
            "maps": intrinsic_maps(cells, Surroundings.of(caster), float(radiosity.base[1])).half().numpy(),
            "ambient": as_planes(indirect[..., -3:] + ~inside).half().numpy(),
            "keys": torch.stack([as_planes(each) for each in keys]).half().numpy(),
            "directions": np.array([light.direction for light in lights], np.float32),
        }
    ]


def steering_example(scene: Sample, rng: Generator) -> Sample:
    """One light or two, at any strength, and the shadow that the hole is cut from."""
    first, second, third = rng.permutation(LIGHTS)[:3]
    if rng.random() < 0.15:  # the light that the background shows
        first = 0
    key, direction = torch.tensor(scene["keys"][first]).float(), scene["directions"][first]
    shadow, strength = key[4:], min(random_light(rng).strength, 0.97)
    if rng.random() < TWO_LIGHTS:
        other = torch.tensor(scene["keys"][second]).float()
        key, shadow = (key + other) / 2, torch.maximum(shadow, other[4:])
        direction = (direction + scene["directions"][second]) / 2
    ambient, maps = (torch.tensor(scene[name]).float() for name in ("ambient", "maps"))
    shading = ambient.lerp(key[:3], strength) / (1 - strength + strength * key[3:4])
    if rng.random() < DRAWN:
        shift = [resized(rng.normal(0, 2.5, (8, 8)).astype(np.float32), CELLS, CELLS) for _ in range(2)]
        places = np.indices((CELLS, CELLS), np.float32)[::-1] + shift
        drawn = as_planes(cv2.remap(shadow[0].numpy(), *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        repainted = shading * (1 - strength * drawn) / (1 - strength * shadow)
        shading, shadow = repainted.clamp_max(1).lerp(shading, maps[ON_OBJECT]), drawn
    kind = rng.random()
    if kind < UNRELATED_HOLE + NO_HOLE:
        shadow = torch.tensor(scene["keys"][third, 4:]).float() * (kind < UNRELATED_HOLE)
    planes, flip = (maps, hole_for(shadow, maps[ON_OBJECT]), encoded(shading)), np.ones(3, np.float32)
    if rng.random() < 0.5:
        maps[MIRRORED] *= -1
        planes, flip[0] = tuple(each.flip(-1) for each in planes), -1  # type: ignore[assignment]
    named = {name: each.numpy() for name, each in zip(("maps", "hole", "clean"), planes, strict=True)}
    return named | {"light": direction * flip * strength}


def steering_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    """The light is settled in the first few steps, so they get half of the examples."""
    clean, maps, hole = batch["clean"], batch["maps"], batch["hole"]
    spread = (torch.arange(len(clean)) + torch.rand(len(clean))) / len(clean)
    timesteps = torch.minimum(1500 * spread, 500 + 560 * spread).long().clamp_max(999)
    signal, noise_level = signal_and_noise((timesteps if network.training else 0 * timesteps + 999).to(clean.device))
    answer, guess = network(signal * clean + noise_level * torch.randn_like(clean), signal, maps, hole)
    squared, on_object = (answer - clean).square().mean(1, keepdim=True), maps[:, ON_OBJECT]
    wrong_light = (guess - batch["light"]).square().mean()
    return {
        "loss": 20 * (squared * (0.25 + 0.75 * hole + on_object) * (1 + 6 * signal)).mean() + 2 * wrong_light,
        "object": weighted_mean(squared, on_object).sqrt() / GAIN,
        "ground": weighted_mean(squared, 1 - on_object).sqrt() / GAIN,
        "light": wrong_light.sqrt(),
    }


def _window_rays(rng: Generator, camera: Camera, extent: Box) -> np.ndarray:
    """Cells beyond the picture repeat its border, which lies anywhere from close by to far off."""
    low, high = np.reshape(extent, (2, 2, 1))
    before, after = (high - low).max() * np.exp(rng.normal(0, 0.6) + rng.normal(0, 0.4, (2, 2, 1)))
    x, y = steered_window(extent).positions().clip(low - before, high + after)
    return camera.rays_at(x[None], y[:, None])


def _on_subject(
    radiosity: Radiosity,
    radiance: np.ndarray,
    on: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    flat: np.ndarray,
) -> np.ndarray:
    """(CELLS, CELLS, C): all the light but the key's own, smoothed along the surface."""
    values = np.zeros((len(on), radiance.shape[1] + 4), np.float32)
    values[on] = np.c_[
        normals, 3 * points[:, 2], gathered(radiance, radiosity.around(points + 3 * LIFT * flat, normals, 14))
    ]
    picture, inside = values.reshape(CELLS, CELLS, -1), on.reshape(CELLS, CELLS)
    own = slices(bounding_box(inside))
    guides, noisy = as_planes(picture[own]).split([4, radiance.shape[1]])
    picture[own][..., 4:] = as_array(apply_fit(local_fit(noisy, guides, as_planes(inside[own]), 2, 3e-3), guides))
    return picture[..., 4:].clip(0)


def _on_floor(radiosity: Radiosity, radiance: np.ndarray, surfaces: Surfaces) -> np.ndarray:
    """(CELLS, CELLS, C): the light that the subject throws back, less the sky that it hides."""
    change = radiance.copy()
    change[:, -3:] -= 1
    change[:FIRST_FACE] = 0
    points, normals = (resized(each, CELLS // 2, CELLS // 2) for each in (surfaces.points, surfaces.normals))
    near = np.linalg.norm(points - radiosity.base, axis=2) < 1.6
    small = np.zeros((*near.shape, change.shape[1]), np.float32)
    small[near] = gathered(change, radiosity.around(points[near] + LIFT * UP, normals[near], 20))
    return cv2.resize(blurred(small, 0.9), (CELLS, CELLS))
