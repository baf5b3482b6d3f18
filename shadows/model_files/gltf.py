"""glTF 2 and GLB files: the default scene, as it stands before any animation plays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from shadows.errors import InputError
from shadows.mesh import Material, Mesh
from shadows.model_files.gltf_data import DRACO, MESHOPT, GltfData, extension
from shadows.model_files.gltf_materials import (
    COATS,
    GLOSSINESS,
    IMAGE_EXTENSIONS,
    TRANSFORM,
    UNLIT,
    Look,
    Placement,
    read_looks,
)
from shadows.model_files.gltf_nodes import INSTANCING, VISIBILITY, Nodes
from shadows.model_files.parts import PLAIN, check_count, check_finite, check_indices, joined, used_vertices
from shadows.vectors import unit

_READ = (
    DRACO,
    *MESHOPT,
    *IMAGE_EXTENSIONS,
    *COATS,
    GLOSSINESS,
    INSTANCING,
    TRANSFORM,
    UNLIT,
    VISIBILITY,
    "KHR_mesh_quantization",
)
# These change no shape and no base colour, so a model that requires one is still drawn, without it.
_PASSED_OVER = (
    *("KHR_animation_pointer", "KHR_lights_punctual", "EXT_lights_image_based", "KHR_xmp_json_ld"),
    *(f"KHR_materials_{name}" for name in ("anisotropy", "diffuse_transmission", "dispersion", "ior")),
    *(f"KHR_materials_{name}" for name in ("iridescence", "specular", "variants")),
)
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_VERTEX_COLORED = Material()


def read_gltf(path: Path) -> Mesh:
    data = GltfData(path)
    _check_readable(data.header, path)
    nodes, meshes = Nodes(data), data.header.get("meshes", [])
    shown = nodes.shown()
    surfaces = {
        index: [each for each in meshes[index]["primitives"] if _triangle_count(each, data.header) > 0]
        for index in {node["mesh"] for node, _ in shown}
    }
    counts = {index: sum(_triangle_count(each, data.header) for each in own) for index, own in surfaces.items()}
    check_count(sum(counts[node["mesh"]] * nodes.copies(node) for node, _ in shown), path)
    looks = read_looks(data, {each["material"] for own in surfaces.values() for each in own if "material" in each})

    # Nodes that show one mesh in one pose share the work of reading it.
    poses = defaultdict(list)
    for node, world in shown:
        skinned = "skin" in node and all("JOINTS_0" in each["attributes"] for each in surfaces[node["mesh"]])
        weights = tuple(node.get("weights", meshes[node["mesh"]].get("weights", ())))
        # Joints place a skinned mesh; its own node does not.
        placements = nodes.placements(node, np.eye(4) if skinned else world)
        poses[node["mesh"], weights, node["skin"] if skinned else None].append(placements)
    parts = []
    for (index, weights, skin), each in poses.items():
        matrices, joints = np.concatenate(each), None if skin is None else nodes.joints(skin)
        check_finite(matrices, path)
        for primitive in surfaces[index] if len(matrices) else []:
            part = _part(data, primitive, looks.get(primitive.get("material", -1)), weights, joints)
            parts.append(part if np.array_equal(matrices, [np.eye(4)]) else part.transformed(matrices))
    mesh = joined(parts, path)
    if _is_wound_at_odds(mesh):
        return replace(mesh, materials=tuple(replace(each, double_sided=True) for each in mesh.materials))
    return mesh


def _check_readable(header: dict, path: Path) -> None:
    if not (version := str(header.get("asset", {}).get("version", "2.0"))).startswith("2"):
        raise InputError(f"{path} is glTF {version}, and only glTF 2 is supported. Export it again.")
    for name in header.get("extensionsRequired", []):
        if name not in (*_READ, *_PASSED_OVER):
            raise InputError(f"{path} needs {name!r}, which is not supported. Export it without that extension.")


def _triangle_count(primitive: dict, header: dict) -> int:
    if "POSITION" not in primitive["attributes"]:
        return 0
    corners = header["accessors"][primitive.get("indices", primitive["attributes"]["POSITION"])]["count"]
    return {_TRIANGLES: corners // 3, _STRIP: corners - 2, _FAN: corners - 2}.get(primitive.get("mode", _TRIANGLES), 0)


def _faces(indices: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    faces = np.stack([indices[:-2], indices[1:-1], indices[2:]], 1)
    if mode == _FAN:
        faces[:, 0] = indices[0]
    else:  # every other triangle of a strip runs the other way round
        faces[1::2] = faces[1::2, ::-1].copy()
    return faces


def _part(data: GltfData, primitive: dict, look: Look | None, weights: tuple, joints: np.ndarray | None) -> Mesh:
    """Without normals it is flat, as the glTF specification asks."""
    names, (indices, whole) = primitive["attributes"], data.geometry(primitive)
    faces = _faces(indices, _TRIANGLES if extension(primitive, DRACO) else primitive.get("mode", _TRIANGLES))
    check_indices(faces, len(whole("POSITION")), data.path)
    vertex, faces = used_vertices(faces, len(whole("POSITION")))

    def attribute(name: str) -> np.ndarray:
        values = whole(name).take(vertex, axis=0)
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and name in target:
                moves = data.floats(target[name]).take(vertex, axis=0)
                values[:, : moves.shape[1]] += weight * moves
        return values if name == "POSITION" else np.nan_to_num(values, copy=False, posinf=0, neginf=0)

    look = look or Look(_VERTEX_COLORED if "COLOR_0" in names else PLAIN, {"uv": Placement()})
    fields = {"vertices": attribute("POSITION")}
    check_finite(fields["vertices"], data.path)
    for field, placement in look.placements.items():
        if (name := f"TEXCOORD_{placement.uv_set}") in names:
            fields[field] = placement.applied(attribute(name))
    if "NORMAL" in names:
        fields["normals"] = unit(attribute("NORMAL"))
        if "TANGENT" in names and look.material.normal_texture is not None:
            fields["tangents"] = attribute("TANGENT")
    if "COLOR_0" in names:
        fields["colors"], alphas = np.split(attribute("COLOR_0"), [3], axis=1)
        if look.material.reads_alpha and (alphas < 1).any():
            fields["alphas"] = alphas[:, 0]
    if joints is not None:
        _skin(fields, attribute, sum(name.startswith("JOINTS_") for name in names), joints)
    return Mesh.build(faces=faces, material=look.material, **fields)


def _is_wound_at_odds(mesh: Mesh) -> bool:
    """Whether many faces are wound against their normals. Then its author paid no heed to which side is in front."""
    some = mesh.with_faces(np.arange(0, len(mesh.faces), len(mesh.faces) // 5000 | 1))
    agreement = np.einsum("ni,nci->n", some.face_normals(), some.normals[some.faces])
    return bool((agreement < 0).mean() > 0.1)


def _skin(fields: dict[str, np.ndarray], attribute: Callable[[str], np.ndarray], sets: int, joints: np.ndarray) -> None:
    """Moves each vertex by the weighted mean of its joints' transforms."""
    bound, weights = (np.hstack([attribute(f"{name}_{at}") for at in range(sets)]) for name in ("JOINTS", "WEIGHTS"))
    weights[weights.sum(1) == 0, 0] = 1
    weights /= weights.sum(1, keepdims=True)  # quantised ones do not quite add up to 1
    bound = np.where(weights > 0, bound, 0).astype(int)
    matrices = np.zeros((len(bound), 3, 4), np.float32)
    for joint, weight in zip(bound.T, weights.T, strict=True):
        matrices += joints[:, :3].astype(np.float32)[joint] * weight[:, None, None]
    linear = matrices[..., :3]
    fields["vertices"] = np.einsum("vij,vj->vi", linear, fields["vertices"]) + matrices[..., 3]
    if "normals" in fields:  # by the cofactors, which are the inverse's transpose times the determinant
        cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
        signs = np.sign(np.einsum("vj,vj->v", cofactors[:, 0], linear[:, 0]))[:, None]
        fields["normals"] = unit(np.einsum("vij,vj->vi", cofactors, fields["normals"])) * signs
    if "tangents" in fields:
        fields["tangents"][:, :3] = unit(np.einsum("vij,vj->vi", linear, fields["tangents"][:, :3]))
