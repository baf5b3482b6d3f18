"""A smaller copy of a prepared scene, for quick frames. No estimator runs again, so it looks like the full one."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.imaging.boxes import Box, fitted, size_of
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.io.bands import pointwise
from spotlight.scene import Piece, Scene

Maps = TypeVar("Maps")
Whole = TypeVar("Whole", bound=Scene | Picture)
LEAST_SURFACE = 96  # pixels along the longer side; with fewer, a thin object could vanish between samples


def shrunk(whole: Whole, pixels: float) -> Whole:
    """A `Scene` or a `Picture` with about so many pixels, or itself if it has no more than that."""
    if not isinstance(pixels, int | float | np.number) or not pixels >= 1:
        raise InputError(f"pixels is {pixels!r}. Give a number from 1 up, such as 640 * 480.")
    if isinstance(whole, Scene):
        return cast(Whole, _on_background(whole, shrunk(whole.background, pixels)))
    if isinstance(whole, Picture):
        return cast(Whole, whole.at_size(*fitted(whole.width, whole.height, pixels)))
    raise InputError(f"A {type(whole).__name__} cannot be shrunk. Pass what prepare() or read_picture() returns.")


def _on_background(scene: Scene, background: Picture) -> Scene:
    if background is scene.background:
        return scene
    size = np.array([background.width, background.height])
    scale = size / (scene.camera.width, scene.camera.height)

    def scaled(box: Box) -> Box:
        start = np.minimum(np.round(box[:2] * scale), size - 1)
        return tuple(np.concatenate([start, np.maximum(np.round(box[2:] * scale), start + 1)]).astype(int).tolist())

    subject, box = scene.subject, scaled(scene.subject.box)
    weight = subject.alpha[..., None] + np.float32(1e-4)
    share = resized(weight[..., 0], *size_of(box))[..., None]
    albedo, pixels = (
        colors if colors is None else resized(pointwise(np.multiply, colors, weight), *size_of(box)) / share
        for colors in (subject.albedo, subject.pixels)
    )
    assert albedo is not None
    fine = max(LEAST_SURFACE / max(size_of(box)), 1)
    cells = [round(side * fine) for side in size_of(box)]
    subject, surface = _sampled(subject, cells), _sampled(subject.surface, cells)
    alpha = resized(subject.alpha, *size_of(box))
    subject = replace(subject, box=box, alpha=alpha, albedo=albedo, surface=surface, pixels=pixels)

    box = scaled(scene.stage.box)
    receiver = _sampled(scene.stage.receiver, size_of(box))
    widening = scene.stage.reach.shape[1] / receiver.footprints.shape[1]
    receiver = replace(receiver, footprints=receiver.footprints * widening)
    stage = replace(_sampled(scene.stage, size_of(box)), box=box, receiver=receiver)
    camera = scene.camera.resized(background.width, background.height)
    small = replace(scene, background=background, camera=camera, stage=stage, subject=subject, pieces=())
    if len(scene.pieces) == 1:
        return replace(small, pieces=(replace(scene.pieces[0], scene=small, visible=alpha),))
    scenes = {piece.scene: _on_background(piece.scene, background) for piece in scene.pieces}
    return replace(small, pieces=tuple(_piece_in(piece, scenes) for piece in scene.pieces))


def _piece_in(piece: Piece, scenes: dict[Scene, Scene]) -> Piece:
    own = scenes[piece.scene]
    visible = resized(piece.visible, *size_of(own.subject.box))
    return replace(piece, scene=own, visible=visible, carrier=piece.carrier and scenes[piece.carrier])


def _sampled(maps: Maps, size: Any) -> Maps:
    """A dataclass with its maps at no more than `size`. They are sampled, since a mean of points is on no surface."""

    def picks(have: int, want: int) -> Tensor:
        return ((torch.arange(min(have, want)) + 0.5) * max(have / want, 1)).long()

    values = {field.name: getattr(maps, field.name) for field in fields(maps)}  # type: ignore[arg-type]
    smaller = {
        name: value[picks(value.shape[0], size[1])[:, None], picks(value.shape[1], size[0])]
        for name, value in values.items()
        if isinstance(value, Tensor) and value.dim() >= 2
    }
    return replace(maps, **smaller)  # type: ignore[type-var]
