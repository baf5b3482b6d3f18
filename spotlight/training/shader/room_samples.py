"""Procedural rooms as the shader's frames: buffers, the light, and path-traced diffuse illumination."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial.transform import Rotation

from shadows.mesh import Mesh
from shadows.primitives import placed, standing
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles
from spotlight.backbones.shader.lambert import lambert
from spotlight.shading.reflectance import key_intensity
from spotlight.training.datasets import Sample
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.rooms import FLOOR, random_room
from spotlight.training.synthetic.scenes import Sky, random_light
from spotlight.training.synthetic.tracer import Tracer

LIGHTS = 3
LIGHT_SPREAD = 70.0  # degrees either side of the room's opening
FACING = 0.1  # the least cosine to the light at which a surface can show a cast shadow
EDGE_STEP = 0.5  # the change in the light's visibility, within 3×3 pixels, that marks a shadow's edge


def room_samples(size: int, rng: Generator) -> list[Sample]:
    """One view of one room, `size` pixels square, under several lights."""
    room = random_room(rng, size, size)
    nearby = placed(standing(random_object(rng)), (rng.uniform(-0.7, 0.7), FLOOR, rng.uniform(-3.8, -2.8)), 1.2)
    room = replace(room, furniture=Mesh.join([room.furniture, nearby]))
    tracer, rays = Tracer(room.mesh), room.camera.rays().reshape(-1, 3)
    hits = tracer.first_hits(rays * 0, rays)
    valid = hits.face >= 0
    hits.points[~valid], hits.normals[~valid] = rays[~valid], 0
    azimuths = room.open_side + rng.uniform(-LIGHT_SPREAD, LIGHT_SPREAD, LIGHTS)
    lights = [replace(random_light(rng), azimuth=azimuth) for azimuth in azimuths]
    shading, traced_direct = tracer.shade(rng, hits, Sky.random(rng), lights, 32, 16)

    def planes(values: np.ndarray) -> np.ndarray:
        return (values.T * valid).reshape(-1, size, size).astype(np.float16)

    axes = {"camera": room.camera.to_level, "world": Rotation.from_euler("y", room.turn, degrees=True).as_matrix()}
    shared = {f"normals_{name}": planes(hits.normals @ matrix) for name, matrix in axes.items()} | {
        "log_depth": planes(np.log(room.camera.project(hits.points)[:, 2])),
        "reflectance": planes(tracer.face_albedo[hits.face]),
        "valid": planes(valid),
        "casters": planes(hits.face >= len(room.floor.faces) + len(room.walls.faces)),
    }
    casters = Triangles.of(Mesh.join([room.walls, room.furniture]))
    points, normals, flat = (torch.tensor(each).float() for each in (hits.points, hits.normals, hits.face_normals))
    floor_albedo, samples = torch.tensor(room.floor.materials[0].color[:3]), []
    for light, lit, traced in zip(lights, shading.lights, traced_direct, strict=True):
        # The guide comes from the shadow maps, as it does at inference, and the truth from the path tracer.
        maps = ShadowMaps.of_light(casters, light, texels=2_000_000)
        direct, incident = maps.on_surface(points, normals, flat), maps.incident(normals)
        facing = (hits.normals @ light.direction).reshape(size, size)
        own = {
            "illumination": planes((1 - light.strength) * shading.ambient + key_intensity(light) * lit),
            "shadow": planes(((incident - direct) / incident.clamp_min(0.02)).numpy()),
            "lambert": planes(lambert(direct, normals, floor_albedo, light).numpy().T),
            "edges": planes(shadow_edges(traced.reshape(size, size), facing).ravel()),
            "strength": np.array([light.strength], np.float16),
        }
        toward = {f"toward_{name}": (light.direction @ matrix).astype(np.float16) for name, matrix in axes.items()}
        samples.append(shared | own | toward)
    return samples


def shadow_edges(direct: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """Where a cast shadow begins, from the direct light and the cosine to it. Creases and terminators are left out."""
    shown, visible = facing > FACING, direct / np.maximum(facing, FACING)
    most = ndimage.maximum_filter(np.where(shown, visible, 0), 3)
    return shown & (most - ndimage.minimum_filter(np.where(shown, visible, 1), 3) > EDGE_STEP)
