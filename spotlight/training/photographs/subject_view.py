"""The subject as the camera sees it: its true shape, and its colour under any light."""

import numpy as np
import torch
from numpy.random import Generator

from shadows.camera import Camera
from shadows.light import Light
from shadows.raster import rasterize
from shadows.vectors import unit
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.imaging.planes import as_array, as_planes
from spotlight.shading.reflectance import DIELECTRIC, highlight
from spotlight.training.photographs.radiosity import Radiosity, gathered
from spotlight.training.synthetic.textures import noise
from spotlight.training.synthetic.tracer import LIFT


class SubjectView:
    """Values are (N, ...), one for each covered pixel of the camera's square."""

    def __init__(self, rng: Generator, radiosity: Radiosity, camera: Camera) -> None:
        self.rng, self.radiosity, self.camera = rng, radiosity, camera
        drawn = rasterize(radiosity.tracer.mesh, camera, samples=2)
        self.alpha = drawn.coverage.numpy()
        self.inside = self.alpha > 0
        self.points, self.normals, flat, self.albedo = (
            plane.numpy()[self.inside] for plane in (drawn.points, drawn.normals, drawn.face_normals, drawn.albedo)
        )
        if rng.random() < 0.25:  # carving, wrinkles and fur, which the models are too coarse to have
            down, across = np.gradient(noise(rng, camera.width, rng.uniform(1, 2.2)))
            bumps = np.dstack([across, -down, 0 * down])[self.inside] @ camera.to_level.T
            self.normals = unit(self.normals + bumps * np.float32(rng.uniform(0.04, 0.22) / (across.std() + 1e-6)))
        self.origins, self.to_camera = self.points + 3 * LIFT * flat, -unit(self.points)
        self.roughness = float(rng.uniform(0.12, 0.45) if rng.random() < 0.5 else rng.uniform(0.45, 0.95))
        self.metallic = float(rng.uniform(0.7, 1)) if rng.random() < 0.1 else 0.0

        facing = np.einsum("ij,ij->i", self.normals, self.to_camera).clip(0, 1)[:, None]
        self.head_on = DIELECTRIC + self.metallic * (self.albedo - DIELECTRIC)
        self.reflectance = self.head_on + (1 - self.head_on) * (1 - facing) ** 5 * (1 - self.roughness) ** 2
        self.diffuse_rays = radiosity.around(self.origins, self.normals, 8)
        mirrored = 2 * facing * self.normals - self.to_camera
        self.glossy_rays = radiosity.around(self.origins, mirrored, 3, min(2 * self.roughness**2, 1))

    def lit(self, light: Light, key: np.ndarray, radiance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pictures of the diffuse shading, the reflected surroundings and the key's highlight."""
        rays = 2 if light.softness < 2 else 4 if light.softness < 8 else 6
        facing = (self.normals @ np.array(light.direction, np.float32)).clip(0)
        direct = self.radiosity.tracer.direct(self.rng, self.origins, self.normals, light, rays)
        noisy = np.c_[gathered(radiance, self.diffuse_rays), gathered(radiance, self.glossy_rays), direct - facing]
        guides = as_planes(self.picture(np.c_[self.normals, self.points * 3]))[[0, 1, 2, 5]]
        smooth = as_array(
            apply_fit(local_fit(as_planes(self.picture(noisy)), guides, as_planes(self.alpha), 2, 3e-3), guides)
        )
        if light.softness >= 4:
            direct = (facing + smooth[self.inside][:, 6]).clip(0)
        normals, to_camera = torch.from_numpy(self.normals.T), torch.from_numpy(self.to_camera.T)
        lobe, fresnel = highlight(normals, to_camera, torch.full((len(direct),), self.roughness), light)
        gloss = (self.head_on + (1 - self.head_on) * fresnel.numpy()[:, None]) * (lobe.numpy() * direct)[:, None]
        shading = smooth[..., :3].clip(1e-3) + self.picture(direct[:, None] * key)
        return shading, smooth[..., 3:6].clip(0) * self.picture(self.reflectance), self.picture(gloss * key)

    def geometry(self) -> tuple[np.ndarray, np.ndarray]:
        """The shape network's six maps of shape, and its axes: those of a camera that looks straight at the subject."""
        camera, points = self.camera, self.points
        view = unit(camera.rays_at(camera.width / 2, camera.height / 2))
        right = unit(np.cross(view, [0, 1, 0]))
        axes = np.stack([right, np.cross(right, view), -view], 1)
        distance = points @ view
        behind = self.radiosity.tracer.first_hits(points - 2 * self.to_camera, self.to_camera)
        thickness = np.where(behind.face >= 0, behind.points @ view - distance, 0).clip(0)
        lengths = np.stack([distance - distance.mean(), thickness, points[:, 1] - self.radiosity.base[1]], 1)
        return self.picture(
            np.c_[self.normals @ axes, lengths * camera.focal[0] / (distance.mean() * camera.width)]
        ), axes

    def picture(self, values: np.ndarray) -> np.ndarray:
        planes = np.zeros((*self.inside.shape, values.shape[1]), np.float32)
        planes[self.inside] = values
        return planes
