"""All that the network is shown. None of it depends on the light but the hole. Training builds it here too."""

import torch
from torch import Tensor

from spotlight.backbones.builtin.conditioning import Cells
from spotlight.imaging.boxes import Box
from spotlight.imaging.window import Window
from spotlight.networks.steered import CELLS, encoded
from spotlight.scene import REACH
from spotlight.shading.formula import Surroundings

IN_SHADOW = 0.1  # the paper's


def steered_window(extent: Box) -> Window:
    return Window(extent, CELLS, slope=1.7, power=7, reach=REACH)


def intrinsic_maps(cells: Cells, surroundings: Surroundings, ground: float) -> Tensor:
    """(16, CELLS, CELLS), in the network's order."""
    on, off, triangles = cells.on_object, ~cells.on_object, surroundings.sky.triangles
    seen = cells.points.new_zeros(2, len(on))
    seen[:, on] = surroundings.seen_from_object(cells.points[on], cells.normals[on], cells.face_normals[on])
    seen[0, off] = 1 - surroundings.hidden_from_receiver(cells.points[off], cells.normals[off])
    base = cells.points.new_tensor([triangles.center[0], ground, triangles.center[2]])
    position = 2 * torch.tanh((cells.points - base).T / (3 * triangles.radius))
    depth = 2 * torch.tanh((cells.points.norm(dim=1) - base.norm()) / (3 * triangles.radius))
    shading = torch.ones_like(cells.albedo) if cells.shading is None else cells.shading
    albedo = cells.albedo.T.clamp(0, 1).sqrt() * 2 - 1
    planes = [on[None].float(), cells.normals.T, 2 * seen - 1, position, depth[None], albedo, encoded(shading.T)]
    return torch.cat(planes).view(-1, CELLS, CELLS)


def hole_for(shadow: Tensor, on_object: Tensor) -> Tensor:
    """Where the background's shading is withheld: on the object, and in the guiding shadow."""
    return torch.maximum((shadow > IN_SHADOW).float(), on_object)
