"""Indirect light round a mesh on a floor. Rays are traced once, and then serve any light and any sky.

Each ray ends on a patch: a texel of the sky, a cell of the floor or one side of a face. A light gives every patch a
radiance, and a point's indirect light is the mean over its rays' patches.
"""

import numpy as np
from numpy.random import Generator

from shadows.light import Light
from shadows.mesh import Mesh
from shadows.shadow_map import sphere_points
from shadows.vectors import unit
from spotlight.training.synthetic.tracer import LIFT, Tracer

SKY_WIDTH = 64
SKY_TEXELS = SKY_WIDTH**2 // 2
FLOOR_CELLS = 40
FLOOR_SCALE = 0.8  # cells are fine within about this distance of the mesh, and grow beyond it
PATCH_RAYS = 5
BOUNCES = 3
UP = np.array([0, 1, 0], np.float32)


def sky_directions() -> np.ndarray:
    """(SKY_WIDTH / 2, SKY_WIDTH, 3), equirectangular."""
    polar, azimuth = ((np.arange(count) + 0.5) * 2 * np.pi / SKY_WIDTH for count in (SKY_WIDTH // 2, SKY_WIDTH))
    ring, height = np.sin(polar)[:, None], np.cos(polar)[:, None]
    return np.dstack(np.broadcast_arrays(-ring * np.sin(azimuth), height, -ring * np.cos(azimuth))).astype(np.float32)


def gathered(radiance: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """(N, 3), from the (rays, N) patches that N points see."""
    return radiance.take(patches, 0).mean(0)


class Radiosity:
    def __init__(self, rng: Generator, mesh: Mesh) -> None:
        self.rng, self.tracer = rng, Tracer(mesh)
        self.base = (mesh.bounds.mean(0) * (1, 0, 1) + mesh.bounds[0] * UP).astype(np.float32)
        self.turns = np.linalg.qr(rng.normal(size=(64, 3, 3)))[0].astype(np.float32)
        ticks = FLOOR_SCALE * np.tan(((np.arange(FLOOR_CELLS) + 0.5) / FLOOR_CELLS - 0.5) * np.pi)
        x, z = np.meshgrid(ticks, ticks, indexing="ij")
        floor = self.base + np.stack([x, 0 * x, z], -1).reshape(-1, 3)
        centres, normals = mesh.vertices[mesh.faces].mean(1), self.tracer.face_normals
        self.normals = np.r_[np.tile(UP, (len(floor), 1)), normals, -normals]
        self.points = (np.r_[floor, centres, centres] + LIFT * self.normals).astype(np.float32)
        self.seen = self.around(self.points, self.normals, PATCH_RAYS)

    def around(self, origins: np.ndarray, axes: np.ndarray, rays: int, spread: np.ndarray | float = 1.0) -> np.ndarray:
        """(rays, N) patches about each axis. A `spread` of 1 is a cosine lobe, and less is a glossy one."""
        spheres = (sphere_points(rays).astype(np.float32) @ self.turns).swapaxes(0, 1)
        directions = unit(axes + spread * spheres.take(self.rng.integers(len(self.turns), size=len(axes)), 1))
        return self._ends(np.tile(origins, (rays, 1)), directions.reshape(-1, 3)).reshape(rays, -1)

    def radiance(self, light: Light, key: np.ndarray, sky: np.ndarray, floor_albedo: np.ndarray) -> np.ndarray:
        """(patches, 3), under a light whose shading head-on is `key`, and a sky over `sky_directions`."""
        faces = self.tracer.face_albedo
        albedo = np.r_[np.tile(floor_albedo, (FLOOR_CELLS**2, 1)), faces, faces]
        facing = np.flatnonzero(self.normals @ np.array(light.direction, np.float32) > 0)
        direct = np.zeros_like(albedo)
        direct[facing] = (
            self.tracer.direct(self.rng, self.points[facing], self.normals[facing], light, 1)[:, None] * key
        )
        radiance = np.r_[sky.reshape(-1, 3), albedo * direct].astype(np.float32)
        for _ in range(BOUNCES):
            radiance[SKY_TEXELS:] = albedo * (direct + gathered(radiance, self.seen))
        return radiance

    def _ends(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        x, y, z = directions.T
        rows = (np.arccos(y.clip(-1, 1)) * (SKY_WIDTH / 2 / np.pi)).astype(np.int32)
        columns = ((np.arctan2(x, z) + np.pi) * (SKY_WIDTH / 2 / np.pi)).astype(np.int32) % SKY_WIDTH
        distance = (origins[:, 1] - self.base[1]) / np.maximum(-y, 1e-6)
        across, along = (
            ((np.arctan((start + step * distance) / FLOOR_SCALE) / np.pi + 0.5) * (FLOOR_CELLS - 1e-3)).astype(np.int32)
            for start, step in ((origins[:, 0] - self.base[0], x), (origins[:, 2] - self.base[2], z))
        )
        ends = np.where(y < 0, SKY_TEXELS + across * FLOOR_CELLS + along, rows * SKY_WIDTH + columns)
        faces, normals = self.tracer.first_faces(origins, directions), self.tracer.face_normals
        hit = np.flatnonzero(faces >= 0)
        behind = np.einsum("ij,ij->i", normals.take(faces[hit], 0), directions.take(hit, 0)) > 0
        ends[hit] = SKY_TEXELS + FLOOR_CELLS**2 + faces[hit] + behind * len(normals)
        return ends
