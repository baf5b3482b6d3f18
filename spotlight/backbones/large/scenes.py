"""ZeroComp, RGB-X and the paper's baselines as backbones of whole scenes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Generic, TypeVar

import torch

from spotlight.backbones.large.crop import Crop
from spotlight.backbones.large.rendering import Rendering
from spotlight.backbones.large.uncrop import as_relit, object_light, shadow_on_stage
from spotlight.backbones.latent_model import LatentBackbone, Sampling
from spotlight.backbones.zerocomp import ZeroComp
from spotlight.backbones.zerocomp_variants import render_full_scene, render_plain, render_sdedit
from spotlight.lighting.full_scene import ring_of
from spotlight.lighting.guide import Guide, Relit
from spotlight.options import SamplerOptions, only
from spotlight.scene import Scene
from spotlight.settings import Settings

Renderer = TypeVar("Renderer", bound=LatentBackbone)


@dataclass(frozen=True, eq=False)
class Large(Generic[Renderer]):
    renderer: Renderer
    denoise: bool

    @property
    def defaults(self) -> Settings:
        own = self.renderer.defaults
        return Settings(**only(SamplerOptions, vars(own)))

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        crop = Crop.around_object(scene)
        rendering = self.render(crop, guides, self.sampling(settings))
        for guide, picture, ratio in zip(guides, rendering.picture, rendering.shadow_ratio, strict=True):
            yield as_relit(crop, guide, picture, ratio)

    def render(self, crop: Crop, guides: Sequence[Guide], sampling: Sampling) -> Rendering:
        return self.renderer.render(crop.frame, crop.shadows(guides), sampling)

    def sampling(self, settings: Settings) -> Sampling:
        return Sampling(**vars(settings), denoise=self.denoise)


@dataclass(frozen=True, eq=False)
class LargeZeroComp(Large[ZeroComp]):
    inverted: Callable[[], ZeroComp]  # loads the second checkpoint of full-scene relighting

    def relight_scene(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        crop, inverted, sampling = Crop.whole(scene), self.inverted(), self.sampling(settings)
        no_change = scene.stage.reach.new_ones(3, *scene.stage.reach.shape)
        for (ring, opposite), group in groupby(guides, lambda guide: (ring_of(guide.light), guide.opposite)):
            chosen, around = list(group), crop.shadows([Guide(scene, light, opposite) for light in ring])
            rendering = render_full_scene(self.renderer, inverted, crop.frame, crop.shadows(chosen), around, sampling)
            for guide, picture, ratio in zip(chosen, rendering.picture, rendering.shadow_ratio, strict=True):
                yield Relit(*object_light(crop, picture, guide.light), no_change, ratio.to(scene.device))


@dataclass(frozen=True, eq=False)
class SdeditZeroComp(Large[ZeroComp]):
    strength: float

    @property
    def defaults(self) -> Settings:
        return replace(super().defaults, beta=0, gamma=1)

    def render(self, crop: Crop, guides: Sequence[Guide], sampling: Sampling) -> Rendering:
        return render_sdedit(self.renderer, crop.frame, crop.shadows(guides), sampling, self.strength)


@dataclass(frozen=True, eq=False)
class PlainZeroComp(Large[ZeroComp]):
    """It picks the light itself, so every guide gets the same picture."""

    @property
    def defaults(self) -> Settings:
        return replace(super().defaults, beta=0, gamma=1)

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        crop = Crop.around_object(scene)
        rendering = render_plain(self.renderer, crop.frame, self.sampling(settings), crop.fov)
        ratio = shadow_on_stage(crop, rendering.shadow_ratio[0], beyond=torch.ones_like(scene.stage.reach))
        return iter([Relit(*object_light(crop, rendering.picture[0]), ratio)] * len(guides))
