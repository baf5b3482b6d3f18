"""Whether a picture is a cutout, for the front ends that choose options by it."""

import numpy as np

PHOTO_COVERS = 0.95  # of its frame, as `prepare` has it


def cuts_out(alpha: np.ndarray | None) -> bool:
    return alpha is not None and bool(np.mean(alpha > 0.5 * alpha.max()) < PHOTO_COVERS)
