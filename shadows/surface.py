"""A projected mesh whose shape and materials can be read at the centres of pixels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows import coats
from shadows.kernels.any_device import barycentric
from shadows.mesh import REPEAT, Material, Mesh, Wrap
from shadows.textures import shrunk, wrapped

FINISH = slice(4, -6)  # of a sample's attributes: albedo, roughness, metallic and any coats


@dataclass(frozen=True)
class _Slot:
    """One use of a texture."""

    name: str  # a Material has `<name>_texture` and `<name>_wrap`
    uv: str  # the field of a Mesh that places it
    channels: tuple[int, int]
    srgb: bool = False

    def texture(self, material: Material) -> np.ndarray | None:
        return None if self is _ALPHA and not material.blended else getattr(material, f"{self.name}_texture")


_COLOR, _ALPHA = _Slot("color", "uv", (0, 3), srgb=True), _Slot("color", "uv", (3, 4))
_FINISH, _NORMAL = _Slot("finish", "finish_uv", (0, 2)), _Slot("normal", "normal_uv", (0, 3))
_OCCLUSION, _TRANSMISSION, _CLEARCOAT = (
    _Slot(name, f"{name}_uv", (0, 1)) for name in ("occlusion", "transmission", "clearcoat")
)
_EMISSION, _SHEEN = (_Slot(name, f"{name}_uv", (0, 3), srgb=True) for name in ("emission", "sheen"))
_SLOTS = _COLOR, _ALPHA, _FINISH, _NORMAL, _OCCLUSION, _TRANSMISSION, _CLEARCOAT, _EMISSION, _SHEEN


class Surface:
    def __init__(self, mesh: Mesh, screen: np.ndarray, device: torch.device | str) -> None:
        fields = mesh.vertex_fields()
        self.widths = {name: values.size // len(values) for name, values in fields.items()}
        self.attributes = torch.as_tensor(np.column_stack(list(fields.values())), device=device)
        self.screen = torch.as_tensor(screen, dtype=torch.float32, device=device)
        self.vertices, self.faces, self.face_materials, self.normal_uv = (
            torch.as_tensor(array, device=device)
            for array in (mesh.vertices, mesh.faces, mesh.face_materials, mesh.per_vertex("normal_uv"))
        )
        self.materials = mesh.materials
        self.coat_channels = coats.CHANNELS * any(material.has_coats for material in mesh.materials)
        self.textures = _textures(mesh, screen, device)

    def sample(self, nearest: Tensor, top: int) -> tuple[Tensor, Tensor, Tensor]:
        """Which samples of a band of rows are covered, their attributes as `rasterize` splits them, and opacity."""
        covered = nearest >= 0
        y, x = covered.nonzero().unbind(1)
        face = nearest[y, x]
        corners = rows_of(self.faces, face)
        projected = rows_of(self.screen, corners)
        shares = barycentric(projected, x + 0.5, y + (top + 0.5)).nan_to_num(1 / 3).clamp(0, 1) * projected[..., 2]
        depth = 1 / shares.sum(1, keepdim=True)
        mixed = F.embedding_bag(corners, self.attributes, per_sample_weights=shares * depth, mode="sum")
        fields = dict(zip(self.widths, mixed.split(list(self.widths.values()), 1), strict=True))
        points, normals = fields["vertices"], fields["normals"]

        a, b, c = rows_of(self.vertices, corners).unbind(1)
        flat = F.normalize(torch.linalg.cross(b - a, c - a), dim=1, eps=1e-30)
        flat = torch.where(_dot(flat, points) > 0, -flat, flat)
        normals = F.normalize(torch.where(_dot(normals, normals) > 1e-6, normals, flat), dim=1)
        from_behind = _dot(normals, flat) < 0

        finish, opacity = F.pad(fields["colors"], (0, 2), value=1), torch.ones_like(depth)
        coating = finish.new_empty(len(finish), self.coat_channels)
        material_of = self.face_materials.index_select(0, face)
        for index in material_of.bincount().nonzero()[:, 0].tolist():
            chosen, material = (material_of == index).nonzero()[:, 0], self.materials[index]
            texels = self._texels(material, fields, chosen)
            factors = finish.new_tensor([*material.color[:3], material.roughness, material.metallic])
            values = rows_of(finish, chosen) * factors
            for slot, channels in ((_COLOR, slice(0, 3)), (_FINISH, slice(3, 5))):
                if slot in texels:
                    values[:, channels] *= texels[slot]
            if material.blended:
                opacity[chosen] = fields.get("alphas", opacity)[chosen] * texels.get(_ALPHA, 1) * material.color[3]
            if _NORMAL in texels:
                outward, stated = rows_of(normals, chosen), fields.get("tangents")
                right, up = self._axes(rows_of(corners, chosen), outward, None if stated is None else stated[chosen])
                across, along, out = (2 * texels[_NORMAL] - 1).split(1, 1)
                bent = (right * across + up * along) * material.normal_scale + outward * out.clamp_min(1e-3)
                normals.index_copy_(0, chosen, F.normalize(bent, dim=1))
            if self.coat_channels:
                own = _coats(material, texels, values)
                if material.transmission:
                    facing = _dot(rows_of(normals, chosen), F.normalize(rows_of(points, chosen), dim=1))
                    share = material.transmission * texels.get(_TRANSMISSION, torch.ones_like(facing))
                    values[:, :3], solid = coats.as_glass(values, share, facing)
                    opacity[chosen] *= solid
                    own[:, coats.SHINE] /= solid[:, 0]
                coating.index_copy_(0, chosen, own)
            finish.index_copy_(0, chosen, values)
        normals = torch.where(from_behind, -normals, normals)
        return covered, torch.cat([depth, normals, finish, coating, points, flat], 1), opacity[:, 0].clamp_(0, 1)

    def _texels(self, material: Material, fields: dict[str, Tensor], chosen: Tensor) -> dict[_Slot, Tensor]:
        return {
            slot: _look_up(
                self.textures[slot, id(texture)],
                rows_of(fields.get(slot.uv, fields["uv"]), chosen),
                getattr(material, f"{slot.name}_wrap"),
            )
            for slot in _SLOTS
            if (texture := slot.texture(material)) is not None
        }

    def _axes(self, corners: Tensor, normals: Tensor, stated: Tensor | None) -> tuple[Tensor, Tensor]:
        """The directions of a normal texture's right and top on the surface."""
        points, uv = rows_of(self.vertices, corners), rows_of(self.normal_uv, corners)
        b, c = (points[:, 1:] - points[:, :1]).unbind(1)
        bu, bv, cu, cv = (uv[:, 1:] - uv[:, :1]).flatten(1).split(1, 1)
        turn = (bu * cv - cu * bv).sign()
        right, down = (b * cv - c * bv) * turn, (c * bu - b * cu) * turn
        handedness = -_dot(torch.linalg.cross(normals, right), down).sign()
        if stated is not None:
            given = stated[:, 3:] != 0
            right, handedness = stated[:, :3].where(given, right), stated[:, 3:].sign().where(given, handedness)
        right = F.normalize(right - normals * _dot(right, normals), dim=1, eps=1e-30)
        return right, torch.linalg.cross(normals, right) * handedness


def _coats(material: Material, texels: dict[_Slot, Tensor], finish: Tensor) -> Tensor:
    """An unlit material's colour is moved here, out of `finish`."""
    own = finish.new_tensor(coats.factors(material)).repeat(len(finish), 1)
    for slot, channels in ((_EMISSION, coats.EMISSION), (_SHEEN, coats.SHEEN), (_CLEARCOAT, [coats.CLEARCOAT])):
        if slot in texels:
            own[:, channels] *= texels[slot]
    if _OCCLUSION in texels:
        own[:, coats.OCCLUSION] += material.occlusion_strength * (texels[_OCCLUSION][:, 0] - 1)
    if material.unlit:
        own[:, coats.EMISSION] = finish[:, :3]
        finish[:, :3] = 0
    return own


def rows_of(table: Tensor, indices: Tensor) -> Tensor:
    """`table[indices]`, several times faster on a CPU."""
    return F.embedding(indices, table)


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(1, keepdim=True)


def _samples_per_repeat(faces: np.ndarray, screen: np.ndarray, uv: np.ndarray) -> float:
    """How many samples one whole copy of a texture would cover on these faces, on average."""

    def area(corners: np.ndarray) -> float:
        b, c = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        return float(np.abs(b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]).sum())

    faces = faces[:: len(faces) // 50_000 | 1]  # a sample tells as well; an odd step meets both halves of a quad
    return area(screen[faces]) / max(area(uv[faces]), 1e-12)


def _textures(mesh: Mesh, screen: np.ndarray, device: torch.device | str) -> dict[tuple[_Slot, int], Tensor]:
    """Each texture once for each use, by its id: linear, shrunk where it would alias, with a wrapped border."""
    users: dict[tuple[_Slot, int], tuple[np.ndarray, np.ndarray]] = {}
    for index, material in enumerate(mesh.materials):
        for slot in _SLOTS:
            if (texture := slot.texture(material)) is not None:
                users.setdefault((slot, id(texture)), (texture, np.zeros(len(mesh.materials), bool)))[1][index] = True
    prepared = {}
    for (slot, key), (texture, materials) in users.items():
        samples = _samples_per_repeat(mesh.faces[materials[mesh.face_materials]], screen, mesh.per_vertex(slot.uv))
        scale = min(2 * (samples / (texture.shape[0] * texture.shape[1])) ** 0.5, 1)
        linear = shrunk(texture[..., slice(*slot.channels)], scale, slot.srgb)
        bordered = np.pad(linear, ((1, 1), (1, 1), (0, 0)), "wrap")
        prepared[slot, key] = torch.as_tensor(bordered, device=device).permute(2, 0, 1)[None]
    return prepared


def _look_up(texture: Tensor, uv: Tensor, wraps: tuple[Wrap, Wrap]) -> Tensor:
    size = uv.new_tensor([texture.shape[3], texture.shape[2]])
    if wraps == REPEAT:
        texel = uv % 1 * (size - 2)
    else:
        texel = torch.stack([wrapped(along, wrap) for along, wrap in zip(uv.T, wraps, strict=True)], 1) * (size - 2)
        inset = uv.new_tensor([0 if wrap == "repeat" else 0.5 for wrap in wraps])  # keeps off the wrapped border
        texel = texel.clamp(inset, size - 2 - inset)
    return F.grid_sample(texture, ((texel + 1) / size * 2 - 1)[None, None], align_corners=False)[0, :, 0].T
