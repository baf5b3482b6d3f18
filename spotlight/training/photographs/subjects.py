"""The thing photographed: a model or a procedural shape, posed and painted anew."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from shadows.mesh import Material, Mesh
from shadows.model_files import load_mesh
from shadows.primitives import placed, standing
from spotlight.imaging.color import to_srgb
from spotlight.imaging.resizing import resized
from spotlight.training.photographs.assets import Assets
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.textures import object_texture, random_color

PROCEDURAL_SHARE = 0.14


def random_subject(rng: Generator, assets: Assets) -> Mesh:
    """It stands at the origin with its longest side 1. Some lie on their side, and some come in pairs."""
    if not assets.models or rng.random() < PROCEDURAL_SHARE:
        return random_object(rng)
    mesh = standing(_painted(rng, standing(load_mesh(assets.model(rng))), assets))
    width, height, depth = np.ptp(mesh.bounds, axis=0)
    if rng.random() < (0.4 if height < 0.3 * min(width, depth) else 0.06):
        mesh = placed(mesh, turn=(90, 0, 0))
    mesh = standing(placed(mesh, scale=np.exp(rng.normal(0, 0.1, 3)) * (rng.choice([-1, 1]), 1, 1)))
    if rng.random() < 0.07:
        sides = np.ptp(mesh.bounds, axis=0) * (1, 0, 1)
        step = sides * np.where(sides == sides[::2].min(), rng.uniform(1.05, 1.6), rng.uniform(-0.5, 0.5))
        mesh = Mesh.join([mesh, placed(mesh, step, turn=(0, rng.normal(0, 12), 0))])
    return standing(placed(standing(mesh), turn=(0, rng.uniform(0, 360), 0)))


def _painted(rng: Generator, mesh: Mesh, assets: Assets) -> Mesh:
    textures = [material.color_texture for material in mesh.materials]
    patterned = any(texture is not None and texture[::8, ::8, :3].std((0, 1)).max() > 6 for texture in textures)
    if patterned and rng.random() < 0.75:
        return replace(mesh, materials=tuple(_recolored(rng, material) for material in mesh.materials))
    kind = rng.random()
    if kind < 0.4:
        linear = np.tile(_paint(rng), (2, 2, 1))
    else:
        linear = object_texture(rng) if kind < 0.88 else resized(assets.surface(rng), 128, 128)
    texture = np.pad(to_srgb(linear.clip(0.01, 0.9)), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    # A model's own coordinates may point at swatches, so a print is projected from one side.
    angle = rng.uniform(0, np.pi)
    uv = mesh.vertices @ np.array([[np.cos(angle), 0], [0, -1], [np.sin(angle), rng.uniform(-0.3, 0.3)]])
    material = Material(color_texture=(texture * 255 + 0.5).astype(np.uint8))
    return Mesh.build(mesh.vertices, mesh.faces, mesh.normals, uv * rng.uniform(0.7, 1.6) + 0.5, material=material)


def _paint(rng: Generator) -> np.ndarray:
    """Products are more often vivid or black than natural things are."""
    kind = rng.random()
    if kind < 0.5:
        return rng.permutation([1, rng.random() ** 2, 0.08 * rng.random()]) * rng.uniform(0.2, 0.9)
    return random_color(rng) * (0.08 if kind < 0.62 else 1)


def _recolored(rng: Generator, material: Material) -> Material:
    if material.color_texture is None:
        return material
    texture = material.color_texture[..., [*rng.permutation(3), 3]].copy()
    texture[..., :3] = texture[..., :3].clip(24, 240)  # no real paint is blacker or whiter
    tint = _paint(rng) ** 0.8 if rng.random() < 0.25 else np.ones(3)
    red, green, blue = (tint * material.color[:3]).tolist()
    return replace(material, color_texture=texture, color=(red, green, blue, 1))
