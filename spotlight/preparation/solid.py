"""From a cutout and its estimated shape to a subject that can be lit anew."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.light import Light
from shadows.mesh import Mesh
from shadows.pixel_height import depth_from_pixel_height
from shadows.raster import Buffers
from shadows.triangles import Triangles
from shadows.vectors import unit
from spotlight.estimators.illumination import own_irradiance
from spotlight.estimators.intrinsics import Intrinsics
from spotlight.estimators.shape import Shape
from spotlight.imaging.boxes import Box, fitted, grown, size_of, slices
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import along_edges, reframed
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.networks.shape import SIZE
from spotlight.preparation.body import body, grounded_depth
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.old_light import delit, with_detail
from spotlight.scene import Subject

SURFACE_PIXELS = 640**2
OLD_SOFTNESS = 12.0  # broad, because its direction is only roughly known
SELF_SHADOW_SLACK = 0.02  # of the crop's width: estimated depth is rough, and would shadow itself in blotches
SMOOTHEST = 0.3  # estimated normals are too rough for a tighter highlight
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
    box = grown(cutout.box, 0, camera.width, camera.height)
    if min(size_of(box)) <= 0 or not (alpha := cutout.alpha[slices(box, cutout.box)]).any():
        raise InputError("The cutout is placed off the picture. Move at, or make it larger.")
    color, size = cutout.color[slices(box, cutout.box)], fitted(*size_of(box), SURFACE_PIXELS)
    crop = tuple(np.add(shape.crop, cutout.box[:2] * 2).tolist())
    depth, width, mesh = _depth_and_body(cutout, shape, crop, camera, ground)
    coverage, depth, caster = resized(alpha, *size), reframed(depth, crop, box, size), Triangles.of(mesh, device)

    backward = -unit(camera.rays_at((crop[0] + crop[2]) / 2, (crop[1] + crop[3]) / 2))
    right = unit(np.cross(camera.to_level[:, 1], backward))
    axes = np.stack([right, np.cross(backward, right), backward])
    maps = _upsampled(np.dstack([shape.normals, shape.unlighting]), crop, box, color, coverage)
    normals, albedo = maps[..., :3] @ axes, None
    if known.estimator is not None:
        square = (PLUG_IN_SIZE, PLUG_IN_SIZE)
        weight = reframed(cutout.alpha, cutout.box, crop, square, extend=False)[..., None]
        on_grey = 0.2 + weight * (reframed(cutout.color, cutout.box, crop, square) - 0.2)
        normals, albedo = (reframed(plane.astype(np.float32), crop, box, size) for plane in known.estimator(on_grey))
        normals, albedo = normals @ axes, with_detail(albedo, color, coverage)
    if known.normals is not None:
        normals = reframed(known.normals, known.covers, box, size) @ camera.to_level.T
    if known.albedo is not None:
        albedo = reframed(known.albedo.linear(), known.covers, box, size_of(box))

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=device)

    if albedo is None:
        albedo = delit(color, maps[..., 3:], shape.exposure)
    lift, small = unit(unit(normals) + backward), resized(albedo, *size)
    surface = Buffers(
        coverage=tensor(coverage),
        depth=tensor(depth),
        normals=tensor(unit(normals)),
        albedo=tensor(small),
        roughness=tensor(np.full_like(coverage, max(shape.roughness, SMOOTHEST))),
        metallic=tensor(np.full_like(coverage, shape.metallic)),
        points=tensor(camera.cropped(box).resized(*size).unproject(depth) + lift * SELF_SHADOW_SLACK * width),
        face_normals=tensor(lift),
    )
    old_light = replace(Light.toward(shape.light @ axes + 1e-6), strength=shape.strength, softness=OLD_SOFTNESS)
    old_shading = tensor((resized(color, *size).clip(0) + 0.005) / (small.clip(0) + 0.005))
    return Subject(box, alpha, albedo, surface, caster, estimated=True, old_light=old_light, old_shading=old_shading)


def under(subject: Subject, irradiance: np.ndarray) -> Subject:
    """The subject with the exposure and tint that it was photographed under taken out of its albedo."""
    surface = replace(subject.surface, albedo=subject.surface.albedo / subject.surface.albedo.new_tensor(irradiance))
    return replace(subject, albedo=subject.albedo / irradiance, surface=surface)


def matched_to(subject: Subject, irradiance: np.ndarray) -> Subject:
    """A cutout from another picture, ready for a scene with this light."""
    solid = subject.surface.coverage >= 0.5 * subject.surface.coverage.max()
    return under(subject, own_irradiance(subject.surface.albedo[solid].cpu().numpy(), irradiance))


def _depth_and_body(
    cutout: Cutout, shape: Shape, crop: Box, camera: Camera, ground: float
) -> tuple[np.ndarray, float, Mesh]:
    """Depth over the crop, the crop's width in the scene, and the caster."""
    view = camera.cropped(crop).resized(SIZE, SIZE)
    alpha = reframed(cutout.alpha, cutout.box, crop, (SIZE, SIZE), extend=False)
    mask = alpha >= 0.4 * alpha.max()
    if cutout.pixel_height is None:
        depth = grounded_depth(shape, mask, view, ground)
    else:
        heights = reframed(filled(cutout.pixel_height, cutout.alpha > 0.5), cutout.box, crop, (SIZE, SIZE))
        depth = depth_from_pixel_height(heights * SIZE / size_of(crop)[0], view, ground).astype(np.float32)
    width = float(np.median(depth[mask])) * SIZE / view.focal[0]
    return filled(depth, mask), width, body(depth, shape.thickness * width, alpha, view, ground)


def _upsampled(maps: np.ndarray, crop: Box, box: Box, color: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """The network's maps over `box`, their edges following the picture's where the picture is finer."""
    size, scale = (coverage.shape[1], coverage.shape[0]), len(maps) / size_of(crop)[0]
    coarse = max(round(size_of(box)[0] * scale), 1), max(round(size_of(box)[1] * scale), 1)
    plain = reframed(maps, crop, box, size)
    if size[0] < 1.5 * coarse[0]:
        return plain
    guide = np.log(resized(color, *size).clip(0) + 0.02) / 4  # a shadow's step in it is that in the log shading
    return along_edges(reframed(maps, crop, box, coarse), guide, 1, 1e-3, resized(coverage, *coarse) + 1e-3)
