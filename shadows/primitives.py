"""Simple shapes built in code, y up."""

import numpy as np

from shadows.mesh import Mesh
from shadows.vectors import unit


def grid_faces(rows: int, columns: int) -> np.ndarray:
    """(rows − 1, columns − 1, 2, 3): two triangles for each cell of a grid of vertices."""
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1]
    return corner[..., None, None] + np.array([[0, columns, 1], [1, columns, columns + 1]])


def sheet(points: np.ndarray, normals: np.ndarray | None = None) -> Mesh:
    """A smooth surface through a (rows, columns, 3) grid, with one copy of a texture stretched over it."""
    rows, columns = points.shape[:2]
    if normals is None:
        normals = unit(np.cross(*np.gradient(points, axis=(0, 1))))
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(1, 0, rows)), -1)
    faces = grid_faces(rows, columns).reshape(-1, 3)
    return Mesh.build(points.reshape(-1, 3), faces, normals.reshape(-1, 3), uv.reshape(-1, 2))


def lathe(radii: np.ndarray, heights: np.ndarray, sides: int = 32) -> Mesh:
    """A profile turned about the vertical axis."""
    angle = np.linspace(0, 2 * np.pi, sides + 1)

    def turned(outward: np.ndarray, upward: np.ndarray) -> np.ndarray:
        across, along = np.outer(outward, np.sin(angle)), np.outer(outward, np.cos(angle))
        return np.stack([across, np.broadcast_to(upward[:, None], across.shape), along], -1)

    return sheet(turned(radii, heights), unit(turned(np.gradient(heights), -np.gradient(radii))))


def sphere(radius: float = 1.0, rings: int = 24) -> Mesh:
    angle = np.linspace(0, np.pi, rings + 1)
    return lathe(radius * np.sin(angle), -radius * np.cos(angle), 2 * rings)


def box(size: np.ndarray | tuple[float, float, float], rounding: float = 0.0) -> Mesh:
    """A box about the origin. `rounding`, 0 to 1, is its edges' radius as a share of half the shortest side."""
    half = np.asarray(size) / 2
    radius = max(rounding, 1e-3) * half.min()
    inner, steps = half - radius, radius * np.array([0, 0.42, 1])
    ticks = [np.concatenate([-extent - steps[::-1], extent + steps]) for extent in inner]
    sides = []
    for axis, down, across in ((0, 1, 2), (2, 1, 0), (1, 2, 0)):
        for sign in (-1, 1):
            points = np.full((6, 6, 3), sign * half[axis])
            points[..., down], points[..., across] = ticks[down][:, None], ticks[across]
            core = np.clip(points, -inner, inner)
            sides.append(sheet(core + radius * unit(points - core), unit(points - core)))
            sides[-1].uv[:] = (points[..., [across, down]] / half[[across, down]] * [0.5, -0.5] + 0.5).reshape(-1, 2)
    return Mesh.join(sides)


def tube(path: np.ndarray, radii: np.ndarray | float, sides: int = 12) -> Mesh:
    """A round pipe along (N, 3) points, open at its ends."""
    forward = unit(np.gradient(path, axis=0))
    least_followed = np.linalg.eigh(forward.T @ forward)[1][:, 0]
    across = unit(np.cross(forward, least_followed))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = across[:, None] * np.cos(angle) + np.cross(forward, across)[:, None] * np.sin(angle)
    return sheet(path[:, None] + ring * np.reshape(radii, (-1, 1, 1)))


def curve(controls: np.ndarray | list, count: int = 12) -> np.ndarray:
    """(count, D) points on the Bézier curve of the given control points."""
    points = np.asarray(controls, float)[:, None]
    along = np.linspace(0, 1, count)[:, None]
    while len(points) > 1:
        points = points[:-1] * (1 - along) + points[1:] * along
    return points[0]


def placed(
    mesh: Mesh,
    at: np.ndarray | tuple[float, float, float] = (0, 0, 0),
    scale: np.ndarray | float = 1.0,
    turn: np.ndarray | tuple[float, float, float] = (0, 0, 0),
) -> Mesh:
    """Scale, turn (degrees about x, then y, then z) and move a mesh."""
    matrix = np.diag([*np.broadcast_to(scale, 3), 1.0])
    for (first, second), angle in zip(((1, 2), (2, 0), (0, 1)), np.radians(turn), strict=True):
        cos, sin = np.cos(angle), np.sin(angle)
        matrix[[first, second]] = np.array([[cos, -sin], [sin, cos]]) @ matrix[[first, second]]
    matrix[:3, 3] = at
    return mesh.transformed(matrix)


def standing(mesh: Mesh) -> Mesh:
    """The mesh with the centre of its base at the origin and its longest side 1."""
    low, high = mesh.bounds.astype(np.float64)
    size = (high - low).max()
    return placed(mesh, -np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2]) / size, 1 / size)
