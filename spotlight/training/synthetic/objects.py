"""Random objects with legs, handles, hollows and thin parts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from shadows.mesh import Material, Mesh
from shadows.primitives import box, curve, lathe, placed, sheet, sphere, standing, tube
from shadows.vectors import unit
from spotlight.imaging.color import to_srgb
from spotlight.training.synthetic.textures import noise, object_texture


def random_object(rng: Generator) -> Mesh:
    """An object that stands at the origin, turned at random, with its longest side 1."""
    makers = list(_MAKERS)
    parts = makers[rng.choice(len(makers), p=list(_MAKERS.values()))](rng)
    palette = [_material(rng) for _ in range(rng.choice([1, 1, 2, 3, 4]))]
    painted = [
        replace(part, materials=(palette[rng.integers(len(palette))],), face_materials=part.face_materials * 0)
        for part in parts
    ]
    return standing(placed(_merge_materials(Mesh.join(painted)), turn=(0, rng.uniform(0, 360), 0)))


def _merge_materials(mesh: Mesh) -> Mesh:
    distinct = list(dict.fromkeys(mesh.materials))
    index = np.array([distinct.index(material) for material in mesh.materials], np.int32)
    return replace(mesh, materials=tuple(distinct), face_materials=index[mesh.face_materials])


def _material(rng: Generator) -> Material:
    texture = np.pad(to_srgb(object_texture(rng)), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    return Material(roughness=rng.uniform(0.22, 1), color_texture=(texture * 255 + 0.5).astype(np.uint8))


def _blob(rng: Generator, size: np.ndarray, relief: float, rings: int = 23) -> Mesh:
    """An ellipsoid with smooth lumps, and carved with wrinkles by `relief`."""
    directions = sphere(1, rings).vertices.reshape(rings + 1, -1, 3)
    radius = np.ones(directions.shape[:2])
    for _ in range(rng.integers(0, 9)):
        radius += rng.uniform(-0.25, 0.45) * np.exp((directions @ unit(rng.normal(size=3)) - 1) * rng.uniform(3, 30))
    wrinkles = noise(rng, 2 * rings, rng.uniform(1.4, 2.4), rng.choice([1, 4, 0.25]))
    wrinkles = np.pad(np.abs(wrinkles) if rng.random() < 0.5 else wrinkles, ((0, 0), (0, 1)), "wrap")[: rings + 1]
    radius += relief * wrinkles * (1 - directions[..., 1] ** 2)
    return sheet(directions * radius[..., None] * size)


def _limb(rng: Generator, controls: list, radius: float) -> Mesh:
    along = np.linspace(0, 1, 14)
    width = curve(rng.uniform(0.5, 1.4, (4, 1)), 14)[:, 0] * np.minimum((1 - along) * 8, 1) ** 0.5
    return tube(curve(controls, 14), radius * width + 1e-4)


def _creature(rng: Generator) -> list[Mesh]:
    size, relief = rng.uniform(0.17, 0.45, 3), rng.choice([0, 0, 0.03, 0.06, 0.1])
    parts = [_blob(rng, size, relief, 39 if relief else 23)]
    head = np.array([rng.uniform(0, 1.3) * size[0], size[1] * rng.uniform(0.8, 1.7), 0])
    head_size = rng.uniform(0.12, 0.25) * rng.uniform(0.8, 1.2, 3)
    if rng.random() < 0.85:
        parts += [placed(_blob(rng, head_size, relief), head), _limb(rng, [head * 0.3, head], head_size.min() * 0.7)]
        for _ in range(rng.integers(0, 5)):
            at = head + unit(rng.normal(size=3)) * head_size
            parts.append(placed(_blob(rng, rng.uniform(0.02, 0.1, 3), 0, 9), at, turn=rng.uniform(0, 90, 3)))
    length, radius = rng.uniform(0.1, 0.55), rng.uniform(0.04, 0.11)
    for x in ([], [0], [-0.65, 0.65])[rng.integers(3)]:
        for z in (-0.55, 0.55):
            hip = np.array([x, 0, z]) * size
            foot = hip + np.array([rng.normal(0, 0.06), -size[1] - length, 0])
            parts.append(_limb(rng, [hip, (hip + foot) / 2 + rng.normal(0, 0.07, 3), foot], radius))
    for _ in range(rng.integers(0, 5)):
        root = unit(rng.normal(size=3)) * size
        tip = np.maximum(root * 1.4 + rng.normal(0, 0.2, 3), [-9, -size[1], -9])
        lump = placed(_blob(rng, rng.uniform(0.05, 0.2, 3), relief, 13), root * 0.8, turn=rng.uniform(0, 90, 3))
        parts.append(lump if rng.random() < 0.5 else _limb(rng, [root * 0.6, root * 1.6, tip], radius))
    return parts


def _lump(rng: Generator) -> list[Mesh]:
    """Fruit, stones, bags and shoes; cut flat where they rest."""
    size = rng.uniform(0.15, 0.5, 3)
    body = _blob(rng, size, rng.choice([0, 0.02, 0.07]), 35)
    grid = np.maximum(body.vertices, [-9, -size[1] * rng.uniform(0.1, 1), -9]).reshape(36, -1, 3)
    parts, top = [sheet(grid)], np.array([0, size[1], 0])
    if rng.random() < 0.4:
        parts.append(placed(_blob(rng, size * rng.uniform(0.4, 0.8, 3), 0.03), size * [rng.uniform(0, 0.6), 0.7, 0]))
    if rng.random() < 0.3:
        reach = size * [0.7, 0, 0]
        parts.append(tube(curve([top / 2 - reach, top * 2 - reach, top * 2 + reach, top / 2 + reach]), 0.025))
    return parts


def _vessel(rng: Generator) -> list[Mesh]:
    """Bottles, cans, cups, vases and teapots."""
    width, count = rng.uniform(0.15, 0.75), 30
    heights = np.linspace(0, 1, count)
    radii = curve(rng.uniform([0.4, 0.8, 0.6, 0.2], [1.0, 1.5, 1.5, 1.1])[:, None], count)[:, 0]
    if rng.random() < 0.45:
        radii = np.linspace(rng.choice([1, rng.uniform(0.6, 1)]), 1, count)
    if rng.random() < 0.45:
        shoulder = np.clip((heights - rng.uniform(0.5, 0.8)) / rng.uniform(0.05, 0.25), 0, 1)
        radii = radii * (1 - rng.uniform(0.4, 0.75) * shoulder**2 * (3 - 2 * shoulder))
    radii = radii * width * (1 + (rng.random(count) < rng.choice([0, 0.12])) * rng.uniform(-0.08, 0.08))
    rim, floor = radii[-1], rng.choice([1, 1.05, 0.95, 0.5])
    inner = min(rim, radii[count // 2 :].min()) * 0.85 if floor < 0.9 else rim * 0.85
    profile = np.r_[0, radii[0] * 0.95, radii, rim * 0.98, rim * 0.9, inner, 0]
    parts = [lathe(profile, np.r_[0, 0, heights * 0.98 + 0.01, 1, 1, floor, floor], 28)]
    side = radii[count // 2]
    if rng.random() < 0.4:
        out = side + rng.uniform(0.25, 0.5)
        handle = [[radii[24] * 0.9, 0.82, 0], [out, 1, 0], [out, 0.2, 0], [radii[8] * 0.9, 0.27, 0]]
        parts.append(tube(curve(handle, 16), rng.uniform(0.025, 0.06)))
    if rng.random() < 0.25:
        spout = [[-side * 0.7, 0.35, 0], [-side - 0.3, 0.35, 0], [-side - 0.15, 0.8, 0], [-side - 0.4, 0.9, 0]]
        parts.append(tube(curve(spout), np.linspace(0.12, 0.04, 12)))
    if floor >= 1 and rng.random() < 0.6:
        parts.append(placed(_blob(rng, rng.uniform(0.3, 0.9, 3) * min(rim, 0.2), 0, 9), (0, 1.05, 0)))
    if rng.random() < 0.1:
        parts = [placed(part, turn=(0, 0, 90)) for part in parts[:1]]
    return parts


def _legs(rng: Generator, width: float, depth: float, height: float) -> list[Mesh]:
    thickness, splay, square = rng.uniform(0.018, 0.05), rng.choice([1, 1, 1.15]), rng.random() < 0.5
    legs = []
    for corner in np.array([[1, 0, 1], [1, 0, -1], [-1, 0, 1], [-1, 0, -1]]):
        foot = corner * [width / 2 - 1.5 * thickness, 0, depth / 2 - 1.5 * thickness]
        top = foot + np.array([0, height, 0])
        if square:
            legs.append(placed(box((2 * thickness, height, 2 * thickness), 0.2), (foot + top) / 2))
        else:
            legs.append(tube(curve([foot * splay, top], 4), thickness * np.linspace(0.7, 1.1, 4), 8))
    return legs


def _furniture(rng: Generator) -> list[Mesh]:
    """Tables, stools, chairs and sofas."""
    width, depth = rng.uniform(0.5, 1.5), rng.uniform(0.45, 0.9)
    soft = rng.random() < 0.45
    height, slab = (rng.uniform(0.04, 0.4), rng.uniform(0.1, 0.3)) if soft else rng.uniform([0.3, 0.03], [0.9, 0.1])
    rounding, seat = rng.uniform(0.4, 1) if soft else rng.uniform(0, 0.4), height + slab
    pieces = rng.integers(1, 4) if soft else 1
    parts = _legs(rng, width, depth, height)
    for x in (np.arange(pieces) + 0.5) / pieces - 0.5:
        parts.append(placed(box((width / pieces, slab, depth), rounding), (x * width, height + slab / 2, 0)))
    if not soft and rng.random() < 0.25:
        top = lathe(np.array([0, 0.68, 0.7, 0.7, 0.68, 0]), np.array([0, 0, 0.1, 0.9, 1, 1]))
        parts[-1] = placed(top, (0, height, 0), np.array([width, slab, depth]))
    if rng.random() < (0.9 if soft else 0.45):
        back, gap = rng.uniform(0.3, 0.7), rng.choice([0, rng.uniform(0.2, 0.7)])
        rest = box((width, back * (1 - gap), min(slab, 0.18)), rounding)
        parts.append(placed(rest, (0, seat + back * (1 + gap) / 2, -depth * 0.47), turn=(rng.uniform(-12, 0), 0, 0)))
        for x in np.linspace(-0.4, 0.4, rng.integers(2, 6)) * width:
            parts.append(tube(curve([[x, height, -depth * 0.47], [x, seat + back * 0.8, -depth * 0.5]], 3), 0.02, 8))
        for x in (-0.5, 0.5) if soft and rng.random() < 0.6 else ():
            parts.append(placed(box((0.14, slab + 0.2, depth), rounding), (x * width, height + slab / 2 + 0.1, 0)))
    return parts


def _boxes(rng: Generator) -> list[Mesh]:
    """Cartons, cabinets, appliances and stacks."""
    size, lift = rng.uniform(0.25, 1, 3), rng.choice([0, 0, rng.uniform(0.03, 0.2)])
    parts = _legs(rng, size[0], size[2], lift) if lift else []
    rounding = rng.choice([0.02, 0.05, 0.15, rng.random()])
    parts.append(placed(box(size, rounding), (0, lift + size[1] / 2, 0)))
    for _ in range(rng.choice([0, 0, 2, 5, 9])):
        panel = size * [rng.uniform(0.05, 0.45), rng.uniform(0.05, 0.45), 0] + [0, 0, rng.uniform(0.02, 0.08)]
        at = size * [rng.uniform(-0.25, 0.25), rng.uniform(0.25, 0.75), rng.choice([-0.5, 0.5])] + [0, lift, 0]
        parts.append(placed(box(panel, rng.random()), at))
    top = lift + size[1]
    for _ in range(rng.choice([0, 0, 1, 2])):
        size = size * rng.uniform([0.4, 0.05, 0.4], [1.15, 0.9, 1.15])
        at = (rng.normal(0, 0.04), top + size[1] / 2, rng.normal(0, 0.04))
        parts.append(placed(box(size, rounding), at, turn=(0, rng.choice([0, rng.uniform(0, 90)]), 0)))
        top += size[1]
    return parts


def _plant(rng: Generator) -> list[Mesh]:
    pot, width = rng.uniform(0.15, 0.4), rng.uniform(0.1, 0.22)
    parts = [lathe(width * np.array([0, 0.65, 0.7, 1, 0.98, 0.9, 0]), pot * np.array([0, 0, 0.03, 0.97, 1, 0.9, 0.9]))]
    stem = curve([[0, pot * 0.8, 0], rng.normal([0, pot + 0.2, 0], 0.04), rng.normal([0, pot + 0.4, 0], 0.08)])
    parts.append(tube(stem, rng.uniform(0.01, 0.04), 8))
    length, breadth = rng.uniform(0.15, 0.5), rng.uniform(0.015, 0.08)
    for _ in range(rng.integers(5, 30)):
        root, out = stem[rng.integers(3, 12)], unit(rng.normal([0, 0.7, 0], [1, 0.5, 1])) * length
        spine = curve([root, root + out * [0.5, 0.9, 0.5], root + out], 7)
        across = unit(np.cross(out, rng.normal([0, 1, 0], 0.4))) * np.sin(np.linspace(0.15, 3, 7))[:, None] * breadth
        parts.append(sheet(np.stack([spine - across, spine - [0, breadth * 0.3, 0], spine + across], 1)))
    return parts


def _vehicle(rng: Generator) -> list[Mesh]:
    """Cars, toys and bicycles."""
    wheel, thin = rng.uniform(0.07, 0.25), rng.random() < 0.25
    width, height = 0.0 if thin else rng.uniform(0.35, 0.6), rng.uniform(0.15, 0.35)
    angle = np.linspace(0, 2 * np.pi, 21)
    ring = np.stack([np.cos(angle), np.sin(angle), angle * 0], 1)
    tyre = tube(ring * 0.27, 0.025, 8) if thin else tube(ring * wheel * 0.6, wheel * 0.45, 8)
    parts = [placed(tyre, (x, 0, z)) for x in (-0.36, 0.36) for z in {-width / 2, width / 2}]
    if thin:
        joints = np.r_[[[-0.36, 0, 0]], rng.uniform([-0.3, 0, -0.05], [0.3, 0.55, 0.05], (4, 3)), [[0.36, 0, 0]]]
        return parts + [tube(curve(joints[[i, j]], 3), 0.02, 8) for i in range(6) for j in range(i + 1, min(i + 3, 6))]
    parts.append(placed(box((1.1, height, width), rng.uniform(0.3, 1)), (0, height / 2 - wheel * 0.3, 0)))
    cabin = np.array([rng.uniform(0.4, 0.7), height * 1.4, width * 0.9])
    roof = box(cabin, 0.7) if rng.random() < 0.5 else _blob(rng, cabin * 0.55, 0)
    return [*parts, placed(roof, (rng.uniform(-0.15, 0.15), height * 0.9, 0))]


_MAKERS: dict[Callable[[Generator], list[Mesh]], float] = {
    _creature: 0.24,
    _lump: 0.13,
    _vessel: 0.19,
    _furniture: 0.17,
    _boxes: 0.15,
    _plant: 0.05,
    _vehicle: 0.07,
}
