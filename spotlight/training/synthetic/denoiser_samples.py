"""The denoiser's conditioning, with the path-traced shading that it should give."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator

from shadows.mesh import Mesh
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles
from shadows.vectors import unit
from spotlight.backbones.builtin.conditioning import Cells, Conditioner, latent_window
from spotlight.networks.denoiser import CELLS, log_shading
from spotlight.shading.formula import Surroundings, ground_intensity
from spotlight.shading.reflectance import key_intensity
from spotlight.training.synthetic.scenes import Setting, random_light, random_setting
from spotlight.training.synthetic.textures import noise
from spotlight.training.synthetic.tracer import Hits, Tracer

LIGHTS = 3


def denoiser_samples(rng: Generator) -> list[dict[str, np.ndarray]]:
    """One scene under several lights."""
    setting = random_setting(rng)
    camera, room = setting.camera, Tracer(setting.room)
    x, y = latent_window(tuple(setting.extent())).positions()
    rays = camera.rays_at(x.clip(0, camera.width)[None], y.clip(0, camera.height)[:, None]).reshape(-1, 3)
    whole = Tracer(Mesh.join([setting.subject, setting.room]))
    hits = whole.first_hits(rays * 0, rays)
    on_object, sky = (hits.face >= 0) & (hits.face < len(setting.subject.faces)), hits.face < 0
    hits.points[sky], hits.normals[sky], hits.face_normals[sky] = rays[sky] * 70, (0, 0, 1), (0, 0, 1)
    if not on_object.any():
        return []

    lights = [random_light(rng) for _ in range(LIGHTS)]
    if setting.has_wall:  # from behind, the wall would shade everything
        lights = [replace(light, azimuth=rng.uniform(-75, 75)) for light in lights]
    inside, outside = (Hits(*(values[chosen] for values in vars(hits).values())) for chosen in (on_object, ~on_object))
    subject = whole.shade(rng, inside, setting.sky, lights, 48, 24)[0]
    seed = rng.integers(1 << 32)  # the same rays with and without the object, so that their noise cancels
    shadowed, empty = (
        t.shade(np.random.default_rng(seed), outside, setting.sky, lights, 20, 10)[0] for t in (whole, room)
    )
    base = setting.subject.bounds.mean(0) * [1, 0, 1] + [0, setting.ground, 0]
    nearby = np.argsort(np.linalg.norm(outside.points - base, axis=1))[:400]

    estimated = rng.random() < 0.2
    triangles = Triangles.of(_rough(rng, setting) if estimated else setting.subject)
    surroundings = Surroundings.of(triangles)
    normals = unit(hits.normals + _blotches(rng, 0.12 * estimated) * on_object[:, None])
    floor_albedo = np.array(setting.room.materials[0].color[:3], np.float32)
    samples = []
    for index, light in enumerate(lights):
        tint = np.exp(rng.normal(0.02, 0.06) * np.array([1, 0, -1.4]))
        ambient, key = 1 - light.strength, ground_intensity(light) * tint
        without = ambient * empty.ambient + key * empty.lights[index] + 1e-4
        open_ground = np.median(without[nearby], 0).clip(0.6, 1.6)
        truth, background = np.ones((2, CELLS**2, 3))
        truth[~on_object] = (ambient * shadowed.ambient + key * shadowed.lights[index] + 1e-4) / without
        truth[on_object] = (
            ambient * subject.ambient + key_intensity(light) * tint * subject.lights[index]
        ) / open_ground
        if rng.random() < 0.15:  # the background was photographed under some other light
            without = ambient * empty.ambient + light.strength * 1.4 * empty.lights[index - 1]
        background[~on_object] = without / np.median(without[nearby], 0).clip(0.1)
        background *= np.exp(_blotches(rng, rng.uniform(0, 0.06)).mean(1, keepdims=True))

        measured = rng.random() < 0.6 and not estimated
        doubt = np.exp(rng.normal(0, 0.02 if measured else 0.15))
        albedo = whole.face_albedo[hits.face] * doubt * np.exp(_blotches(rng, rng.uniform(0, 0.25))[:, :1])
        arrays = (hits.points, normals, hits.face_normals, albedo, background, floor_albedo * doubt)
        *geometry, shading, floor = (torch.as_tensor(array, dtype=torch.float32) for array in arrays)
        cells = Cells(torch.from_numpy(on_object), *geometry, shading if measured else None)  # type: ignore[call-arg, arg-type]
        conditioner = Conditioner(cells, surroundings, setting.ground, floor, estimated)
        branch = conditioner.branch(ShadowMaps.of_light(triangles, light, texels=1_000_000), light)
        target = log_shading(torch.from_numpy(truth.T.reshape(3, CELLS, CELLS)))
        samples.append({"conditioning": branch.conditioning.half().numpy(), "target": target.half().numpy()})
        samples[-1]["formula"] = branch.formula.half().numpy()
    return samples


def _blotches(rng: Generator, amount: float) -> np.ndarray:
    return np.stack([noise(rng, CELLS, rng.uniform(0.5, 2)).ravel() for _ in range(3)], 1) * amount


def _rough(rng: Generator, setting: Setting) -> Mesh:
    """The subject as a shape estimate has it: right from the camera, and wrong in depth."""
    vertices = setting.subject.vertices
    waves = np.sin(vertices @ rng.normal(0, 5, (3, 4)) + rng.uniform(0, 6, 4)).sum(1, keepdims=True)
    return replace(setting.subject, vertices=(vertices + unit(vertices) * (0.008 * waves + 0.02)).astype(np.float32))
