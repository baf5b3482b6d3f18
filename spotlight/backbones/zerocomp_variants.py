"""The paper's other uses of ZeroComp: its two baselines, and relighting the whole scene."""

from dataclasses import replace

import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.backbones.large.frame import Frame
from spotlight.backbones.large.frames import checked_frame, checked_shadows, overlay
from spotlight.backbones.large.regions import (
    box_around_object,
    feather,
    object_region,
    solid_region,
    space_around_object,
)
from spotlight.backbones.large.rendering import Rendering, colour_balance, from_display, separate, to_display
from spotlight.backbones.latent_model import Sampling
from spotlight.backbones.zerocomp import ZeroComp, background_shading, object_and_shadow, shading
from spotlight.diffusion.sampler import draw_noise, sample_unguided, seeded
from spotlight.diffusion.schedule import noise_levels

DARKEST = 1 / 255  # keeps the full-scene ratio near 1 where every light leaves a pixel black


def render_plain(backbone: ZeroComp, frame: Frame, sampling: Sampling, fov: float = 50.0) -> Rendering:
    """ZeroComp as published: no guiding shadow, so it picks the light. `fov` is the frame's, across, in degrees."""
    frame = checked_frame(frame, backbone.model.cell, backbone.model.device)
    unknown = (space_around_object(frame, fov) if "depth" in backbone.layout else box_around_object(frame.alpha))[None]
    pasted = overlay(replace(frame, alpha=solid_region(frame.alpha).float()))
    rows = [backbone.stack(maps, background_shading(frame), unknown) for maps in (pasted, frame.background_maps)]
    picture, empty = backbone.batched(lambda batch: backbone.draw_unguided(batch, sampling), torch.cat(rows)).split(1)
    picture, empty = (backbone.cleaned(frame, x, sampling) for x in (picture, empty))
    return separate(picture, empty, colour_balance(empty, frame.background), frame.alpha, feather(unknown, 7, 1.5))


def render_sdedit(backbone: ZeroComp, frame: Frame, shadows: Tensor, sampling: Sampling, strength: float) -> Rendering:
    """Paint the shadow into the known shading, then redo the last `strength` of the steps with no shading known.

    The paper's baseline has beta = 0 and gamma = 1. Any other gamma refines SpotLight's own picture instead.
    """
    if not 1 <= sampling.steps * strength <= sampling.steps:
        raise InputError(f"The SDEdit strength is {strength}. Use a number from 1/steps to 1.")
    model = backbone.model
    levels = noise_levels(model.scheduler, sampling.steps)[-int(sampling.steps * strength) - 1 :]
    frame, shadows = backbone.checked(frame, shadows)
    maps = overlay(frame)

    def paint_shadow(frame: Frame, positive: Tensor) -> Tensor:
        painted = shading(to_display(frame.background) * (1 - positive), maps.albedo)
        return backbone.stack(maps, painted, object_region(frame.alpha).expand_as(positive))

    def draw(batch: Tensor) -> Tensor:
        generator = seeded(sampling.seed)
        first = backbone.draw(frame, batch, sampling, generator, paint_shadow if sampling.gamma == 1 else None)
        latent = first.new_empty(model.latent_shape(first))
        clean = model.encode(first, draw_noise(latent, generator))
        denoiser = model.denoiser(backbone.condition(frame, torch.ones_like(batch[:, 0])))
        return backbone.decode(sample_unguided(denoiser, levels[0].mix(clean, draw_noise(latent, generator)), levels))

    pictures = backbone.batched(draw, shadows)
    return backbone.finish(frame, shadows, pictures, backbone.draw_unshadowed(frame, shadows, sampling), sampling)


def render_full_scene(
    backbone: ZeroComp, inverted: ZeroComp, frame: Frame, shadows: Tensor, ring: Tensor, sampling: Sampling
) -> Rendering:
    """Spread each light from the object and its shadow to the whole background, with the inverted-mask checkpoint.

    `ring` holds the shadow pairs of lights all round the object (8 in the paper); their mean stands for the
    background's present light. The `shadow_ratio` that comes back has three channels and may exceed 1.
    """
    frame, shadows = backbone.checked(frame, shadows)
    count, ring = len(shadows), checked_shadows(ring, frame)
    # A sweep is often its own ring, and then nothing is drawn twice.
    lights = shadows if torch.equal(shadows, ring) else torch.cat([shadows, ring])
    maps = overlay(frame)

    def draw(batch: Tensor) -> Tensor:
        lit = backbone.draw(frame, batch, sampling)
        conditioning = inverted.stack(maps, shading(lit, maps.albedo), ~object_and_shadow(frame, batch[:, 0]))
        return torch.stack([lit, inverted.draw_unguided(conditioning, sampling).to(lit.device)], dim=1)

    pictures, scenes = backbone.batched(draw, lights).unbind(1)
    scenes = backbone.cleaned(frame, scenes, sampling)
    ratio = (scenes[:count] + DARKEST) / (scenes[-len(ring) :].mean(0) + DARKEST)
    unshadowed = backbone.draw_unshadowed(frame, shadows, sampling)
    return replace(
        backbone.finish(frame, shadows, pictures[:count], unshadowed, sampling), shadow_ratio=from_display(ratio)
    )
