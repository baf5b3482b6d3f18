"""The thing photographed: a model or a procedural shape, posed and painted anew."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from shadows.mesh import Material, Mesh
from shadows.model_files import load_mesh
from shadows.primitives import placed, standing
from shadows.vectors import unit
from spotlight.imaging.color import to_srgb
from spotlight.imaging.resizing import resized
from spotlight.training.photographs.assets import Assets
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.textures import object_texture, random_color

PROCEDURAL_SHARE = 0.14


def random_subject(rng: Generator, assets: Assets) -> Mesh:
    """It stands at the origin with its longest side 1. Some lie on their side, come in pairs or carry another."""
    if not assets.models or rng.random() < PROCEDURAL_SHARE:
        return random_object(rng)
    mesh = _model(rng, assets)
    width, height, depth = np.ptp(mesh.bounds, axis=0)
    if rng.random() < (0.4 if height < 0.3 * min(width, depth) else 0.06):
        mesh = placed(mesh, turn=(90, 0, 0))
    mesh = standing(placed(mesh, scale=np.exp(rng.normal(0, 0.1, 3)) * (rng.choice([-1, 1]), 1, 1)))
    if rng.random() < 0.07:
        sides = np.ptp(mesh.bounds, axis=0) * (1, 0, 1)
        step = sides * np.where(sides == sides[::2].min(), rng.uniform(1.05, 1.6), rng.uniform(-0.5, 0.5))
        mesh = Mesh.join([mesh, placed(mesh, step, turn=(0, rng.normal(0, 12), 0))])
    elif mesh.bounds[1, 1] < 0.6 and rng.random() < 0.15:
        middle = np.argsort(np.hypot(*mesh.vertices[:, ::2].T))[: len(mesh.vertices) // 10 + 1]
        top = (0, float(mesh.vertices[middle, 1].max()) - 0.02, 0)
        mesh = Mesh.join([mesh, placed(_model(rng, assets), top, rng.uniform(0.4, 0.9), (0, rng.uniform(0, 360), 0))])
    return standing(placed(standing(mesh), turn=(0, rng.uniform(0, 360), 0)))


def _model(rng: Generator, assets: Assets) -> Mesh:
    mesh = _painted(rng, standing(load_mesh(assets.model(rng))), assets)
    return standing(_tapered(rng, mesh) if rng.random() < 0.4 else mesh)


def _tapered(rng: Generator, mesh: Mesh) -> Mesh:
    """With another profile, or a few hundred models would be learnt by heart. Uprights stay symmetric."""
    height, taper, bulge = mesh.bounds[1, 1] + 1e-6, rng.normal(0, 0.25), rng.normal(0, 0.6)
    level = mesh.vertices[:, 1] / height - 0.5
    width, ones = np.exp(taper * level + bulge * level**2), np.ones_like(level)
    scale = np.stack([width, ones, width], 1)
    normals = mesh.normals / scale
    normals[:, 1] -= (taper + 2 * bulge * level) / height * (mesh.vertices * mesh.normals)[:, ::2].sum(1)
    return replace(mesh, vertices=(mesh.vertices * scale).astype(np.float32), normals=unit(normals).astype(np.float32))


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
    """Products are more often vivid or dark than natural things are."""
    kind = rng.random()
    if kind < 0.42:
        return rng.permutation([1, rng.random() ** 2, 0.08 * rng.random()]) * rng.uniform(0.2, 0.9)
    return random_color(rng) * (0.08 if kind < 0.55 else 0.3 if kind < 0.7 else 1)


def _recolored(rng: Generator, material: Material) -> Material:
    if material.color_texture is None:
        return material
    texture = material.color_texture[..., [*rng.permutation(3), 3]].copy()
    texture[..., :3] = texture[..., :3].clip(24, 240)  # no real paint is blacker or whiter
    tint = _paint(rng) ** 0.8 if rng.random() < 0.25 else np.ones(3)
    red, green, blue = (tint * material.color[:3]).tolist()
    return replace(material, color_texture=texture, color=(red, green, blue, 1))
