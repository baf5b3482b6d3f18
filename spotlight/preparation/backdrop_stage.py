"""The stage of an object alone, on which every shadow ends inside the frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shadows.camera import Camera
from shadows.light import Light
from shadows.shadow_map import cone_directions
from spotlight.estimators.ground import USUAL_SPOT, flat_layout
from spotlight.estimators.layout import Layout
from spotlight.imaging.boxes import fitted, size_of
from spotlight.imaging.planes import distance_from, reframed, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.io import MAX_PIXELS, Picture
from spotlight.preparation.stage import build_stage
from spotlight.preparation.survey import ESTIMATED_PIXELS
from spotlight.scene import Scene, Stage, Subject

CLEAR_RIM = 0.01  # of the shorter side. At 1600 pixels it is a block of JPEG, whose ringing then spares the border.
FADE_PIXELS = 256**2
BEHIND_GLASS = 0.98
LOWEST_RAY = 0.05  # the sine of its elevation
SEEN_PENUMBRA = 0.85  # of a light's radius: what lies further out casts too little to see
# In the object's longer side:
GROWN_FADE = 0.08
NEAR_SHADE = 0.06  # how far round it the object darkens the ground under any light
MOST_GROWTH = 4.0


def backdrop_stage(background: Picture, camera: Camera, layout: Layout, subject: Subject, fade: float) -> Stage:
    """Shadows fade over the last `fade` pixels, or all the way from the object where the frame is closer than that."""
    stage = build_stage(background, None, camera, layout, subject, alone=True, photographed=False)
    size = stage.reach.shape[1], stage.reach.shape[0]
    small = fitted(*size, FADE_PIXELS)
    coverage = subject.surface.coverage.cpu().numpy()
    alpha = reframed(coverage, subject.box, stage.box, small, extend=False)
    away = resized(distance_from(alpha >= 0.1 * alpha.max()), *size) * (size[0] / small[0])
    rim = max(CLEAR_RIM * min(size), 1)
    x, y = (np.arange(count, dtype=np.float32) for count in size)
    across, down = ((np.minimum(each, each[::-1]) - rim).clip(1e-6) for each in (x, y[:, None]))
    to_frame = across * down / np.hypot(across, down)  # a minimum would crease the shadow toward the corners
    span = np.minimum(0.8 * (to_frame + away), fade * size[0] / size_of(stage.box)[0])
    reach = smoothstep(to_frame / (span + 1e-3), 0.01, 1)
    # Glass that was made see-through casts a solid's shadow, and most of that must not show through it.
    clear = smoothstep(coverage - resized(subject.alpha, *coverage.shape[::-1]), 0.1, 0.4)
    if clear.mean() > 0.01:
        reach *= 1 - BEHIND_GLASS * reframed(clear, subject.box, stage.box, size, extend=False)
    return replace(stage, reach=stage.reach.new_tensor(reach))


def with_room_for(scene: Scene, lights: Sequence[Light], below: float = 0.0) -> Scene:
    """The scene with each side of its frame moved out as far as these lights' shadows need, and no further.

    `below` is more room to keep under the object, as a share of its height.
    """
    camera, subject, old = scene.camera, scene.subject, scene.background
    own, length = np.reshape(subject.box, (2, 2)), max(size_of(subject.box))
    near = own + NEAR_SHADE * length * np.array([[-1], [1]]) + [[0, 0], [0, below * size_of(subject.box)[1]]]
    reached = np.concatenate([near, *(_shadow_corners(scene, light) for light in lights)])
    reached = reached.clip(own[0] - MOST_GROWTH * length, own[1] + MOST_GROWTH * length)
    spare = GROWN_FADE * length + CLEAR_RIM * np.ptp(reached, axis=0).min()
    size = np.array([camera.width, camera.height])
    margins = np.ceil([spare - reached.min(0), reached.max(0) + spare - size]).clip(0).astype(int)
    while (size + margins.sum(0)).prod() > MAX_PIXELS and margins.any():
        margins = margins * 9 // 10
    (left, top), (width, height) = margins[0].tolist(), (size + margins.sum(0)).tolist()

    background = old.blank(width, height, None if scene.transparent else old.linear((0, 0, 1, 1))[0, 0])
    camera = camera.cropped((-left, -top, width - left, height - top))
    layout = flat_layout(camera.resized(*fitted(width, height, ESTIMATED_PIXELS)), camera.pitch, USUAL_SPOT)
    subject = replace(subject, box=tuple((own + margins[0]).ravel().tolist()))
    stage = backdrop_stage(background, camera, layout, subject, GROWN_FADE * length)
    return replace(scene, background=background, camera=camera, layout=layout, stage=stage, subject=subject)


def _shadow_corners(scene: Scene, light: Light) -> np.ndarray:
    """(2, 2): the least and the greatest position in the picture that the shadow reaches."""
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rays = cone_directions(light, SEEN_PENUMBRA * np.stack([np.cos(turns), np.sin(turns)], 1))
    if rays[:, 1].max() <= 0:
        return np.empty((0, 2))
    vertices = scene.subject.caster.vertices[::5].cpu().numpy()[:, None]
    on_ground = vertices - rays * (vertices[..., 1:2] - scene.layout.ground) / rays[:, 1:2].clip(LOWEST_RAY)
    seen = scene.camera.project(on_ground.reshape(-1, 3))
    seen = seen[seen[:, 2] > 0, :2]
    return np.stack([seen.min(0), seen.max(0)]) if len(seen) else seen
