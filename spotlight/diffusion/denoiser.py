"""All that the sampler asks of a network."""

from typing import Protocol

from torch import Tensor


class Denoiser(Protocol):
    """A network bound to the conditioning of one batch."""

    def predict_v(self, latents: Tensor, timesteps: Tensor) -> Tensor:
        """Predict v, shaped like the float32 `latents` (B, C, h, w), at int64 `timesteps` (B,) on their device.

        Under guidance the rows are (lights, branches) flattened: each light's positive branch, then its negative.
        """
        ...
