"""A subject that does not stand: laid flat on the ground, or lifted off it. The camera sees it just as before."""

from dataclasses import replace

import cv2
import numpy as np

from shadows.camera import Camera
from shadows.triangles import Triangles
from spotlight.imaging.boxes import size_of
from spotlight.imaging.planes import blurred, distance_from, reframed
from spotlight.options import Stance
from spotlight.preparation.body import BODY_CELLS, LEAST_DIP, body
from spotlight.scene import Scene, Subject

# In the object's longer side:
THICKNESS = 0.04  # of a broad part that lies flat
HOVERS = (0.15, 0.45)  # the least and the most height of a floating object
GAP = 0.04  # between it and the ground straight below, as the camera sees them


def in_stance(scene: Scene, stance: Stance) -> Scene:
    """`scene` has its subject standing."""
    change = {"flat": _laid_flat, "floating": _lifted}.get(stance)
    subject = scene.subject if change is None else change(scene.subject, scene.camera, scene.layout.ground)
    return replace(scene, subject=subject, stance=stance)


def _laid_flat(subject: Subject, camera: Camera, ground: float) -> Subject:
    """A slab with rounded edges, in which a strap or a cable is no higher than it is wide."""
    (left, top, _, _), cells, surface = subject.box, 2 * BODY_CELLS, subject.surface
    side = max(size_of(subject.box)) + 4
    square = (left - 2, top - 2, left - 2 + side, top - 2 + side)
    view = camera.cropped(square).resized(cells, cells)
    alpha = reframed(subject.alpha, subject.box, square, (cells, cells), extend=False)
    inward = blurred(distance_from(alpha < 0.3 * alpha.max()), 1) / cells
    broad = blurred(cv2.dilate(inward, np.ones((cells // 8 + 1,) * 2, np.uint8)), 3)
    dip = np.maximum(-view.rays()[..., 1], LEAST_DIP)
    to_ground = -ground / dip
    width = float(np.average(to_ground, weights=alpha + 1e-9)) * cells / view.focal[0]
    heights = np.minimum(width * np.minimum(0.7 * broad, THICKNESS) * np.tanh(inward / 0.01 + 0.7), -ground / 2)
    depth = (to_ground - heights / dip).astype(np.float32)
    caster = Triangles.of(body(depth, to_ground - depth, alpha, view, ground), surface.depth.device)

    size = surface.depth.shape[1], surface.depth.shape[0]
    seen = surface.depth.new_tensor(reframed(depth, square, subject.box, size))
    points = surface.points * (seen / surface.depth)[..., None]
    return replace(subject, surface=replace(surface, depth=seen, points=points), caster=caster)


def _lifted(subject: Subject, camera: Camera, ground: float) -> Subject:
    """Shrunk toward the camera, which is above the ground, until it is seen clear of its own footprint."""
    surface, caster = subject.surface, subject.caster
    length = float(surface.depth[surface.coverage > 0].median()) * max(size_of(subject.box)) / camera.focal[0]
    vertices, clear = caster.vertices.cpu().numpy(), subject.box[3] + GAP * max(size_of(subject.box))
    for hover in np.linspace(*HOVERS, 7).tolist():
        scale = 1 / (1 + hover * length / -ground)
        if camera.project(vertices * (scale, 0, scale) + (0, ground, 0))[:, 1].min() > clear:
            break
    surface = replace(surface, depth=surface.depth * scale, points=surface.points * scale)
    return replace(subject, surface=surface, caster=caster.moved_to(caster.vertices * scale))
