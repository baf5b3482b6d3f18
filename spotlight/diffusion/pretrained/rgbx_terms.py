"""What the two RGB-X models share: the one that renders, and the one that estimates maps."""

import math

from shadows.errors import InputError
from spotlight.diffusion.pretrained.checkpoints import announce_licence

EXPOSURE = 2.0  # the paper brightens the linear photo by this much, and undoes it afterwards


def announce_rgbx_licence() -> None:
    announce_licence("RGB-X", "their code is under the Adobe Research License")


def check_exposure(exposure: float) -> float:
    if not 0 < exposure < math.inf:
        raise InputError(f"exposure is {exposure}. Use a positive number; the paper's is {EXPOSURE:g}.")
    return exposure
