from dataclasses import replace

import numpy as np
import pytest

from shadows import Camera, Material, Mesh, rasterize
from shadows.primitives import box, placed
from spotlight import prepare_room
from spotlight.imaging.color import to_srgb

CAMERA = Camera.from_fov(192, 144, 60, pitch=20)
FLOOR = -1.5


def _block(size, at=(0, 0, 0), color=(0.6, 0.6, 0.6), **material):
    """With the middle of its base at `at`."""
    mesh = placed(box(size), np.add(at, (0, size[1] / 2, 0)))
    return replace(mesh, materials=(Material((*color, 1), **{"roughness": 1, **material}),) * len(mesh.materials))


class Built:
    """A room of blocks under even light, with its true maps."""

    camera, floor = CAMERA, FLOOR

    def __init__(self, *things, floor=(0.4, 0.4, 0.4), wall=(0.5, 0.5, 0.5), camera=CAMERA):
        shell = [_block((30, 0.1, 7.5), (0, FLOOR - 0.1, -4.25), floor), _block((30, 6, 0.1), (0, FLOOR, -7), wall)]
        self.camera, self.seen = camera, rasterize(Mesh.join([*shell, *things]), camera, 1)
        self.linear = self.seen.albedo.numpy().copy()
        normals = self.seen.normals.numpy() @ camera.to_level
        self.maps = {"depth": self.seen.depth.numpy(), "normals": normals, "fov": 60, "pitch": camera.pitch}

    def prepared(self, image=None, **options):
        return prepare_room(to_srgb(self.linear) if image is None else image, **self.maps | options)

    def at(self, x, height, z):
        """The place in the picture of a point so far above the floor."""
        return self.camera.project(np.array([x, FLOOR + height, z]))[:2] / (self.camera.width, self.camera.height)


@pytest.fixture(scope="package")
def block():
    return _block


@pytest.fixture(scope="package")
def build():
    return Built


@pytest.fixture(scope="package")
def bare():
    return Built()


@pytest.fixture(scope="package")
def room(bare):
    return bare.prepared()
