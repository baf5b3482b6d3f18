"""Work on a device: in exact arithmetic, and on the CPU when a GPU that nobody asked for fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar
from weakref import WeakSet

import torch

from shadows.errors import InputError
from shadows.exact import exact_arithmetic
from spotlight.networks.runtime import CPU, choose_device, gpu_failure, say_cpu_is_used
from spotlight.scene import Piece, Scene

Frame = TypeVar("Frame")
Made = TypeVar("Made")

_on_named_device: WeakSet[Any] = WeakSet()


def prepared_on(device: str | torch.device | None, make: Callable[[torch.device], Made]) -> Made:
    chosen = choose_device(device)
    try:
        with exact_arithmetic():
            scene = make(chosen)
    except Exception as error:
        _leave(chosen, error, named=device is not None)
    else:
        if device is not None:
            _on_named_device.add(scene)
        return scene
    return prepared_on(CPU, make)  # outside the handler, whose traceback holds the GPU's tensors


def frames_of(scene: Scene, make: Callable[[Scene, int], Iterator[Frame]], done: int = 0) -> Iterator[Frame]:
    """`make(scene, first)` gives the frames from that one on."""
    frames = None
    while True:
        try:
            with exact_arithmetic():
                frames = frames or make(scene, done)
                frame = next(frames, None)
        except Exception as error:
            _leave(scene.device, error, named=scene in _on_named_device)
            break
        if frame is None:
            return
        done += 1
        yield frame
    yield from frames_of(scene.derived(_on_cpu), make, done)


def _leave(device: torch.device, error: Exception, named: bool) -> None:
    """Raises unless the work should go on, on the CPU."""
    if device.type == "cpu" or not (failure := gpu_failure(error)):
        raise error
    if named:
        raise InputError(f"{failure}. Use device='cpu' (--device cpu), or leave the device out.") from error
    say_cpu_is_used(failure)


def _on_cpu(scene: Scene) -> Scene:
    @cache  # a piece knows its carrier by identity
    def piece_scene(own: Scene) -> Scene:
        return replace(_moved(own), pieces=tuple(map(piece_of, own.pieces)))

    def piece_of(piece: Piece) -> Piece:
        return replace(piece, scene=piece_scene(piece.scene), carrier=piece.carrier and piece_scene(piece.carrier))

    return piece_scene(scene)


def _moved(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.cpu()
    if not is_dataclass(value) or isinstance(value, type):
        return value
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    moved = {name: own for name, part in parts.items() if (own := _moved(part)) is not part}
    return replace(value, **moved) if moved else value
