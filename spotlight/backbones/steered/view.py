"""A scene as the shadow-steered renderer works on it. It serves every light."""

from dataclasses import replace

import torch
from torch import Tensor

from spotlight.backbones.background import background_shading
from spotlight.backbones.builtin.view import WindowView
from spotlight.backbones.steered.maps import intrinsic_maps, steered_window
from spotlight.imaging.planes import reframed
from spotlight.networks.steered import CELLS
from spotlight.scene import Scene
from spotlight.shading.formula import Surroundings


class SteeredView(WindowView):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, steered_window(scene.subject.box))
        cells, stage = self.cells, scene.stage
        if cells.shading is None:
            whole, size = (0, 0, scene.camera.width, scene.camera.height), stage.reach.shape[::-1]
            on_stage = self._tensor(reframed(scene.derived(background_shading), whole, stage.box, (size[0], size[1])))
            shading = torch.where(self.on_object > 0, 1, self.at_cells(on_stage)).view(-1, 1)
            cells = replace(cells, albedo=cells.albedo / shading, shading=shading.expand(-1, 3))
        self.maps = intrinsic_maps(cells, Surroundings.of(scene.subject.caster), scene.layout.ground)

    def at_cells(self, values: Tensor) -> Tensor:
        """(1, CELLS, CELLS), from a map of the stage."""
        return values.flatten()[self.stage_cells].view(1, CELLS, CELLS)
