"""A drawn shadow: the light that it implies, and the guiding shadow that it becomes."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shadows.errors import InputError
from shadows.light import Light
from shadows.shadow_map import ShadowMaps
from spotlight.imaging.boxes import fitted, grown, size_of, union
from spotlight.imaging.planes import blurred, bounding_box, reframed
from spotlight.io import Picture, Source, read_mask
from spotlight.lighting.search import as_vectors, climbed, hard_shadows, sky_grid
from spotlight.scene import Scene

FAINTEST = 0.05
SEARCH_PIXELS = 128 * 96
MAP_SIZE = 96
GRID_STEP = 12.0
SOFTNESSES = (0.5, 1.5, 3, 5.7, 10, 16, 25, 40)
FAITHFUL = 0.95  # a drawing this like a rendered shadow is already plausible, and is kept as it is
UNLIKE = 0.3  # of a drawing, at least, must lie in the shadow that is found for it


def read_drawing(source: Source, picture: Picture) -> np.ndarray:
    """(H, W) at the picture's size; 1 is dark."""
    drawing = read_mask(source, (picture.height, picture.width), "shadow")
    if drawing.max() < FAINTEST:
        raise InputError("shadow is empty: nothing is drawn. Paint the shadow white on black.")
    if np.mean(drawing > 0.5) > 0.7:
        raise InputError("shadow covers most of the picture, since white is dark. Paint the shadow white on black.")
    return drawing


def as_guide(scene: Scene, drawing: np.ndarray) -> Tensor:
    """The drawing as it is, over the stage."""
    subject, stage = scene.subject, scene.stage
    size = stage.reach.shape[1], stage.reach.shape[0]
    shadow = reframed(drawing, (0, 0, scene.camera.width, scene.camera.height), stage.box, size)
    # A guide that was cleared from the object goes back under its outline, or a bright rim would show there.
    clear = 1 - reframed(subject.alpha, subject.box, stage.box, size, extend=False)
    beneath = blurred(shadow * clear, 1) / (blurred(clear**2, 1) + 1e-4)
    return torch.from_numpy(np.maximum(shadow, (shadow * clear + beneath * (1 - clear)).clip(0, 1))).to(scene.device)


def fit_drawing(
    scene: Scene, drawing: np.ndarray, look: dict[str, Any], usual: Light, as_drawn: bool = False
) -> tuple[Light, float, Tensor]:
    """The implied light, how much of the drawing it explains (0 to 1), and the guiding shadow.

    Unless `as_drawn`, a rough drawing is replaced by that light's own shadow. Its fields come from `look` or `usual`.
    """
    sheet = _Sheet(scene, drawing)
    grid = sky_grid(GRID_STEP, 8, 86)
    starts = grid[np.argsort(-sheet.rate(grid))[:3]]
    found = np.array([climbed(sheet.rate, start, GRID_STEP / 2, 0.4) for start in starts])
    light = Light(*found[sheet.rate(found).argmax()]).like(usual)
    likeness, softness = max((sheet.likeness(replace(light, softness=each)), each) for each in SOFTNESSES)
    if likeness >= FAITHFUL:
        return replace(replace(light, softness=softness), **look), likeness, as_guide(scene, drawing)
    covered = sheet.covered(light)
    light = replace(light, **look)
    if as_drawn:
        return light, covered, as_guide(scene, drawing)
    return light, covered, scene.stage.receiver.shadow(ShadowMaps.of_light(scene.subject.caster, light))


class _Sheet:
    """The drawing and the ground round it, small enough to try hundreds of lights on."""

    def __init__(self, scene: Scene, drawing: np.ndarray) -> None:
        subject, stage, self.caster = scene.subject, scene.stage, scene.subject.caster
        whole, extent = (0, 0, scene.camera.width, scene.camera.height), max(size_of(subject.box))
        # The margin shows up a shadow that runs on past the drawing.
        box = grown(union(bounding_box(drawing > FAINTEST * drawing.max()), subject.box), extent, *whole[2:])
        box = tuple(np.clip(box, stage.box[:2] * 2, stage.box[2:] * 2).tolist())
        size = fitted(*size_of(box), SEARCH_PIXELS)
        self.points, self.normals, self.footprints = (
            torch.from_numpy(reframed(values.cpu().numpy(), stage.box, box, size)).flatten(0, 1).to(scene.device)
            for values in vars(stage.receiver).values()
        )
        self.footprints = self.footprints * size_of(box)[0] / size[0]
        self.visible = 1 - reframed(subject.alpha, subject.box, box, size, extend=False)
        self.reach = reframed(stage.reach.cpu().numpy(), stage.box, box, size)
        self.drawing = np.minimum(reframed(drawing, whole, box, size), self.visible * drawing.max())
        if not (self.drawing * (self.visible > 0.5)).any():
            raise InputError("shadow lies wholly on the object, or too far from it. Draw it on the ground beside it.")
        # Broadly blurred, a stroke still points the way when no shadow overlaps it.
        self.scales = 0.6, max(0.05 * extent * size[0] / size_of(box)[0], 1)
        self.targets = [blurred(self.drawing, sigma) for sigma in self.scales]

    def rate(self, angles: np.ndarray) -> np.ndarray:
        vectors = as_vectors(angles)
        facing = self.normals.cpu().numpy() @ vectors.T > 0
        ratings = []
        for hidden, faces in zip(hard_shadows(self.caster, self.points, vectors, MAP_SIZE), facing.T, strict=True):
            shadow = self._seen(hidden * faces)
            pairs = zip(self.scales, self.targets, strict=True)
            ratings.append(sum(_cosine(blurred(shadow, sigma), target) for sigma, target in pairs))
        return np.array(ratings)

    def likeness(self, light: Light) -> float:
        return _cosine(self._shadow(light), self.drawing)

    def covered(self, light: Light) -> float:
        return float(np.vdot(self._shadow(light) > FAINTEST, self.drawing) / self.drawing.sum())

    def _shadow(self, light: Light) -> np.ndarray:
        maps = ShadowMaps.of_light(self.caster, light, 32 * MAP_SIZE**2)
        return self._seen(maps.on_receiver(self.points, self.normals, self.footprints).cpu().numpy())

    def _seen(self, shadow: np.ndarray) -> np.ndarray:
        return shadow.reshape(self.visible.shape) * self.visible * self.reach


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    """It ignores how faint a drawing is, and for a thin stroke prefers the smallest shadow that holds it."""
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))
