"""Inserted pieces with their mirror images in the floor or the table that they stand on."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from shadows.camera import Camera
from shadows.kernels import kernels_for
from shadows.vectors import bounds_of
from spotlight.composite.figure import Figure
from spotlight.imaging.boxes import Box, fitted, grown, size_of, slices, union
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import reframed, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.preparation.group import whole_depth
from spotlight.scene import Piece, Scene

PIXELS = 400 * 300
UNDERSIDE = 0.5  # what the camera does not see of a piece faces the floor, and is this much darker
BLURS = (0.003, 0.012, 0.035)  # in the pieces' heights: at the foot, a third of the way up, and at the top
SMEAR = 2.5  # a rough surface blurs this many times further downward than across
FAINTEST = 0.004


class Mirrored:
    def __init__(self, figure: Figure, scene: Scene, strengths: Sequence[float]) -> None:
        """`strengths` has the image's opacity at the foot, for each piece."""
        shown = [(piece, strength) for piece, strength in zip(scene.pieces, strengths, strict=True) if strength > 0]
        grounds = [_lowest(piece, scene).layout.ground for piece, _ in shown]
        boxes = [_box(piece, ground, scene.camera) for (piece, _), ground in zip(shown, grounds, strict=True)]
        self.box = box = union(figure.box, *boxes)
        own = np.zeros((*size_of(box)[::-1], 4), np.float32)
        own[slices(figure.box, box)] = np.dstack([figure.color(figure.box) * figure.alpha[..., None], figure.alpha])
        size = fitted(*size_of(box), PIXELS)
        small, view = resized(own, *size), scene.camera.cropped(box).resized(*size)
        colors = filled(small[..., :3] / np.maximum(small[..., 3:], 1e-6), small[..., 3] > 0.02)

        images = [_image(piece, ground, view, box, colors) for (piece, _), ground in zip(shown, grounds, strict=True)]
        nearest = np.argmax([nearness for _, nearness in images], 0)
        whole, mirrored = (0, 0, scene.camera.width, scene.camera.height), np.zeros_like(small)
        for index, ((piece, strength), (image, _)) in enumerate(zip(shown, images, strict=True)):
            surface = reframed(piece.scene.layout.on_ground, whole, box, size)
            mirrored += _roughened(image * (nearest == index)[..., None], piece, view) * (strength * surface)[..., None]
        mirrored *= mirrored[..., 3:] > FAINTEST
        own += resized(mirrored, *size_of(box)) * (1 - own[..., 3:])
        self.alpha = own[..., 3].clip(0, 1)
        self._color = own[..., :3] / np.maximum(own[..., 3:], 1e-9)

    def color(self, box: Box) -> np.ndarray:
        return self._color[slices(box, self.box)].copy()


def _lowest(piece: Piece, scene: Scene) -> Scene:
    """The scene of the piece that stands on the room's own surface, under this one."""
    carrier = next((other for other in scene.pieces if other.scene is piece.carrier), None)
    return piece.scene if carrier is None else _lowest(carrier, scene)


def _flipped(points: np.ndarray, ground: float) -> np.ndarray:
    return points * np.array([1, -1, 1], np.float32) + np.array([0, 2 * ground, 0], np.float32)


def _box(piece: Piece, ground: float, camera: Camera) -> Box:
    low, high = bounds_of(camera.project(_flipped(piece.scene.subject.caster.vertices.cpu().numpy(), ground))[:, :2])
    limit = (camera.width, camera.height)
    left, top, right, bottom = np.concatenate([low.clip(0, limit), high.clip(0, limit)]).astype(int).tolist()
    return grown((left, top, right, bottom), int(0.15 * (bottom - top)) + 1, *limit)


def _image(piece: Piece, ground: float, view: Camera, box: Box, colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its sharp mirror image: colour, coverage and height above the mirror (h, w, 5), and how near each point is."""
    subject = piece.scene.subject
    caster = subject.caster
    screen = view.project(_flipped(caster.vertices.cpu().numpy(), ground))
    screen[:, 2] = 1 / screen[:, 2].clip(1e-6)
    draw = kernels_for(caster.vertices.device).draw_faces
    corners = torch.as_tensor(screen, dtype=torch.float32, device=caster.vertices.device)
    nearness = draw(corners, caster, view.width, view.height)[1].cpu().numpy()
    covered = nearness > 0
    points = _flipped(view.unproject(1 / np.where(covered, nearness, 1)), ground)
    x, y, depth = (np.ascontiguousarray(each, np.float32) for each in np.moveaxis(view.project(points), -1, 0))
    front = reframed(piece.scene.derived(whole_depth), subject.box, box, (view.width, view.height))
    seen = cv2.remap(np.dstack([colors, front]), x - 0.5, y - 0.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    unseen = smoothstep((depth - seen[..., 3]) / caster.radius, 0.05, 0.2)
    color = seen[..., :3] * (1 - UNDERSIDE * unseen)[..., None]
    height = ((points[..., 1] - ground) / max(piece.bounds[1, 1] - ground, 1e-9)).clip(0, 1)
    return np.dstack([color, np.ones_like(height), height]) * covered[..., None], nearness


def _roughened(image: np.ndarray, piece: Piece, view: Camera) -> np.ndarray:
    """(h, w, 4): blurred and faded the more, the further each point is from the mirror."""
    caster, height = piece.scene.subject.caster, image[..., 4:]
    pixels = 2 * caster.radius * view.focal[0] / float(np.linalg.norm(caster.center))
    faded, total = image[..., :4] * (1 - 0.6 * height), np.zeros_like(image[..., :4])
    for blur, shares in zip(BLURS, np.eye(len(BLURS)), strict=True):
        part = (faded * np.interp(height, (0, 1 / 3, 1), shares)).astype(np.float32)
        total += cv2.GaussianBlur(part, (0, 0), sigmaX=max(blur * pixels, 0.5), sigmaY=max(SMEAR * blur * pixels, 0.5))
    return total
