"""The surface that the object stands on, the camera's tilt, and a clean receiver for shadows."""

from dataclasses import dataclass, replace

import numpy as np

from shadows.camera import Camera
from shadows.receiver import FAR, ground_depth, normals_from_points
from shadows.vectors import unit
from spotlight.estimators.layout import Layout
from spotlight.estimators.regions import distance_inside
from spotlight.imaging.boxes import fitted
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, distance_from, smoothstep
from spotlight.imaging.resizing import resized

Fractions = tuple[float, float]

USUAL_SPOT = (0.5, 0.78)
USUAL_PITCH = 15.0
LEAST_LOOK_DOWN = 7.0  # degrees at the object's foot; any flatter, and the ground there runs off to infinity
DISTANT = (10, 20)  # metres
UP = np.array([0, 1, 0], np.float32)


@dataclass(frozen=True)
class Plane:
    up: np.ndarray  # (3,), unit, in camera axes
    height: float  # of the camera above it


def flat_layout(camera: Camera, pitch: float | None, foot: Fractions, guess: float = USUAL_PITCH) -> Layout:
    """An endless level ground, one unit below the camera."""
    camera = looking_down(replace(camera, pitch=guess), foot) if pitch is None else replace(camera, pitch=pitch)
    depth = ground_depth(camera)
    on_ground = (depth < FAR / 2).astype(np.float32)
    return Layout(camera, depth, np.tile(UP, (*depth.shape, 1)), on_ground, -1.0, measured=False)


def layout_from_depth(
    depth: np.ndarray,
    camera: Camera,
    *,
    pitch: float | None,
    foot: Fractions | None,
    hidden: np.ndarray | None = None,
    normals: np.ndarray | None = None,
    measured: bool = False,
    hint: tuple[float, float] = (0, 0),
    roll: float = 0.0,
) -> Layout:
    """`camera` is untilted and has the maps' size. `hidden` marks an object that is not part of the background.

    `hint` is a second opinion of the pitch, and its weight. `roll` serves where the depth does not tell it.
    """
    known = np.ones(depth.shape, bool) if hidden is None else _clear_of(hidden, measured)
    plane = support_plane(depth, camera, foot, known, pitch if measured else None)
    tilt = {"pitch": float(np.degrees(np.arcsin(plane.up[2]))), "roll": roll}
    if pitch is not None:
        tilt["pitch"] = pitch
    elif measured:  # an estimate's roll is mostly error, and most pictures are level
        tilt["roll"] = float(np.degrees(np.arctan2(plane.up[0], plane.up[1])))
    else:
        tilt["pitch"] += hint[1] * (hint[0] - tilt["pitch"])
    level = replace(camera, **tilt)  # type: ignore[arg-type]
    if pitch is None and not measured:
        level = looking_down(level, foot or USUAL_SPOT)

    points = camera.unproject(depth)
    above = points @ plane.up / plane.height + 1
    scale = max(depth.shape) / 512
    if measured:
        on_ground = smoothstep(np.abs(above), 0.02, 0.01)
        clear = on_ground > 0.5
    else:
        facing_up = blurred(_smooth_normals(points, scale) @ plane.up, 2 * scale)
        # An estimated floor is bent, so what faces up counts as ground even a little off the plane.
        on_ground = smoothstep(np.abs(above), 0.3, 0.15) * smoothstep(facing_up, 0.6, 0.85)
        on_ground = np.maximum(on_ground, smoothstep(np.abs(above), 0.03, 0.015) * smoothstep(facing_up, 0.2, 0.5))
        clear = (np.abs(above) < 0.08) & (facing_up > 0.92)
    on_ground = filled(on_ground, known) * smoothstep(-level.rays()[..., 1], 0.01, 0.04)
    depth = 1 / filled(1 / depth, known)
    if not measured:  # a depth model puts the sky just behind the last thing it knows, where it would catch shadows
        depth *= 1 + 4 * smoothstep(depth, *DISTANT) * smoothstep(level.rays()[..., 1], -0.06, -0.01)
    height = plane.height
    if not measured:  # under the new tilt the foot must stay as far away as it was
        ray = camera.rays_at(*np.multiply(foot or USUAL_SPOT, depth.shape[::-1]))
        height *= max(-(level.to_level @ ray)[1], 0.03) / max(-ray @ plane.up, 0.03)
    flat = ground_depth(level, height)
    depth = np.where(known | (on_ground < 0.5), depth, flat) if measured else _flattened(depth, flat, on_ground, known)
    if normals is not None:
        normals = unit(filled(normals @ level.to_level.T, known))
    elif measured:
        normals = normals_from_points(level.unproject(depth))
    else:
        normals = _smooth_normals(level.unproject(depth), 2 * scale)
        normals = unit(normals + on_ground[..., None] * (UP - normals))
    depth, on_ground = depth.astype(np.float32), on_ground.astype(np.float32)
    return Layout(level, depth, normals, on_ground, -float(height), measured, clear & (on_ground > 0.5))


def support_plane(
    depth: np.ndarray, camera: Camera, foot: Fractions | None, known: np.ndarray, pitch: float | None = None
) -> Plane:
    """The roughly level plane that best explains the depth round the object's foot, or else the lower picture."""
    size = fitted(camera.width, camera.height, 96 * 96)
    points = camera.resized(*size).unproject(1 / resized(1 / depth, *size))
    normals = normals_from_points(points).reshape(-1, 3)
    x, y = np.meshgrid(*((np.arange(count) + 0.5) / count for count in size))
    at, spread = (USUAL_SPOT, 0.3) if foot is None else (foot, 0.13)
    away = ((x - at[0]) ** 2 + (y - at[1]) ** 2).ravel() / spread**2
    weights = (resized(known.astype(np.float32), *size).ravel() > 0.9) / (1 + away) ** 2
    points = points.reshape(-1, 3)
    expected = UP @ replace(camera, pitch=USUAL_PITCH if pitch is None else pitch).to_level
    level = (np.abs(normals[:, 0]) < 0.35) & (normals @ expected > (0.55 if pitch is None else 0.9))
    level &= (np.einsum("ij,ij->i", normals, points) < 0) & (weights > 0)
    if level.sum() < 12:  # no level surface shows: suppose one through the foot
        ray = camera.rays_at(at[0] * camera.width, at[1] * camera.height)
        return Plane(expected, float(-points[away.argmin(), 2] * max(-ray @ expected, 0.1)))

    seeds = np.random.default_rng(0).choice(np.flatnonzero(level), 96, p=weights[level] / weights[level].sum())
    ups = normals[seeds]
    heights = -np.einsum("ij,ij->i", ups, points[seeds])

    def support(up: np.ndarray, height: np.ndarray | float) -> np.ndarray:
        return np.exp(-(((points @ up / height + 1) / 0.035) ** 2)) * (normals @ up > 0.85)

    best = (weights @ support(ups.T, heights)).argmax()
    plane = Plane(ups[best], float(heights[best]))
    for _ in range(4):
        trust = (support(plane.up, plane.height) * np.sqrt(weights))[:, None]
        if (trust > 1e-3).sum() < 12:
            break
        scaled_up = np.linalg.lstsq(points * trust, -trust[:, 0])[0]
        plane = Plane(unit(scaled_up).astype(np.float32), float(1 / np.linalg.norm(scaled_up)))
    return plane


def clearest_spot(layout: Layout) -> Fractions:
    """An open place on the ground, toward the lower middle of the picture."""
    height, width = layout.depth.shape
    room = distance_inside(layout.on_ground > 0.5 if layout.clear is None else layout.clear) / max(height, width)
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    appeal = np.minimum(room, 0.1) * np.exp(-((x - USUAL_SPOT[0]) ** 2 + (y - USUAL_SPOT[1]) ** 2) / 0.1)
    return (float(x.flat[appeal.argmax()]), float(y.flat[appeal.argmax()])) if appeal.max() > 0 else USUAL_SPOT


def looking_down(camera: Camera, foot: Fractions, least: float = LEAST_LOOK_DOWN) -> Camera:
    """The camera, tilted further if need be to put the horizon clear above the foot."""
    below_axis = np.degrees(np.arctan2(foot[1] * camera.height - camera.center[1], camera.focal[1]))
    return replace(camera, pitch=max(camera.pitch, float(least - below_axis)))


def _clear_of(hidden: np.ndarray, measured: bool) -> np.ndarray:
    """A depth model smears an object into its surroundings, so those are unknown too."""
    clear = distance_from(hidden > 0.1) > (1 if measured else 0.025 * max(hidden.shape))
    return clear if clear.any() else np.ones_like(clear)


def _smooth_normals(points: np.ndarray, sigma: float) -> np.ndarray:
    return unit(blurred(normals_from_points(blurred(points, sigma)), sigma))


def _flattened(depth: np.ndarray, flat: np.ndarray, on_ground: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Put the ground on its plane, and move what stands on it by as much, so that walls still meet the floor."""
    shift = np.log(flat / depth).clip(-1.5, 1.5).astype(np.float32)
    sure = (on_ground > 0.9) & known
    rows = np.where(sure, np.arange(len(depth))[:, None], len(depth))
    below = np.minimum.accumulate(rows[::-1])[::-1]
    carried = filled(np.take_along_axis(shift, below.clip(max=len(depth) - 1), 0), below < len(depth))
    # Column by column it is ragged, and would crease the walls.
    broad = blurred(resized(carried, 32, 32), 4)
    moved = depth * np.exp(resized(broad, *depth.shape[::-1]))
    return 1 / (on_ground / flat + (1 - on_ground) / moved)
