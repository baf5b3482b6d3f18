"""From a cutout and its estimated shape to a subject that can be lit anew."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from shadows.camera import Box, Camera
from shadows.errors import InputError
from shadows.light import Light
from shadows.pixel_height import depth_from_pixel_height
from shadows.raster import Buffers
from shadows.receiver import unit
from shadows.triangles import Triangles
from spotlight.color import LUMA, to_srgb
from spotlight.estimators.illumination import exposure_for_white
from spotlight.estimators.intrinsics import Intrinsics
from spotlight.estimators.shape import Shape
from spotlight.io import Picture
from spotlight.io.picture import resized
from spotlight.networks.shape import SIZE
from spotlight.planes import along_edges, blurred, filled, fitted, grown, reframed, size_of, slices
from spotlight.preparation.body import body, grounded_depth
from spotlight.preparation.cutout import Cutout
from spotlight.scene import Subject

SURFACE_PIXELS = 640**2
DARKEST_SHADING = 0.16  # dividing by less would turn a dark region into noise
SELF_SHADOW_SLACK = 0.02  # of the crop's width: estimated depth is rough, and would shadow itself in blotches
PLUG_IN_SIZE = 768


@dataclass(frozen=True, eq=False)
class KnownMaps:
    """What replaces the shape network's estimates."""

    pixel_height: np.ndarray | None = None  # of the picture that holds the object
    normals: np.ndarray | None = None  # camera axes
    albedo: Picture | None = None
    covers: Box = (0, 0, 1, 1)  # where those two lie in the scene's picture
    estimator: Intrinsics | None = None


def solid_subject(
    cutout: Cutout, shape: Shape, camera: Camera, ground: float, known: KnownMaps, device: torch.device
) -> Subject:
    crop = tuple(np.add(shape.crop, cutout.box[:2] * 2).tolist())
    view = camera.cropped(crop).resized(SIZE, SIZE)
    coarse_alpha = reframed(cutout.alpha, cutout.box, crop, (SIZE, SIZE), extend=False)
    mask = coarse_alpha >= 0.4 * coarse_alpha.max()
    if cutout.pixel_height is None:
        depth = grounded_depth(shape, mask, view, ground)
    else:
        heights = reframed(filled(cutout.pixel_height, cutout.alpha > 0.5), cutout.box, crop, (SIZE, SIZE))
        depth = depth_from_pixel_height(heights * SIZE / size_of(crop)[0], view, ground).astype(np.float32)
    width = float(np.median(depth[mask])) * SIZE / view.focal[0]
    caster = body(depth, shape.thickness * width, coarse_alpha, view, ground)

    box = grown(cutout.box, 0, camera.width, camera.height)
    if min(size_of(box)) <= 0 or not (alpha := cutout.alpha[slices(box, cutout.box)]).any():
        raise InputError("The cutout is placed off the picture. Move at, or make it larger.")
    color, size = cutout.color[slices(box, cutout.box)], fitted(*size_of(box), SURFACE_PIXELS)
    coverage = resized(alpha, *size)
    backward = -unit(view.rays_at(SIZE / 2, SIZE / 2))
    right = unit(np.cross(camera.to_level[:, 1], backward))
    axes = np.stack([right, np.cross(backward, right), backward])

    maps = _upsampled(np.dstack([shape.normals, shape.log_shading, shape.highlights]), crop, box, color, coverage)
    normals = unit(maps[..., :3]) @ axes
    albedo = _delit(color, resized(maps[..., 3:].copy(), *size_of(box)))
    if known.estimator is not None:
        square = (PLUG_IN_SIZE,) * 2
        weight = reframed(cutout.alpha, cutout.box, crop, square, extend=False)[..., None]
        own_normals, own_albedo = known.estimator(
            0.2 + weight * (reframed(cutout.color, cutout.box, crop, square) - 0.2)
        )
        normals = unit(reframed(np.float32(own_normals), crop, box, size)) @ axes
        albedo = _with_detail(reframed(np.float32(own_albedo), crop, box, size), color, coverage)
    if known.normals is not None:
        normals = unit(reframed(known.normals, known.covers, box, size)) @ camera.to_level.T
    if known.albedo is not None:
        albedo = reframed(known.albedo.linear(), known.covers, box, size_of(box))

    fine_depth = reframed(filled(depth, mask), crop, box, size)
    points = camera.cropped(box).resized(*size).unproject(fine_depth)
    lift = unit(normals + backward)
    shine = float(np.quantile(shape.highlights[mask], 0.99))
    finish = np.full_like(coverage, np.interp(shine, (0.05, 0.4), (0.6, 0.4)))
    planes = (
        coverage,
        fine_depth,
        normals,
        resized(albedo, *size),
        finish,
        finish * 0,
        points + lift * SELF_SHADOW_SLACK * width,
        lift,
    )
    surface = Buffers(*(torch.tensor(plane, dtype=torch.float32, device=device) for plane in planes))
    old_light = replace(Light.toward(shape.light @ axes + 1e-6), strength=shape.strength)
    gloss = float(np.interp(shine, (0.02, 0.25), (0.3, 0.8)))
    return Subject(box, alpha, albedo, surface, Triangles.of(caster, device), True, gloss, old_light)


def matched_to(subject: Subject, irradiance: torch.Tensor) -> Subject:
    """A cutout for another picture, with its own picture's exposure taken out, as far as that can be told."""
    white = np.quantile(subject.albedo[subject.alpha >= 0.5 * subject.alpha.max()][::7].max(1), 0.98)
    # A cutout that is already as dim as the scene is not dimmed again, and none is brightened.
    own = max(exposure_for_white(float(white)), min(float(irradiance.cpu().numpy() @ LUMA), 1), 0.6)
    return replace(subject, albedo=subject.albedo / np.float32(own))


def _upsampled(maps: np.ndarray, crop: Box, box: Box, color: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """The network's maps over `box`, their edges following the picture's where the picture is finer."""
    size, scale = coverage.shape[::-1], SIZE / size_of(crop)[0]
    coarse = tuple(max(round(side * scale), 1) for side in size_of(box))
    plain = reframed(maps, crop, box, size)
    if size[0] < 1.5 * coarse[0]:
        return plain
    guide = to_srgb(resized(color, *size).clip(0, 1))
    return along_edges(reframed(maps, crop, box, coarse), guide, 1, 1e-3, resized(coverage, *coarse) + 1e-3)


def _delit(color: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Subtract the white highlights and divide by the grey shading, so hue and lettering stay as they were."""
    shading = np.exp(old[..., 0])
    white = np.minimum((old[..., 1] - 0.03).clip(0, 0.6) * (color @ LUMA), 0.8 * color.min(2).clip(0))
    return (color - white[..., None]) / np.hypot(shading, DARKEST_SHADING)[..., None]


def _with_detail(albedo: np.ndarray, color: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """A generated albedo smears lettering, so only its broad ratio to the picture is used."""
    weight, sigma = coverage[..., None] + 1e-4, max(coverage.shape) / 200
    ratio = blurred(albedo * weight, sigma) / blurred(
        (resized(color, *coverage.shape[::-1]).clip(0) + 1e-3) * weight, sigma
    )
    return color * resized(ratio.clip(0, 1 / DARKEST_SHADING), *color.shape[1::-1])
