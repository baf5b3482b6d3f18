"""A result taken apart for compositors. Each layer is computed only where it is not blank."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from shadows.exact import exact_arithmetic
from spotlight.composite.finish import Finish
from spotlight.composite.kernels import contiguous
from spotlight.composite.mixing import mixed
from spotlight.composite.relit_patch import RelitPatch, shadow_opacity
from spotlight.composite.stretched import Stretched
from spotlight.imaging.boxes import Box, overlap, size_of, slices
from spotlight.imaging.planes import as_planes
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.io.bands import Banded
from spotlight.lighting.guide import Relit
from spotlight.scene import Scene

Paint = Callable[[Box], np.ndarray]


def in_frame(scene: Scene, values: np.ndarray, box: Box) -> np.ndarray:
    """A map that covers `box`, at the picture's size and zero elsewhere."""
    whole = np.zeros((scene.camera.height, scene.camera.width, *values.shape[2:]), np.float32)
    whole[slices(box)] = resized(values, *size_of(box))
    return whole


def layers_of(
    picture: Picture, scene: Scene, relits: Sequence[Relit], weights: Sequence[float], finish: Finish
) -> dict[str, Banded]:
    """None is computed until its rows are read."""
    patch = RelitPatch(replace(scene, transparent=False), relits, weights, finish)
    subject, surface, layout, figure = scene.subject, scene.subject.surface, scene.layout, patch.figure
    frame = (0, 0, picture.width, picture.height)
    shading = Stretched(mixed([relit.shading for relit in relits], weights), subject.box)

    def layer(channels: tuple[int, ...], paint: Paint, box: Box, behind: Paint | float = 0.0) -> Banded:
        def rows_of(rows: slice) -> np.ndarray:
            band = (0, rows.start, picture.width, rows.stop)
            if (part := overlap(band, box)) == band:
                return paint(band)
            values = behind(band) if callable(behind) else np.full((*size_of(band)[::-1], *channels), behind, "f4")
            if part:
                values[slices(part, band)] = paint(part)
            return values

        return Banded((picture.height, picture.width, *channels), rows_of)

    def whole(own: Picture) -> Banded:
        if (alpha := own.alpha) is None:
            return layer((3,), own.linear, frame)
        return layer((4,), lambda box: cv2.merge([own.linear(box), alpha[slices(box)]]), frame)

    def mask(box: Box) -> np.ndarray:
        return subject.alpha[slices(box, subject.box)]

    def on_object(paint: Paint) -> Banded:
        return layer((3,), lambda box: _where(mask(box) > 0, paint(box)), subject.box)

    def geometry(front: np.ndarray, back: np.ndarray) -> Banded:
        near, far = Stretched(as_planes(front), subject.box), Stretched(as_planes(back), frame)

        def behind(box: Box) -> np.ndarray:
            return far.over(box).reshape(*size_of(box)[::-1], *back.shape[2:])

        return layer(
            back.shape[2:], lambda box: _where(mask(box) > 0.5, near.over(box), behind(box)), subject.box, behind
        )

    def relit(box: Box) -> np.ndarray:
        alpha = figure.alpha[slices(box, figure.box)]
        return _where(alpha > 0, cv2.merge([figure.color(box), alpha]))

    def ratio(box: Box) -> np.ndarray:
        return patch.ratio(box, scene.background.linear(box))

    @exact_arithmetic()
    def shadow(box: Box) -> np.ndarray:
        black = np.zeros((*size_of(box)[::-1], 4), np.float32)
        black[..., 3] = shadow_opacity(torch.from_numpy(ratio(box)).permute(2, 0, 1), linear=True)[0]
        return black

    to_camera = scene.camera.to_level
    return {
        "result": whole(picture),
        "background": whole(scene.background),
        "object": layer((4,), relit, figure.box),
        "shadow_multiply": layer((3,), ratio, patch.box, behind=1.0),
        "shadow": layer((4,), shadow, patch.box),
        "mask": layer((), mask, subject.box),
        "albedo": on_object(lambda box: subject.albedo[slices(box, subject.box)]),
        "shading": on_object(shading.over),
        "normals": geometry(surface.normals.cpu().numpy() @ to_camera, layout.normals @ to_camera),
        "depth": geometry(surface.depth.cpu().numpy(), layout.depth),
    }


def _where(marked: np.ndarray, values: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """`values` at the marked pixels, and elsewhere `others` or zero. It is several times quicker than `np.where`."""
    others = np.zeros(values.shape, np.float32) if others is None else others
    return cv2.copyTo(contiguous(values), marked.view(np.uint8), others)
