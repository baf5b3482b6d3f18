"""Our sample, made in code: a glazed teapot, and a room to put it in with its true maps."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from shadows.camera import Camera
from shadows.light import Light
from shadows.mesh import Material, Mesh
from shadows.primitives import curve, lathe, placed, standing, tube
from shadows.raster import Buffers, rasterize
from shadows.receiver import Receiver, cast_shadow
from shadows.vectors import unit
from spotlight.imaging.color import to_linear, to_srgb
from spotlight.imaging.resizing import resized
from spotlight.preparation import model
from spotlight.preparation.prepare import prepare
from spotlight.scene import Scene

WIDTH = 768
FOV, PITCH = 40.0, 19.0
FLOOR, WALL = -1.0, -2.55  # the floor's y and the wall's z, with the camera at the origin
AT, SIZE, YAW = (0.5, 0.77), 0.46, -8.0
PHOTO_LIGHT = Light(-50, 42, softness=7, strength=0.6)

GLAZE, CREAM, BRASS = (22, 112, 124), (246, 238, 220), (226, 170, 74)
OAK, PAINT = (200, 158, 114), (228, 220, 208)


@dataclass(frozen=True, eq=False)
class Room:
    """A wooden floor and a panelled wall under soft light."""

    image: np.ndarray  # (H, W, 3) uint8 sRGB
    depth: np.ndarray  # (H, W), along the view axis
    normals: np.ndarray  # (H, W, 3), signed, in camera axes
    albedo: np.ndarray  # (H, W, 3) float sRGB
    camera: Camera

    @property
    def maps(self) -> dict[str, Any]:
        """The options that tell `prepare` or `relight` all about the room, so that nothing is estimated."""
        return {"depth": self.depth, "normals": self.normals, "albedo": self.albedo, "fov": FOV, "pitch": PITCH}


def sample_scene(width: int = WIDTH, device: str | torch.device | None = None) -> Scene:
    """The teapot in the room, ready for `relight`."""
    room = sample_room(width)
    return prepare(room.image, insert=sample_model(), at=AT, size=SIZE, yaw=YAW, device=device, **room.maps)


def sample_room(width: int = WIDTH) -> Room:
    """The empty room, at 4:3."""
    camera = Camera.from_fov(width, width * 3 // 4, FOV, PITCH)
    fine = camera.resized(2 * camera.width, 2 * camera.height)
    fine_depth, fine_on_floor = _trace(fine)
    x, y, z = np.moveaxis(fine.unproject(fine_depth), -1, 0)
    height, out = y - FLOOR, z - WALL
    albedo = np.where(fine_on_floor[..., None], _planks(x, out), _panels(x, height))
    corner = 1 - 0.2 * np.exp(-(height + out) / 0.22)  # less of the room's light reaches the corner
    pool = 0.74 + 0.26 * np.exp(-(x**2 + height**2 + 0.5 * (out - 0.6) ** 2) / 1.3)
    linear = albedo * (corner * pool)[..., None]

    depth, on_floor = _trace(camera)
    normals = np.where(on_floor[..., None], *np.eye(3, dtype=np.float32)[1:]) @ camera.to_level
    linear, albedo = (resized(plane.astype(np.float32), camera.width, camera.height) for plane in (linear, albedo))
    return Room(_bytes(linear), depth, normals, to_srgb(albedo), camera)


def sample_model() -> Mesh:
    """The teapot: y up, its base at the origin, its lettering toward +z."""
    glaze, brass = _finish(GLAZE, roughness=0.22), _finish(BRASS, roughness=0.3)
    belly = _turned([(0.27, 0.03), (0.56, 0.08), (0.6, 0.56), (0.25, 0.67)], 40, 96)
    body = placed(belly, turn=(0, 180, 0))  # with the texture's seam at the back
    lid = _turned([(0.25, 0.67), (0.22, 0.74), (0.1, 0.77), (0, 0.77)], 16, 64)
    foot = _turned([(0.3, 0), (0.32, 0.02), (0.28, 0.05)], 8, 64)
    rim = _turned([(0.278, 0.656), (0.268, 0.684), (0.236, 0.69)], 8, 96)
    knob = _turned([(0.05, 0.764), (-0.02, 0.8), (0.11, 0.79), (0.07, 0.88), (0, 0.877)], 24, 32)
    neck = curve([(-0.38, 0.22, 0), (-0.78, 0.22, 0), (-0.58, 0.58, 0), (-0.82, 0.66, 0)], 32)
    spout = tube(neck, curve([(0.14,), (0.07,), (0.05,), (0.04,)], 32), sides=32)
    grip = curve([(0.32, 0.5, 0), (0.86, 0.78, 0), (0.95, 0.25, 0), (0.4, 0.17, 0)], 40)
    finishes = {
        Material(roughness=glaze.roughness, color_texture=_label()): [body],
        glaze: [lid, spout, tube(grip, 0.038, sides=24)],
        brass: [foot, rim, knob],
    }
    parts = [replace(part, materials=(finish,)) for finish, group in finishes.items() for part in group]
    return standing(Mesh.join(parts))


def sample_cutout(width: int = 512) -> np.ndarray:
    """The teapot alone under `PHOTO_LIGHT`: (H, W, 4) uint8 at 4:3, with room for a shadow round it."""
    camera = Camera.from_fov(width, width * 3 // 4, FOV, PITCH)
    _, surface, color = _lit_teapot(camera)
    return np.dstack([_bytes(color), (surface.coverage.numpy() * 255).round().astype(np.uint8)])


def sample_photo(width: int = WIDTH) -> tuple[np.ndarray, np.ndarray]:
    """The teapot already in the room, with its shadow from `PHOTO_LIGHT`: (H, W, 3) uint8, and its (H, W) mask."""
    room = sample_room(width)
    mesh, surface, color = _lit_teapot(room.camera)
    receiver = Receiver.from_depth(room.depth, room.camera, room.normals @ room.camera.to_level.T)
    shadow = cast_shadow(mesh, receiver, PHOTO_LIGHT).numpy()[..., None]
    behind, mask = to_linear(room.image) * (1 - PHOTO_LIGHT.strength * shadow), surface.coverage.numpy()
    return _bytes(behind + mask[..., None] * (color - behind)), mask.copy()


def _lit_teapot(camera: Camera) -> tuple[Mesh, Buffers, np.ndarray]:
    """Textbook shading, so that these inputs owe nothing to the networks that they are used to try."""
    mesh = model.stand(sample_model(), camera, FLOOR, AT, SIZE, YAW)
    surface = rasterize(mesh, camera)
    normals, toward = surface.normals.numpy(), np.array(PHOTO_LIGHT.direction, np.float32)
    ambient = (1 - PHOTO_LIGHT.strength) * (0.8 + 0.2 * normals[..., 1])
    direct = PHOTO_LIGHT.strength * (normals @ toward).clip(0) / toward[1]
    highlight = 0.5 * np.einsum("...i,...i", normals, unit(toward - unit(camera.rays()))).clip(0) ** 150
    return mesh, surface, 0.85 * surface.albedo.numpy() * (ambient + direct)[..., None] + highlight[..., None]


def _trace(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's depth, and whether it sees the floor."""
    rays = camera.rays()
    floor, wall = FLOOR / np.minimum(rays[..., 1], -1e-6), WALL / rays[..., 2]
    return np.minimum(floor, wall), floor < wall


def _planks(x: np.ndarray, along: np.ndarray) -> np.ndarray:
    plank, across = np.divmod(x / 0.2 + 0.35, 1)
    chance = np.sin(plank * 12.9898) * 437.585 % 1  # a fixed, random-looking number for each plank
    drift = across + 0.07 * np.sin(3.1 * along + 40 * chance) * np.sin(3 * across + 9 * chance) + 7 * chance
    grain = sum(np.sin(rate * drift + 2 * np.sin(0.37 * rate * drift + along)) / rate**0.3 for rate in (17, 43, 97))
    joints = np.exp(-((np.minimum(across, 1 - across) / 0.014) ** 2))
    tone = (0.88 + 0.2 * chance + 0.07 * grain) * (1 - 0.5 * joints)
    return _linear(OAK) * tone[..., None] ** np.array([1, 1.15, 1.3], np.float32)


def _panels(x: np.ndarray, height: np.ndarray) -> np.ndarray:
    grooves = np.exp(-(((x / 0.22 % 1 - 0.5) / 0.014) ** 2))
    skirting_edge = np.exp(-(((height - 0.13) / 0.004) ** 2))
    tone = np.where(height < 0.13, 1.14, 1 - 0.2 * grooves) * (1 - 0.3 * skirting_edge)
    return _linear(PAINT) * tone[..., None]


def _turned(profile: list[tuple[float, float]], rings: int, sides: int) -> Mesh:
    radii, heights = curve(profile, rings).T
    return lathe(radii, heights, sides)


def _label() -> np.ndarray:
    """The body's texture: glaze, with the name between two brass lines."""
    label = Image.new("RGBA", (2048, 512), GLAZE)
    pen = ImageDraw.Draw(label)
    for row in (168, 362):
        pen.line([(0, row), (label.width, row)], BRASS, width=7)
    font = ImageFont.load_default(112)
    pen.text((label.width / 2, 288), "SpotLight", CREAM, font, anchor="ms", stroke_width=2, stroke_fill=CREAM)
    return np.array(label)


def _finish(color: tuple[int, int, int], roughness: float) -> Material:
    red, green, blue = _linear(color).tolist()
    return Material((red, green, blue, 1.0), roughness)


def _linear(color: tuple[int, int, int]) -> np.ndarray:
    return to_linear(np.array(color, np.uint8))


def _bytes(linear: np.ndarray) -> np.ndarray:
    return (to_srgb(linear).clip(0, 1) * 255).round().astype(np.uint8)
