"""A scene for an object that is already in its photograph."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from shadows.camera import Camera
from shadows.light import Light
from spotlight.estimators.ground import USUAL_SPOT, flat_layout
from spotlight.estimators.layout import Layout
from spotlight.estimators.old_shadow import FOUND, OldShadow, find_old_shadow, without_old_shadow
from spotlight.estimators.shape import estimate_shape
from spotlight.estimators.stance import OVERHEAD, STEEP
from spotlight.estimators.support import find_support, on_support
from spotlight.imaging.boxes import slices
from spotlight.imaging.color import luminance, to_srgb
from spotlight.imaging.planes import reframed, widened
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.networks.shape import SIZE
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.selection import object_alpha
from spotlight.preparation.solid import KnownMaps, solid_subject, under
from spotlight.preparation.stage import build_stage
from spotlight.preparation.stance import in_stance
from spotlight.preparation.survey import Survey
from spotlight.scene import Scene, Site, Subject

FAINTEST_SHADOW = 0.006  # an `OldShadow.area` that shows a light
STRENGTHS = (0.45, 0.95)  # a fainter or softer light would hardly show that it had moved
SOFTEST = 22.0
TINT_SHOWN = ((3, 12), (1, 0.7))  # by softness
NETWORKS_SAY = 2 / 3  # in the pitch
OBJECT_FOCAL = 1.2  # in longer sides, so 45°: things are shot with a longer lens than rooms are


def in_photo(survey: Survey, mask: np.ndarray | None, known: KnownMaps) -> Scene:
    if survey.place.fov is None and survey.picture.fov is None and survey.depth is None:
        focal = max(survey.camera.width, survey.camera.height) * OBJECT_FOCAL
        survey = replace(survey, camera=replace(survey.camera, focal=(focal, focal)))
    picture, (alpha, doubts) = survey.picture, object_alpha(survey, mask)
    cutout, background = Cutout.lifted(picture, alpha, known.pixel_height)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    shadow = find_old_shadow(picture, cutout.box, cutout.alpha, survey.device, pretrained=not survey.offline)
    # The two networks err by about as much, and each in its own way.
    pitch = survey.pitch_seen_at((cutout.box[1] + cutout.box[3]) / 2, (shape.pitch + shadow.pitch) / 2)
    say = NETWORKS_SAY * min(max(cutout.alpha.shape) / SIZE, 1)  # a small object shows them little
    foot, in_depth = cutout.foot(survey.camera), None
    stance = survey.stance(cutout.alpha, cutout.box)
    if stance == "flat" and survey.depth is None:
        overhead = OVERHEAD if survey.place.pitch is None else survey.place.pitch
        layout = flat_layout(survey.camera.resized(*survey.size), overhead, USUAL_SPOT)
    elif survey.finds_support:
        layout, shadow = _on_its_support(survey, cutout, shadow, pitch)
        # A copy of the survey, so that the scene does not keep SAM's encoding.
        in_depth = partial(replace(survey).layout, foot, resized(alpha, *survey.size), (layout.camera.pitch, 1))
    else:
        layout = survey.layout(foot, alpha, (pitch, say))
    camera = survey.tilted(layout)
    known = replace(known, covers=(0, 0, picture.width, picture.height))
    subject = solid_subject(cutout, shape, camera, layout.ground, known, survey.device)
    subject = replace(subject, pixels=cutout.color[slices(subject.box, cutout.box)])
    background = without_old_shadow(background, shadow, cutout.box, cutout.alpha, survey.device)
    site = Site(background, survey.albedo, camera, layout, survey.offline, in_depth=in_depth)
    scene = replace(scene_round(subject, background, survey.albedo, camera, layout), doubts=doubts, site=site)
    if known.pixel_height is not None or survey.depth is not None:
        stance = "standing"
    stance = survey.place.stance or stance or ("flat" if camera.pitch >= STEEP else "standing")
    return in_stance(lit_as_shown(scene, shadow), stance)


def _on_its_support(survey: Survey, cutout: Cutout, shadow: OldShadow, pitch: float) -> tuple[Layout, OldShadow]:
    """Also the old shadow, less what was taken for it beyond the ground and the wall."""
    picture, square = survey.picture, survey.segmenter.color.shape[:2]
    whole = (0, 0, picture.width, picture.height)
    alpha = reframed(cutout.alpha, cutout.box, whole, square, extend=False)
    shaded = reframed(shadow.lift.mean(2) * shadow.support, shadow.box, whole, square, extend=False) > 2 * FOUND
    flat = flat_layout(survey.camera.resized(*survey.size), survey.place.pitch, cutout.foot(survey.camera), pitch)
    srgb = to_srgb(picture.preview(*survey.size).clip(0, 1))
    layout = on_support(flat, find_support(survey.segmenter, alpha, shaded), srgb)
    if layout.takes_shadows is None:
        return layout, shadow
    within = reframed(
        widened(layout.takes_shadows > 0.5, 2).astype(np.float32), whole, shadow.box, shadow.support.shape[::-1]
    )
    return layout, replace(shadow, support=shadow.support * within)


def scene_round(subject: Subject, background: Picture, albedo: Picture | None, camera: Camera, layout: Layout) -> Scene:
    stage = build_stage(background, albedo, camera, layout, subject, alone=False, photographed=True)
    # It is already lit by this scene, so the scene's exposure and tint must not be applied twice.
    if albedo is None:
        subject = under(subject, stage.irradiance.cpu().numpy())
    return Scene(background, camera, layout, stage, subject, transparent=False, photographed=True)


def lit_as_shown(scene: Scene, shadow: OldShadow) -> Scene:
    """With the light that cast `shadow` as its own, if there is enough of that to tell."""
    if shadow.area < FAINTEST_SHADOW:
        return scene
    light = replace(Light.toward(shadow.direction + 1e-6), softness=min(shadow.softness, SOFTEST))
    # A soft shadow seldom shows the fill alone, and a warm tint is mostly what the object throws back.
    level = max(float(luminance(shadow.shade)), 1e-3)
    trust = np.interp(shadow.softness, *TINT_SHOWN) * (0.6 if shadow.shade[0] > shadow.shade[2] else 1)
    return with_own_light(scene, light, level * (shadow.shade / level) ** float(trust))


def with_own_light(scene: Scene, light: Light, shade: np.ndarray) -> Scene:
    own, fill = key_and_fill(light, shade)
    return replace(scene, stage=replace(scene.stage, fill=tuple(fill.tolist())), own_light=own)


def key_and_fill(light: Light, shade: np.ndarray) -> tuple[Light, np.ndarray]:
    """`shade` is what the light's full shadow leaves of open ground, which is the fill. The rest is the key."""
    level = max(float(luminance(shade)), 1e-3)
    strength, fill = float(np.clip(1 - level, *STRENGTHS)), (shade / level).clip(0.5, 2)
    color = ((1 - (1 - strength) * fill) / strength).clip(0.5, 2)
    return replace(light, strength=strength, color=tuple(color.tolist())), fill
