"""Several lights in one picture."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from torch import Tensor

Values = TypeVar("Values", np.ndarray, Tensor)


def mixed(values: Sequence[Values], weights: Sequence[float]) -> Values:
    """The weighted mean of linear values. Where they agree, it is exactly that value."""
    mean, total = values[0], sum(weights)
    for value, weight in zip(values[1:], weights[1:], strict=True):
        mean = mean + (value - values[0]) * (weight / total)
    return mean
