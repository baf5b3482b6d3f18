"""A background's own key light: where it is and what it is like, found once for all that is put into it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shadows.light import Light
from shadows.vectors import lengths
from spotlight.estimators.surround import Surfaces
from spotlight.imaging.color import luminance
from spotlight.imaging.planes import reframed, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.lighting import cues
from spotlight.lighting.bystanders import Bystander, bystanders
from spotlight.lighting.outlines import outlines
from spotlight.lighting.parts import Parts
from spotlight.lighting.search import as_vectors, sky_grid
from spotlight.lighting.sources import Sources, sources_in, sun_shade
from spotlight.preparation.photo import SOFTEST, key_and_fill
from spotlight.scene import Scene, Site

SKY = as_vectors(sky_grid(9.0, 14, 82))
CLOSE = 30.0  # degrees: confidence is in being this near
UNSURE = 0.5
FINDER_SAY, SHAPE_SAY, OLD_LIGHT_SAY = 35.0, 2.0, 5.0  # in nats
BODY_SAY = 0.25  # of a true shape's
BESIDE_TRUE_SHAPES = 0.15  # of the finder's say
CLEAR_AREA = (0.01, 0.06)  # an `OldShadow.area` that may be contact alone, and one that is surely cast
SUN, WINDOW_STRENGTH = 0.8, 0.6
DIFFUSE = Light(0, 0, softness=25, strength=0.6)  # what throws no shadow that can be made out
FAINTEST_TINT = 0.06  # in log colour: less is within the estimate's error


@dataclass(frozen=True, eq=False)
class Match:
    parts: Parts
    before: np.ndarray  # each direction of `SKY`'s chance of being the key light, before looking at the picture
    chances: np.ndarray  # and after
    look: Light | None  # its softness, strength and colour, if the picture shows them

    @property
    def light(self) -> tuple[Light, float]:
        """The direction with the least expected error, and a confidence in it from 0 to 1."""
        angles = np.degrees(np.arccos((SKY @ SKY.T).clip(-1, 1)))
        distances = angles[(angles @ self.chances).argmin()]
        light = Light.toward((self.chances * np.exp(-((distances / (2 * CLOSE)) ** 2))) @ SKY)
        close = distances < CLOSE
        confidence = float(np.clip((self.chances - self.before) @ close / (1 - self.before @ close), 0, 1))
        return light.like(self.look or DIFFUSE), confidence


def match_of(scene: Scene) -> Match:
    return scene.derived(_with_its_object) if scene.site is None or scene.photographed else scene.site.derived(of_site)


def of_site(site: Site) -> Match:
    parts, crowded = Parts.of(site), Surfaces(site.picture, site.layout).variety > 0.5
    things, covered = bystanders(site, outlines(site, parts, crowded)), np.zeros_like(parts.things)
    outlined = [each for each in things if each.caster is not None]
    for each in outlined:
        covered |= resized(each.alpha, *covered.shape[::-1]) > 0.1
    seen, prior = cues.Seen.of(site, parts, covered), cues.prior(parts, SKY, _has_ceiling(parts))
    belief = prior + _from_room(site, seen, parts, with_shadows=not outlined)
    for each in things:
        belief += _from_thing(each, seen, parts, crowded)
    chances, sources = _chances(belief), sources_in(site, parts.spot, SKY)
    look = _look_of_shadows(site, things)
    if sources is not None:
        trust = sources.trust * (0.3 if look is not None and look.softness < 5 else 1)  # a window casts no hard shadow
        chances += trust * (sources.chances - chances)
        look = _look_of_source(sources) if trust > 0.5 else look
    if look is None and any(each.is_whole for each in things):  # they stand in full view, and cast nothing
        look = DIFFUSE
    return Match(parts, _chances(prior), chances, look)


def _from_thing(thing: Bystander, seen: cues.Seen, parts: Parts, crowded: bool) -> np.ndarray:
    shadow = thing.shadow
    # On bare ground, a shadow that cannot be seen is behind the thing. Among others, it may be anywhere.
    shown = 0.7 * float(smoothstep(np.array(shadow.area), *CLEAR_AREA)) + (0.15 if crowded else 0.6)
    belief = FINDER_SAY * shown * float(smoothstep(lengths(shadow.direction), 0.65, 1.05)) * (SKY @ shadow.direction)
    if thing.caster is None or thing.shading is None:  # true shapes say more
        return BESIDE_TRUE_SHAPES * belief
    if crowded:  # estimated walls are too far off to predict a shadow on
        return belief + 3 * SHAPE_SAY * (SKY @ thing.shading)
    return belief + SHAPE_SAY * (SKY @ thing.shading) + BODY_SAY * cues.from_shadows(seen, parts, thing.caster, SKY)


def _with_its_object(scene: Scene) -> Match:
    """A photographed object's own shading and shadow are the best evidence that there is."""
    site = scene.site or Site(scene.background, None, scene.camera, scene.layout, offline=True)
    parts, subject, whole = Parts.of(site), scene.subject, (0, 0, scene.camera.width, scene.camera.height)
    covered = reframed(subject.alpha, subject.box, whole, parts.things.shape[::-1], extend=False) > 0.05
    seen, prior = cues.Seen.of(site, parts, covered & scene.photographed), cues.prior(parts, SKY)
    belief = prior + _from_room(site, seen, parts, with_shadows=True)
    if subject.old_light is not None and scene.photographed:
        belief += OLD_LIGHT_SAY * subject.old_light.strength * (SKY @ subject.old_light.direction)
        belief += cues.from_shadows(seen, parts, subject.caster, SKY)
    if scene.own_light is not None:
        belief += FINDER_SAY / 3 * (SKY @ scene.own_light.direction)
    return Match(parts, _chances(prior), _chances(belief), scene.own_light or Light(0, 0))


def _from_room(site: Site, seen: cues.Seen, parts: Parts, with_shadows: bool) -> np.ndarray:
    belief = cues.from_shading(seen, parts, SKY) + cues.from_falloff(seen, parts, SKY)
    if parts.caster is None or not with_shadows:
        return belief
    # In a crowded room, estimated depth runs the things together, and their shadows could be anywhere.
    trust = 1 if site.layout.measured else 0.6 * float(smoothstep(parts.things.mean(), 0.3, 0.12))
    return belief + trust * cues.from_shadows(seen, parts, parts.caster, SKY) if trust else belief


def _has_ceiling(parts: Parts) -> bool:
    """Estimated depth makes a ceiling of the sky too, but a distant one."""
    return bool(((parts.normals[..., 1] < -0.8) & (parts.depth < 3 * lengths(parts.spot))).mean() > 0.04)


def _chances(belief: np.ndarray) -> np.ndarray:
    return np.exp(belief - np.logaddexp.reduce(belief))


def _look_of_shadows(site: Site, things: Sequence[Bystander]) -> Light | None:
    shadows = [each.shadow for each in things]
    weights = [float(smoothstep(np.array(each.area), *CLEAR_AREA)) for each in shadows]
    if (shade := sun_shade(site)) is not None:
        softness = SUN
    elif sum(weights) > 0.3:
        softness = float(np.expm1(np.average(np.log1p([each.softness for each in shadows]), weights=weights)))
        shade = np.average([each.shade for each in shadows], 0, weights)
    else:
        return None
    key = key_and_fill(Light(0, 0, softness=min(softness, SOFTEST)), shade)[0]
    return replace(key, color=_sure_tint(np.array(key.color)))


def _look_of_source(sources: Sources) -> Light:
    return Light(0, 0, sources.softness, WINDOW_STRENGTH, _sure_tint(sources.color))


def _sure_tint(color: np.ndarray) -> tuple[float, float, float]:
    tint = np.log(color / luminance(color))
    color = np.exp((tint - tint.clip(-FAINTEST_TINT, FAINTEST_TINT)).clip(-0.5, 0.5))
    red, green, blue = (color / luminance(color)).tolist()
    return (red, green, blue) if np.ptp(color) else (1.0, 1.0, 1.0)
