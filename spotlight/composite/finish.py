"""How a relit object is composited, as the caller asks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shadows.errors import InputError
from shadows.light import Light
from spotlight.imaging.color import luminance
from spotlight.options import FinishOptions
from spotlight.scene import Scene


@dataclass(frozen=True)
class Finish:
    amount: float = 1.0  # of the new shading that the object takes
    reflection: float = 0.0  # the opacity of its mirror image, at its foot
    true_color: bool = False
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)  # of the lights, which is meant, and so is kept in true colour too
    mirrors: tuple[float, ...] = ()  # `reflection` for each inserted piece, which may stand on different surfaces

    @classmethod
    def of(cls, scene: Scene, options: FinishOptions) -> Finish:
        """From options that are checked and complete."""
        true_color = scene.true_color if options["true_color"] is None else options["true_color"]
        if scene.subject.pixels is None and (options["amount"] < 1 or true_color):
            name = "true_color" if true_color else "amount"
            raise InputError(f"{name} goes by a photographed object's own pixels, and this one has none. Leave it out.")
        given = options["reflection"]
        mirrors = tuple(piece.scene.stage.gloss if given is None else given for piece in scene.pieces)
        return cls(options["amount"], max(mirrors, default=given or 0.0), true_color, mirrors=mirrors)

    def under(self, lights: Sequence[Light], weights: Sequence[float]) -> Finish:
        colors = [1 + light.strength * (np.array(light.color) - 1) for light in lights]
        tint = np.average(colors, axis=0, weights=weights)
        return replace(self, tint=tuple((tint / luminance(tint)).tolist()))
