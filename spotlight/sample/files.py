"""The sample as ordinary files, for trying the command and the studio."""

import io
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial

from shadows.errors import InputError
from shadows.mesh import Mesh
from spotlight import sample
from spotlight.io import encode_picture, read_picture
from spotlight.io.destination import atomic_write_all

_ROOM_CONFIG = f"""# What is known of room.png and photo.png, so that nothing needs estimating.
depth: maps.npz
normals: maps.npz
albedo: albedo.png
fov: {sample.FOV:g}
pitch: {sample.PITCH:g}
"""


def write_sample(folder: Path, width: int = 1024) -> list[Path]:
    room, (photo, mask) = sample.sample_room(width), sample.sample_photo(width)
    pictures = {
        "room": room.image,
        "albedo": room.albedo,
        "photo": photo,
        "mask": mask,
        "cutout": sample.sample_cutout(width),
    }
    np.savez_compressed(maps := io.BytesIO(), depth=room.depth, normals=room.normals)
    contents = {
        **{f"{name}.png": encode_picture(read_picture(pixels), ".png") for name, pixels in pictures.items()},
        "maps.npz": maps.getvalue(),
        "room.yaml": _ROOM_CONFIG.encode(),
        "teapot.glb": _as_glb(sample.sample_model()),
    }
    files = {folder / name: data for name, data in contents.items()}
    for path, data in files.items():  # the names are common ones
        if path.is_file() and path.read_bytes() != data:
            raise InputError(f"{path} already exists. Choose an empty folder.")
    atomic_write_all(files)
    return list(files)


def _as_glb(mesh: Mesh) -> bytes:
    scene = trimesh.Scene()
    for index, material in enumerate(mesh.materials):
        used, faces = np.unique(mesh.faces[mesh.face_materials == index], return_inverse=True)
        finish = PBRMaterial(
            baseColorFactor=material.color,
            baseColorTexture=None if material.color_texture is None else Image.fromarray(material.color_texture),
            roughnessFactor=material.roughness,
            metallicFactor=material.metallic,
            doubleSided=True,
        )
        # trimesh counts a texture's rows from the bottom.
        visual = trimesh.visual.TextureVisuals(mesh.uv[used] * (1, -1) + (0, 1), finish)
        normals = mesh.normals[used]
        part = trimesh.Trimesh(mesh.vertices[used], faces.reshape(-1, 3), None, normals, visual=visual, process=False)
        scene.add_geometry(part, f"part{index}", f"part{index}")
    return scene.export(file_type="glb", include_normals=True)
