"""Plug-in estimators of an object's normals and albedo, in place of our own network's."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, Self

import numpy as np
import torch

from shadows.errors import InputError
from spotlight.imaging.color import to_linear, to_srgb
from spotlight.networks.hub import loading
from spotlight.options import DEFAULT_SEED

MARIGOLD_NORMALS = "prs-eth/marigold-normals-v1-1"
MARIGOLD_ALBEDO = "prs-eth/marigold-iid-appearance-v1-1"
_ALTERNATIVE = "Leave out estimator= to use the built-in one."


class Intrinsics(Protocol):
    def __call__(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From an (H, W, 3) picture to signed normals (x right, y up, z toward the viewer) and linear albedo."""
        ...


@dataclass(frozen=True)
class Marigold:
    """Two diffusers pipelines: a `MarigoldNormalsPipeline` and a `MarigoldIntrinsicsPipeline`."""

    normals: Any
    intrinsics: Any

    @classmethod
    def load(
        cls, normals: str = MARIGOLD_NORMALS, albedo: str = MARIGOLD_ALBEDO, device: torch.device | str = "cpu"
    ) -> Self:
        """Each is a hub id or a folder."""
        from diffusers import MarigoldIntrinsicsPipeline, MarigoldNormalsPipeline

        def pipeline(kind: Any, name: str) -> Any:
            with loading(name, _ALTERNATIVE):
                return kind.from_pretrained(name, use_safetensors=True).to(device)

        return cls(pipeline(MarigoldNormalsPipeline, normals), pipeline(MarigoldIntrinsicsPipeline, albedo))

    def __call__(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        picture = torch.from_numpy(to_srgb(linear.clip(0, 1))).permute(2, 0, 1).contiguous()
        normals, maps = (
            pipeline(picture, generator=torch.Generator(pipeline.device).manual_seed(DEFAULT_SEED)).prediction
            for pipeline in (self.normals, self.intrinsics)
        )
        properties = self.intrinsics.target_properties
        albedo = maps[properties["target_names"].index("albedo")]
        return normals[0], albedo if properties["albedo"].get("prediction_space") == "linear" else to_linear(albedo)


def intrinsics_estimator(choice: str | Intrinsics | None, device: torch.device) -> Intrinsics | None:
    """A named model loads only when it is first called, after all input has been checked."""
    if choice is None or callable(choice):
        return choice
    if choice not in ("marigold", "rgbx"):
        raise InputError(f"estimator is {choice!r}. Use 'marigold', 'rgbx' or a callable.")
    return lambda linear: _named(choice, device)(linear)


@cache
def _named(name: str, device: torch.device) -> Intrinsics:
    if name == "marigold":
        return Marigold.load(device=device)
    from spotlight.diffusion.pretrained.model import Runtime
    from spotlight.estimators.rgb_to_x import RgbToX

    model = RgbToX.load(runtime=Runtime(device))

    def estimate(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        maps = model.estimate(torch.from_numpy(linear).permute(2, 0, 1), ("normals", "albedo"))
        return maps["normals"].permute(1, 2, 0).cpu().numpy(), maps["albedo"].permute(1, 2, 0).cpu().numpy()

    return estimate
