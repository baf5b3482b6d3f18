"""The stage: the receiver, albedo and light of the background round the object."""

from dataclasses import replace

import numpy as np
import torch

from shadows.camera import Camera
from shadows.receiver import Receiver
from shadows.vectors import unit
from spotlight.estimators.gloss import ground_gloss
from spotlight.estimators.illumination import estimate_irradiance
from spotlight.estimators.layout import Layout
from spotlight.estimators.surround import Surfaces
from spotlight.imaging.boxes import Box, fitted, size_of
from spotlight.imaging.planes import blurred, reframed, smoothstep
from spotlight.imaging.window import Window
from spotlight.io import Picture
from spotlight.preparation.recent import Recent
from spotlight.scene import REACH, Scene, Site, Stage, Subject

STAGE_PIXELS = 1.5e6
SURVEY_PIXELS = 256 * 192
CLOSEST_SURVEY = 4  # times finer, round a small object
STUDIO_FLOOR = 0.45  # the neutral ground that a cutout alone takes its bounce light from
FADE = 0.1  # of the stage's shorter side


def build_stage(
    background: Picture,
    albedo: Picture | None,
    camera: Camera,
    layout: Layout,
    subject: Subject,
    alone: bool,
    photographed: bool,
    recent: Recent | None = None,
    variety: float = 0.0,
) -> Stage:
    """`alone`: the background is not a place. `photographed`: the object is in it, so hides part of it."""
    whole = (0, 0, camera.width, camera.height)
    box = Window(subject.box, cells=1, slope=1, power=1, reach=REACH).bounds(camera.width, camera.height)
    size, device = fitted(*size_of(box), STAGE_PIXELS), subject.caster.vertices.device

    def surface() -> Receiver:
        depth = 1 / reframed(1 / layout.depth, whole, box, size)
        normals = unit(reframed(layout.normals, whole, box, size))
        return Receiver.from_depth(depth, camera.cropped(box).resized(*size), normals, device)

    receiver, shading = (recent or Recent()).get((layout, box, device), surface), None
    if alone:
        irradiance, floor = np.ones(3, np.float32), np.full(3, STUDIO_FLOOR, np.float32)
        reflectance = np.broadcast_to(floor, (size[1], size[0], 3))
    else:
        # These vary slowly or only feed the low-resolution network, so a small copy is enough.
        closeness = min(camera.width / size_of(box)[0], CLOSEST_SURVEY)
        survey = fitted(camera.width, camera.height, SURVEY_PIXELS * closeness**2)
        linear = background.preview(*survey)
        nearness, on_floor = _round_the_foot(layout, subject, whole, survey, photographed)
        floor_color = _mean(linear, on_floor)
        if albedo is None:
            some = np.s_[:: round(closeness), :: round(closeness)]
            irradiance = estimate_irradiance(linear[some], nearness[some], floor_color, variety)
            known = (linear / irradiance).clip(0, 1)
        else:
            known = albedo.preview(*survey)
            irradiance = (floor_color + 1e-4) / (_mean(known, on_floor) + 1e-4)
            relative = (blurred(linear, 1) + 1e-3 * irradiance) / (blurred(known, 1) + 1e-3) / irradiance
            shading = reframed(relative, whole, box, size)
        reflectance, floor = reframed(known, whole, box, size), (floor_color / irradiance).clip(0, 1)

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=device)

    cut = [alone or edge != limit for edge, limit in zip(box, whole, strict=True)]
    reach = tensor(_reach(size, cut))
    if layout.takes_shadows is not None:
        reach *= tensor(reframed(layout.takes_shadows, whole, box, size))
    return Stage(
        box,
        receiver,
        tensor(reflectance),
        None if shading is None else tensor(shading),
        tensor(irradiance),
        tensor(floor),
        reach,
        alone,
    )


def stage_in(
    site: Site, camera: Camera, layout: Layout, subject: Subject, recent: Recent, carrier: Scene | None = None
) -> Stage:
    """For an inserted subject. One that stands on another has that one's light, and its top for a floor."""
    picture, albedo = site.derived(_small_copies)
    surfaces = recent.get(("surfaces", layout), lambda: Surfaces(picture, layout))
    stage = build_stage(picture, albedo, camera, layout, subject, False, False, recent, surfaces.variety)
    surround = surfaces.surround(np.array(subject.caster.center, np.float32), stage.irradiance.cpu().numpy())
    if carrier is None:
        gloss = recent.get(("gloss", layout), lambda: ground_gloss(picture, layout, surfaces.variety))
        return replace(stage, surround=surround, gloss=gloss)
    surface = carrier.subject.surface
    top = surface.coverage * (surface.normals[..., 1].relu() ** 4 + 1e-6)
    floor = (torch.tensordot(top, surface.albedo, 2) / top.sum()).clamp(0, 1)
    return replace(
        stage, surround=surround, irradiance=carrier.stage.irradiance, floor_albedo=floor, gloss=carrier.stage.gloss
    )


def _small_copies(site: Site) -> tuple[Picture, Picture | None]:
    """Already linear, and no larger than a stage ever reads them."""
    size = fitted(site.camera.width, site.camera.height, SURVEY_PIXELS * CLOSEST_SURVEY**2)
    albedo = site.albedo and Picture.from_linear(site.albedo.preview(*size))
    return Picture.from_linear(site.picture.preview(*size)), albedo


def _round_the_foot(
    layout: Layout, subject: Subject, whole: Box, size: tuple[int, int], photographed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Weights for the picture near the object, and for the floor beneath it."""
    left, top, right, bottom = subject.box
    x, y = ((np.arange(count) + 0.5) / count * side for count, side in zip(size, whole[2:], strict=True))
    away = ((x - (left + right) / 2) ** 2 + (y[:, None] - (0.9 * bottom + 0.1 * top)) ** 2) / max(
        size_of(subject.box)
    ) ** 2
    clear = 1 - photographed * (reframed(subject.alpha, subject.box, whole, size, extend=False) > 0)
    on_ground = reframed(layout.on_ground, whole, whole, size)
    return clear / (1 + away) ** 2, clear * (on_ground + 1e-3) / (1 + 2 * away) ** 3


def _mean(colors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (np.tensordot(weights, colors, 2) / max(weights.sum(), 1e-12)).astype(np.float32).clip(0)


def _reach(size: tuple[int, int], cut: list[bool]) -> np.ndarray:
    """`cut` says which of the left, top, right and bottom edges would cut a shadow short."""
    ramps = []
    for count, start, end in zip(size, cut[:2], cut[2:], strict=True):
        rise = smoothstep(np.arange(count, dtype=np.float32), 0, FADE * min(size))
        ramps.append(rise**start * rise[::-1] ** end)
    return ramps[0] * ramps[1][:, None]
