"""The frame round an object that stands alone: its size and colour, and where in it the object goes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shadows.errors import InputError
from spotlight.imaging.boxes import Box, size_of
from spotlight.imaging.color import to_linear
from spotlight.io import MAX_PIXELS, Picture
from spotlight.options import USUAL_FILL, SceneOptions, Stance
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.stance import HOVERS

MOST_FILL = 0.95  # of the canvas's other side, unless `fill` is more
MOST_ENLARGED = 3.0  # times; beyond it a product looks soft at full size


@dataclass(frozen=True)
class Frame:
    size: tuple[int, int]
    color: tuple[float, ...] | None  # sRGB; None is transparent
    margin: int  # round the input picture
    fill: float | None  # None leaves the object where it was, at its own size
    grows: bool  # to hold each light's shadow

    @classmethod
    def of(cls, picture: Picture, options: SceneOptions) -> Frame:
        """From options that are checked and complete."""
        backdrop, canvas, fill, pad = options["backdrop"], options["canvas"], options["fill"], options["pad"]
        color = None if backdrop is None or isinstance(backdrop, str) else tuple(backdrop)
        if canvas is not None or fill is not None:
            if pad and pad != "auto":
                raise InputError("pad adds a margin, and canvas and fill set the frame. For more room, lower fill.")
            width, height = (picture.width, picture.height) if canvas is None else canvas
            return cls((int(width), int(height)), color, 0, fill or USUAL_FILL, grows=False)
        margin = 0 if pad == "auto" else round(pad * max(picture.width, picture.height))
        width, height = picture.width + 2 * margin, picture.height + 2 * margin
        if width * height > MAX_PIXELS:
            raise InputError(f"pad={pad} makes the picture {width}×{height}, over the limit of 200 MP. Lower it.")
        return cls((width, height), color, margin, None, grows=pad == "auto")

    @property
    def fade(self) -> float:
        """How many pixels in from the frame a shadow starts to fade. A canvas leaves it little room."""
        return (0.1 if self.fill is None else 0.3) * min(self.size)

    def blank(self, like: Picture) -> Picture:
        return like.blank(*self.size, None if self.color is None else to_linear(np.array(self.color, np.float32)))

    def sized(self, cutout: Cutout) -> tuple[Cutout, tuple[str, ...]]:
        """The cutout at its size in this frame, and a doubt if it had too few pixels for that."""
        if self.fill is None:
            return cutout, ()
        own = size_of(cutout.solid_box())
        to_edges = np.divide(self.size, own)
        longer = int(own[1] >= own[0])
        scale = float(min(self.fill * to_edges[longer], max(self.fill, MOST_FILL) * to_edges[1 - longer]))
        small = f"The object is only {max(own)} pixels long and was enlarged {scale:.1f} times. Use a larger picture."
        return cutout.scaled(scale), (small,) * (scale > MOST_ENLARGED)

    def placed(self, cutout: Cutout, stance: Stance) -> Cutout:
        """What stands does so on one baseline: the foot of an object that fills the height."""
        if self.fill is None:
            return cutout.shifted(self.margin, self.margin)
        (width, height), solid = self.size, cutout.solid_box()
        across, down = size_of(solid)
        centred, on_baseline = (height - down) / 2, round(height * (1 + self.fill) / 2) - down
        top = {
            "standing": max(on_baseline, centred),
            "flat": centred,
            "floating": np.clip(on_baseline - sum(HOVERS) / 2 * max(across, down), 0.4 * centred, centred),
        }[stance]
        return cutout.shifted((width - across) // 2 - solid[0] - cutout.box[0], round(top) - solid[1] - cutout.box[1])


def moved_along(box: Box, before: Box, after: Box) -> Box:
    """Where `box` goes when `before` is scaled and moved to `after`."""
    scale = np.tile(np.divide(size_of(after), size_of(before)), 2)
    return tuple((np.subtract(box, before[:2] * 2) * scale + after[:2] * 2).round().astype(int).tolist())
