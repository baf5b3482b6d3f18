"""Where a glTF scene puts its meshes: the tree of nodes, instancing and skins."""

from __future__ import annotations

import numpy as np

from shadows.model_files.gltf_data import GltfData, extension
from shadows.vectors import unit

INSTANCING, VISIBILITY = "EXT_mesh_gpu_instancing", "KHR_node_visibility"


class Nodes:
    def __init__(self, data: GltfData) -> None:
        self._data, self._nodes = data, data.header.get("nodes", [])
        self._parents = {child: at for at, node in enumerate(self._nodes) for child in node.get("children", [])}
        self._worlds: dict[int, np.ndarray] = {}

    def shown(self) -> list[tuple[dict, np.ndarray]]:
        """The default scene's visible nodes that hold a mesh, each with its transform to the scene."""
        header = self._data.header
        if header.get("scenes"):
            roots = header["scenes"][header.get("scene", 0)].get("nodes", [])
        else:
            roots = [index for index in range(len(self._nodes)) if index not in self._parents]
        waiting, seen, found = [(root, np.eye(4)) for root in dict.fromkeys(roots)][::-1], set(), []
        while waiting:
            index, parent = waiting.pop()
            node = self._nodes[index]
            if index in seen and node.get("children"):
                raise ValueError(f"node {index} has two parents, or is its own ancestor")
            seen.add(index)
            if extension(node, VISIBILITY).get("visible", True):
                world = parent @ _local(node)
                found += [(node, world)] if "mesh" in node else []
                waiting += [(child, world) for child in reversed(node.get("children", []))]
        return found

    def copies(self, node: dict) -> int:
        accessors = extension(node, INSTANCING).get("attributes", {}).values()
        return max((self._data.header["accessors"][index]["count"] for index in accessors), default=1)

    def placements(self, node: dict, world: np.ndarray) -> np.ndarray:
        """(N, 4, 4): one for each copy of a node's mesh. A copy scaled to nothing is how exporters hide one."""
        accessors = extension(node, INSTANCING).get("attributes", {})
        names = [name for name in ("TRANSLATION", "ROTATION", "SCALE") if name in accessors]
        matrices = world[None]
        if names:
            matrices = world @ _composed(**{name.lower(): self._data.floats(accessors[name]) for name in names})
        return matrices[matrices[:, :3, :3].any(axis=(1, 2))]

    def joints(self, skin_index: int) -> np.ndarray:
        """(J, 4, 4): from a skinned mesh to the scene, by each joint as its node stands."""
        skin = self._data.header["skins"][skin_index]
        worlds = np.stack([self._world(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return worlds
        return worlds @ self._data.floats(skin["inverseBindMatrices"])[: len(worlds)].reshape(-1, 4, 4).mT

    def _world(self, index: int) -> np.ndarray:
        if index not in self._worlds:
            above = self._world(self._parents[index]) if index in self._parents else np.eye(4)
            self._worlds[index] = above @ _local(self._nodes[index])
        return self._worlds[index]


def _local(node: dict) -> np.ndarray:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    stated = {name: np.array([node[name]], float) for name in ("translation", "rotation", "scale") if name in node}
    return _composed(**stated)[0] if stated else np.eye(4)


def _composed(
    translation: np.ndarray | None = None, rotation: np.ndarray | None = None, scale: np.ndarray | None = None
) -> np.ndarray:
    """(N, 4, 4) from rows of each. A rotation is a quaternion, x y z w."""
    count = max(len(rows) for rows in (translation, rotation, scale) if rows is not None)
    matrices = np.tile(np.eye(4), (count, 1, 1))
    if rotation is not None:
        axis, real = np.split(unit(rotation.astype(float)), [3], axis=1)
        crossing = np.cross(np.eye(3), axis[:, None])  # the matrix of v -> axis × v
        matrices[:, :3, :3] += 2 * (real[..., None] * crossing + crossing @ crossing)
    if scale is not None:
        matrices[:, :3, :3] *= scale[:, None]
    if translation is not None:
        matrices[:, :3, 3] = translation
    return matrices
