"""Work through a batch in pieces that fit the device."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor

from shadows.errors import InputError

OUT_OF_MEMORY = "The device is out of memory. Free some, use device='cpu', or use backbone='builtin'."


def in_batches(work: Callable[[Tensor], Tensor], rows: Tensor, size: int) -> Tensor:
    """`work(rows)`, at most `size` rows at a time. Running out of memory halves the size."""
    done = []
    while len(rows):
        batch = rows[:size]
        try:
            done.append(work(batch))
            rows = rows[size:]
        except torch.OutOfMemoryError as error:
            size = len(batch) // 2
            if size == 0:
                raise InputError(OUT_OF_MEMORY) from error
            logging.getLogger(__name__).warning("Out of memory: going on with batches of %d.", size)
    return torch.cat(done)
