"""A diffuse path tracer on Embree: ground truth that owes nothing to the shadow maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from embreex import mesh_construction, rtcore_scene
from numpy.random import Generator

from shadows.light import Light
from shadows.mesh import Mesh
from shadows.shadow_map import cone_directions, disc_points, sphere_points
from shadows.vectors import unit
from spotlight.imaging.color import to_linear
from spotlight.training.synthetic.scenes import Sky

LIFT = 1e-3
BOUNCES = 5


@dataclass(frozen=True)
class Hits:
    face: np.ndarray  # (N,), -1 for a miss
    points: np.ndarray  # (N, 3)
    normals: np.ndarray  # (N, 3), smooth, toward the ray's origin
    face_normals: np.ndarray  # (N, 3)


@dataclass(frozen=True)
class Shading:
    """Irradiance over π, for a sky of unit strength and lights of unit strength head-on."""

    ambient: np.ndarray  # (N, 3)
    lights: np.ndarray  # (lights, N, 3): direct and bounced


class Tracer:
    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.scene = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(self.scene, mesh.vertices, mesh.faces)
        a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
        self.face_normals = unit(np.cross(b - a, c - a))
        self.face_offsets = _dot(self.face_normals, a)
        self.face_albedo = _face_albedo(mesh)

    def occluded(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        return self.scene.run(_packed(origins), _packed(directions), query="OCCLUDED") >= 0

    def first_faces(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        return self.scene.run(_packed(origins), _packed(directions))

    def first_hits(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        found = self.scene.run(_packed(origins), _packed(directions), output=1)
        face, u, v = found["primID"], found["u"], found["v"]
        points, flat = self._land(face, origins, directions)
        smooth = np.einsum("nc,ncd->nd", np.stack([1 - u - v, u, v], 1), self.mesh.normals[self.mesh.faces[face]])
        smooth = unit(smooth * np.sign(_dot(smooth, flat))[:, None] + 1e-3 * flat)
        return Hits(face, points, smooth, flat)

    def direct(self, rng: Generator, origins: np.ndarray, normals: np.ndarray, light: Light, rays: int) -> np.ndarray:
        """(N,) cosine-weighted visibility of a light, with its disc sampled differently at every point."""
        directions = cone_directions(light, disc_points(rays * 16)).astype(np.float32).reshape(rays, 16, 3)
        total = np.zeros(len(origins), np.float32)
        for ring in directions:
            toward = ring.take(rng.integers(16, size=len(origins)), 0)
            total += np.maximum(_dot(toward, normals), 0) * ~self.occluded(origins, toward)
        return total / rays

    def shade(
        self,
        rng: Generator,
        hits: Hits,
        sky: Sky,
        lights: Sequence[Light],
        paths: int,
        direct_rays: int,
    ) -> tuple[Shading, np.ndarray]:
        """All the light at the given points, and the (lights, N) direct part of it."""
        count = len(hits.points)
        origins = hits.points + LIFT * hits.face_normals
        direct = np.stack([self.direct(rng, origins, hits.normals, light, direct_rays) for light in lights])
        gathered = np.zeros((len(lights) + 1, 3, count), np.float32)

        def add(layer: int, pixel: np.ndarray, values: np.ndarray) -> None:
            for channel in range(3):
                gathered[layer, channel] += np.bincount(pixel, values[:, channel], count)

        # A normal plus a point on the unit sphere is cosine-distributed; turned copies of one even set stratify it.
        turns = np.linalg.qr(rng.normal(size=(256, 3, 3)))[0]
        spheres = (sphere_points(paths) @ turns).astype(np.float32)
        directions = unit(hits.normals[:, None] + spheres.take(rng.integers(256, size=count), 0)).reshape(-1, 3)
        directions -= (2 * np.minimum(_dot(directions, flat := hits.face_normals.repeat(paths, 0)), 0))[:, None] * flat
        pixel, origins = np.arange(count).repeat(paths), origins.repeat(paths, 0)
        weight = np.full((len(pixel), 3), 1 / paths, np.float32)
        for _ in range(BOUNCES):
            face = self.first_faces(origins, directions)
            missed, landed = np.flatnonzero(face < 0), np.flatnonzero(face >= 0)
            add(0, pixel[missed], weight.take(missed, 0) * sky.radiance(directions.take(missed, 0)))
            face, pixel = face[landed], pixel[landed]
            points, normals = self._land(face, origins.take(landed, 0), directions.take(landed, 0))
            origins, weight = points + LIFT * normals, weight.take(landed, 0) * self.face_albedo.take(face, 0)
            for index, light in enumerate(lights):
                add(index + 1, pixel, weight * self.direct(rng, origins, normals, light, 1)[:, None])
            survival = np.minimum(weight.sum(1) * paths * 0.7, 1)
            alive = np.flatnonzero(rng.random(len(pixel)) < survival)
            if not len(alive):
                break
            pixel, origins, weight = pixel[alive], origins.take(alive, 0), weight[alive] / survival[alive, None]
            directions = unit(
                normals.take(alive, 0) + spheres.reshape(-1, 3)[rng.integers(256 * paths, size=len(alive))]
            )
        layers = gathered.transpose(0, 2, 1)
        return Shading(layers[0], layers[1:] + direct[..., None]), direct

    def _land(self, face: np.ndarray, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where rays meet their faces, and those faces' normals on the rays' side."""
        normals = self.face_normals.take(face, 0)
        slope = _dot(normals, directions)
        distance = (self.face_offsets[face] - _dot(normals, origins)) / np.where(np.abs(slope) < 1e-9, 1e-9, slope)
        return origins + directions * distance[:, None], normals * -np.sign(slope)[:, None]


def _face_albedo(mesh: Mesh) -> np.ndarray:
    albedo = np.empty((len(mesh.faces), 3), np.float32)
    uv = mesh.uv[mesh.faces].mean(1) % 1
    for index, material in enumerate(mesh.materials):
        chosen, texture = mesh.face_materials == index, material.color_texture
        albedo[chosen] = material.color[:3]
        if texture is not None:
            x, y = (uv[chosen] * np.subtract(texture.shape[1::-1], 1)).astype(int).T
            albedo[chosen] *= to_linear(texture[y, x, :3])
    return albedo


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _packed(vectors: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(vectors, np.float32)
