"""The objective of `backbone="shader"`. It learns from the built-in backbone's scenes, less what is slow to render."""

import torch
from torch import Tensor, nn

from shadows.light import Light
from spotlight.backbones.shader.lambert import lambert
from spotlight.networks.denoiser import CHANNELS, DARKEST
from spotlight.networks.shader import light_planes, tone_mapped
from spotlight.shading.reflectance import key_intensity
from spotlight.training.objectives import perhaps_mirrored
from spotlight.training.shader.losses import Losses, masked_l1

LOSSES = Losses(reconstruction=1, gradient=0.5)
GROUND_WEIGHT = 0.4

ON_OBJECT, NORMALS, ROOT_ALBEDO, FLOOR, KEY_OR_SHADOW, TOWARD, STRENGTH = (
    CHANNELS[name]
    for name in ("on_object", "normals", "root_albedo", "root_floor_albedo", "key_or_shadow", "toward", "strength")
)


def preview_loss(network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    planes, *logarithms = perhaps_mirrored(batch, network.training)
    truth, formula = (each.exp() * (1 + DARKEST) - DARKEST for each in logarithms)
    on_object, reflectance, constants = planes[:, ON_OBJECT], planes[:, ROOT_ALBEDO] ** 2, planes[..., 0, 0]
    toward, strength = constants[:, TOWARD], (constants[:, STRENGTH] + 2) / 4
    formula = torch.where(on_object > 0, torch.stack(list(map(_unoccluded, planes, toward, strength))), formula)
    buffers = torch.cat([planes[:, NORMALS], -planes[:, CHANNELS["position"]][:, 2:], reflectance], 1)
    light = light_planes(toward, strength, planes[:, KEY_OR_SHADOW] * (1 - on_object), on_object, formula)
    predicted, truth = network(buffers, light), truth.clamp_min(0)
    return LOSSES(predicted, truth, reflectance, on_object.clamp_min(GROUND_WEIGHT)) | {
        name: masked_l1(tone_mapped(values) - tone_mapped(truth), on_object)
        for name, values in (("object", predicted), ("object_formula", formula))
    }


def _unoccluded(planes: Tensor, toward: Tensor, strength: Tensor) -> Tensor:
    angles = Light.toward(toward.tolist())
    light = Light(angles.azimuth, angles.elevation, strength=float(strength))
    direct = planes[KEY_OR_SHADOW].flatten() / max(key_intensity(light), 1e-4)
    return lambert(direct, planes[NORMALS].flatten(1).T, planes[FLOOR, 0, 0] ** 2, light).view_as(planes[NORMALS])
