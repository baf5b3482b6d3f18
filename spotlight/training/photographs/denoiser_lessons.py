"""The photo denoiser learns from what our estimators really make of one picture of a shoot, to give another."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from shadows.camera import Camera
from shadows.light import Light
from spotlight.backbones.builtin.photographed import BLACK, Photograph, formula_picture
from spotlight.backbones.builtin.view import View
from spotlight.backbones.contact import finished_ratio
from spotlight.estimators.ground import flat_layout, looking_down
from spotlight.estimators.shape import estimate_shape
from spotlight.imaging.boxes import slices
from spotlight.imaging.color import luminance, to_linear
from spotlight.imaging.planes import as_planes, blurred
from spotlight.io import read_picture
from spotlight.lighting.guide import Guide
from spotlight.networks.denoiser import CELLS, CHANNELS, LATENT_SCALE, log_shading
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.photo import scene_round, with_own_light
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.scene import Scene
from spotlight.shading.formula import shadow_ratio
from spotlight.training.datasets import Sample
from spotlight.training.objectives import Batch, denoised, perhaps_mirrored, weighted_mean
from spotlight.training.photographs.development import regraded

SHADOW_SHOWN = 0.7  # the rest are as cutouts are
FINDER_ERROR = 0.18  # in each part of the direction that an old shadow shows, and in the log of its depth
COLORED = (
    *("root_albedo", "background_shading", "root_floor_albedo", "log_formula", "leaving"),
    *("photo", "log_old_shading", "exposed_albedo", "formula_picture", "fill", "unexplained", "mean_unexplained"),
)
MISPLACED = (0.4, 0.07)  # a larger error in log light is a misplaced shadow: under a hard light, and for each degree


@torch.no_grad()
def denoiser_samples_of(shoot: Sample, rng: Generator) -> list[Sample]:
    shoot = regraded(shoot, rng) if rng.random() < 0.4 else shoot
    source = int(rng.integers(len(shoot["lights"])))
    plain, old = _estimated_scene(shoot, source), Light(*shoot["lights"][source])
    shown = Light.toward(rng.normal(old.direction, FINDER_ERROR).tolist()).like(old)
    shade = shoot["shade"][source].clip(0.01, 1) ** np.exp(rng.normal(0, FINDER_ERROR) + rng.normal(0, 0.04, 3))
    view = View(with_own_light(plain, shown, shade) if rng.random() < SHADOW_SHOWN else plain)
    samples = []
    for index in range(len(shoot["lights"])):
        if index == source and rng.random() > 0.3:
            continue
        scene = with_own_light(plain, Light(*shoot["lights"][index]), shoot["shade"][index])
        assert scene.own_light is not None
        # A caller may ask for a harsher light than any picture is taken to have.
        light = replace(scene.own_light, strength=float(np.clip(1 - luminance(shoot["shade"][index]), 0, 1)))
        samples.append(_sample(shoot, index, scene, view, light))
    return samples


def photo_denoiser_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    conditioning, clean, weights = perhaps_mirrored(batch, network.training, ("conditioning", "correction", "weights"))
    if network.training:  # or it would learn each shoot by its colours
        order = torch.randperm(3)
        clean, weights = clean[:, order], weights[:, order]
        for name in COLORED:
            conditioning[:, CHANNELS[name]] = conditioning[:, CHANNELS[name]][:, order]
    error = (denoised(network, clean * LATENT_SCALE, conditioning, 2500) / LATENT_SCALE - clean) * weights
    on_object = conditioning[:, CHANNELS["on_object"]]
    hue = error - error.mean(1, keepdim=True)
    # A squared error would hedge on where a highlight falls, and veil the whole object with it.
    cost = (error**2 + 4e-4).sqrt() + 0.5 * error**2 + 0.4 * hue.abs()
    return {
        "loss": 10 * weighted_mean(cost, 0.25 + on_object),
        "object": weighted_mean(error**2, on_object).sqrt(),
        "object_formula": weighted_mean((clean * weights) ** 2, on_object).sqrt(),
        "ground": weighted_mean(error**2, 1 - on_object).sqrt(),
        "ground_formula": weighted_mean((clean * weights) ** 2, 1 - on_object).sqrt(),
    }


def _estimated_scene(shoot: Sample, index: int) -> Scene:
    photo, device = read_picture(np.array(shoot["pictures"][index])), torch.device("cpu")
    cutout = Cutout.lifted(photo, shoot["alpha"] / np.float32(255), None)[0]
    shape = estimate_shape(cutout.color, cutout.alpha, device, pretrained=True)
    focal, x, y, pitch = shoot["camera"].tolist()
    pitch += shape.pitch - float(np.degrees(np.arcsin(shoot["axes"][1, 2])))
    camera = Camera(photo.width, photo.height, (focal, focal), (x, y), pitch)
    camera = looking_down(camera, foot := cutout.foot(camera))
    layout = flat_layout(camera.resized(photo.width // 2, photo.height // 2), camera.pitch, foot)
    subject = solid_subject(cutout, shape, camera, layout.ground, KnownMaps(), device)
    return scene_round(subject, read_picture(np.array(shoot["pictures"][-1])), None, camera, layout)


def _sample(shoot: Sample, index: int, scene: Scene, view: View, light: Light) -> Sample:
    stage, guide, own = scene.stage, Guide(scene, light, opposite=False), slices(scene.subject.box)
    direct = guide.maps.on_surface(*view.geometry)[view.object_cells]
    assert isinstance(view.conditioner.photograph, Photograph)
    view.conditioner.photograph = replace(view.conditioner.photograph, stage=stage)
    branch = view.conditioner.branch(guide.maps, light, (direct, guide.shadow.flatten()[view.stage_cells]))
    picture, plate = (to_linear(np.array(shoot["pictures"][each])) for each in (index, -1))
    alpha, covered = shoot["alpha"] / np.float32(255), scene.subject.surface.coverage > 0

    truth = as_planes(picture[own])[:, covered][:, view.object_cells] + BLACK
    formula = formula_picture(view.cell_points, stage, light, direct) + BLACK
    solid = as_planes(alpha[own])[:, covered][:, view.object_cells] ** 4
    on_object = (truth / formula).log(), ((truth + formula.clamp_max(1)) / 2) ** 0.45 * solid

    def at_cells(values: np.ndarray) -> Tensor:
        return as_planes(values[slices(stage.box)]).flatten(1)[:, view.stage_cells]

    clear = (alpha == 0).astype(np.float32)[..., None]
    seen, empty = (at_cells(blurred(each * clear, 1)) + 0.002 for each in (picture, plate))
    ratio = shadow_ratio(guide.shadow, view.stage_normals, stage.floor_albedo, light).repeat(3, 1, 1)
    change = log_shading(seen / empty) - log_shading(
        finished_ratio(ratio, scene, light).flatten(1)[:, view.stage_cells]
    )
    # Hedging against a misplaced shadow would score well and smudge every edge, so those cells have no say.
    tolerance = MISPLACED[0] + MISPLACED[1] * light.softness
    trust = torch.exp(-((change.mean(0, keepdim=True) / tolerance) ** 2)) * at_cells(clear)
    correction, weights = (
        torch.where(view.on_object > 0, on.view(3, CELLS, CELLS), off.view(3, CELLS, CELLS))
        for on, off in zip(on_object, (change, (seen**0.45 + 0.15) * trust), strict=True)
    )
    planes = {"conditioning": branch.conditioning, "correction": correction.clamp(-3, 3), "weights": weights}
    return {name: values.half().numpy() for name, values in planes.items()}
