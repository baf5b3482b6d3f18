"""Things in the background that stand in front of an inserted object."""

from dataclasses import replace

import numpy as np

from spotlight.estimators.layout import Layout
from spotlight.imaging.boxes import fitted, size_of
from spotlight.imaging.color import to_srgb
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import along_edges, blurred, reframed, smoothstep
from spotlight.io import Picture
from spotlight.scene import Subject


def behind_foreground(subject: Subject, layout: Layout, background: Picture) -> Subject:
    """The subject without the parts that nearer things hide."""
    whole = (0, 0, background.width, background.height)
    # Estimated depth has soft edges, so it is compared coarsely and then snapped to the picture's own edges.
    size = fitted(*size_of(subject.box), np.inf if layout.measured else 160**2)
    own = filled(subject.surface.depth.cpu().numpy(), subject.surface.coverage.cpu().numpy() > 0)
    own = reframed(own, subject.box, subject.box, size)
    lead = (own - 1 / reframed(1 / layout.depth, whole, subject.box, size)) / subject.caster.radius
    margin = 0.03 if layout.measured and not subject.estimated else 0.8
    hidden = smoothstep(lead, margin, 1.3 * margin) * (reframed(layout.on_ground, whole, subject.box, size) < 0.5)
    if not hidden.any():
        return subject
    if not layout.measured:
        guide = to_srgb(background.linear(subject.box).clip(0, 1))
        hidden = smoothstep(along_edges(blurred(hidden, 1), guide, 9, 3e-4), 0.35, 0.65)
    return replace(subject, alpha=(subject.alpha * (1 - hidden)).astype(np.float32))
