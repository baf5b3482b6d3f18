"""Texture files: their formats, and the memory that they take."""

import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from shadows import Camera, InputError, load_mesh, rasterize
from shadows.model_files import images
from shadows.primitives import placed

CORNERS = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n"


def painted_obj(folder, names):
    (folder / "a.mtl").write_text("".join(f"newmtl m{at}\nmap_Kd {name}\n" for at, name in enumerate(names)))
    (folder / "a.obj").write_text(CORNERS + "".join(f"usemtl m{at}\nf 1/1 2/2 3/3\n" for at in range(len(names))))
    return folder / "a.obj"


def painted_gltf(gltf, names):
    def repeat(header):
        (primitive,) = header["meshes"][0]["primitives"]
        header["meshes"][0]["primitives"] = [primitive | {"material": at} for at in range(len(names))]

    return gltf(
        {"TEXCOORD_0": np.float32([[0, 0], [1, 0], [0, 1]])},
        images=[{"uri": name} for name in names],
        textures=[{"source": at} for at in range(len(names))],
        materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": at}}} for at in range(len(names))],
        edit=repeat,
    )


@pytest.mark.parametrize("kind", ["obj", "gltf"])
def test_many_references_to_a_texture_take_the_memory_of_one(tmp_path, gltf, kind):
    Image.new("RGB", (1024, 1024), "red").save(tmp_path / "wood.png")

    def peak(names):
        path = painted_obj(tmp_path, names) if kind == "obj" else painted_gltf(gltf, names)
        tracemalloc.start()
        mesh = load_mesh(path)
        rasterize(placed(mesh, (0, 0, -3)), Camera.from_fov(64, 64))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(mesh.materials) == len(names)
        return most

    rasterize(placed(load_mesh(gltf()), (0, 0, -3)), Camera.from_fov(8, 8))  # compiling is slow while it is traced
    assert peak(["wood.png", "./wood.png", "WOOD.png"] * 8) < 1.5 * peak(["wood.png"])


def test_the_largest_textures_are_halved_until_all_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "KEPT_TEXELS", 64**2)
    monkeypatch.setattr(images, "MODEL_TEXELS", 2 * 64**2)
    for name, side in (("a", 256), ("b", 64), ("c", 16)):
        Image.new("RGBA", (side, side), (10, 20, 30, 1)).save(tmp_path / f"{name}.png")
    textures = [each.color_texture for each in load_mesh(painted_obj(tmp_path, ["a.png", "b.png", "c.png"])).materials]
    assert sorted(map(len, textures)) == [16, 32, 64]
    assert all((texture == (10, 20, 30, 1)).all() for texture in textures)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tga", "bmp"])
def test_pillows_pixel_limit_does_not_apply(tmp_path, monkeypatch, suffix):
    Image.new("RGB", (64, 64), "white").save(tmp_path / f"wood.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert (load_mesh(painted_obj(tmp_path, [f"wood.{suffix}"])).materials[0].color_texture == 255).all()


def test_a_texture_over_16k_is_refused_by_its_header(tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "wood.png")
    data = (tmp_path / "wood.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 16_385, 16_384) + data[24:29]
    (tmp_path / "wood.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match=r"wood\.png is 16,385×16,384; the limit"):
        load_mesh(painted_obj(tmp_path, ["wood.png"]))


@pytest.mark.parametrize("name", ["red_over_blue_etc1s.ktx2", "red_over_blue_uastc.ktx2"])
def test_ktx2(gltf, tmp_path, name):
    (tmp_path / name).write_bytes((Path(__file__).parent / "data" / name).read_bytes())
    path = gltf(
        images=[{"uri": name}],
        textures=[{"extensions": {"KHR_texture_basisu": {"source": 0}}}],
        materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        extensionsRequired=["KHR_texture_basisu"],
    )
    top_and_bottom = load_mesh(path).materials[0].color_texture[[0, -1], 0].astype(int)
    assert top_and_bottom == pytest.approx(np.array([[200, 40, 40, 255], [40, 40, 200, 255]]), abs=8)


def test_a_ply_texture(tmp_path):
    Image.new("RGB", (2, 2), (10, 20, 30)).save(tmp_path / "skin.png")
    floats = "".join(f"property float {name}\n" for name in "xyzst")
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\ncomment TextureFile SKIN.png\nelement vertex 3\n{floats}element face 1\n"
        "property list uchar int vertex_indices\nend_header\n0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
    )
    assert load_mesh(tmp_path / "a.ply").materials[0].color_texture[0, 0].tolist() == [10, 20, 30, 255]
