"""One experiment: a variant of the shader, and how it reads and is scored on a batch of frames."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from shadows.errors import InputError
from spotlight.io import cells
from spotlight.io.tables import read_config
from spotlight.networks.shader import ShaderNet, light_planes, tone_mapped
from spotlight.training.datasets import Shards
from spotlight.training.shader.losses import Losses

Batch = dict[str, Tensor]
_LOSS_KEYS = dict.fromkeys(vars(Losses()), cells.number)
_KEYS = {"normals": cells.text, "width": cells.integer, "light": cells.flag, **_LOSS_KEYS}


@dataclass(frozen=True)
class Experiment:
    """The defaults are the paper's baseline."""

    name: str
    normals: str = "camera"
    width: int = 32
    light: bool = False
    losses: Losses = field(default_factory=Losses)

    @classmethod
    def read(cls, config: Path) -> Experiment:
        values = read_config(config, _KEYS)
        losses = Losses(**{name: values.pop(name) for name in _LOSS_KEYS if name in values})
        experiment = cls(config.stem, losses=losses, **values)
        if experiment.normals not in ("camera", "world"):
            raise InputError(f"{config}: normals is {experiment.normals!r}. Use camera or world.")
        if experiment.width < 1 or min(vars(losses).values()) < 0:
            raise InputError(f"{config}: width must be 1 or more, and the losses' weights 0 or more.")
        return experiment

    def network(self) -> ShaderNet:
        return ShaderNet(self.width, self.light)

    def predict(self, network: nn.Module, batch: Batch) -> Tensor:
        buffers = torch.cat([batch[f"normals_{self.normals}"], batch["log_depth"], batch["reflectance"]], 1)
        if not self.light:
            return network(buffers)
        told = (batch[name] for name in (f"toward_{self.normals}", "strength", "shadow", "casters", "lambert"))
        return network(buffers, light_planes(*told))

    def objective(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return self.losses(self.predict(network, batch), batch["illumination"], batch["reflectance"], batch["valid"])


@torch.no_grad()
def errors(predict: Callable[[Batch], Tensor], data: Shards, device: torch.device) -> dict[str, float]:
    """Mean absolute errors of tone-mapped values, over all pixels of all frames. Edges need a known light."""
    totals: dict[str, Tensor] = {}
    for batch in data.in_order(16, device):
        predicted, truth, reflectance, valid = (
            predict(batch),
            batch["illumination"],
            batch["reflectance"],
            batch["valid"],
        )
        error = tone_mapped(predicted) - tone_mapped(truth)
        parts = {
            "illumination": (error, valid),
            "picture": (tone_mapped(reflectance * predicted) - tone_mapped(reflectance * truth), valid),
        }
        if "edges" in batch:
            parts |= {"shadow_edges": (error, batch["edges"]), "elsewhere": (error, valid - batch["edges"])}
        for name, (values, weights) in parts.items():
            totals[name] = torch.stack([(values.abs() * weights).sum() / 3, weights.sum()]) + totals.get(name, 0)
    return {name: round(float(total / count), 4) for name, (total, count) in totals.items()}
