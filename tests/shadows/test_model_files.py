import base64
import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from shadows.errors import InputError
from shadows.model_files import load, load_mesh

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)
OBJ = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3\n"


@pytest.fixture
def samples():
    folder = Path(__file__).resolve().parents[3] / "shared" / "samples" / "formats" / "meshes"
    if not folder.is_dir():
        pytest.skip("the sample files in ../shared/samples/formats are absent")
    return folder


@pytest.fixture
def gltf(tmp_path):
    """Writes a one-triangle glTF file with the given attributes and top-level entries."""

    def write(attributes=None, **entries):
        arrays = {"POSITION": TRIANGLE, **(attributes or {})}
        primitive = {"attributes": {name: index for index, name in enumerate(arrays)}}
        header = {
            "asset": {"version": "2.0"},
            "buffers": [
                {"uri": "data:;base64," + base64.b64encode(a.tobytes()).decode(), "byteLength": a.nbytes}
                for a in arrays.values()
            ],
            "bufferViews": [{"buffer": i, "byteLength": a.nbytes} for i, a in enumerate(arrays.values())],
            "accessors": [
                {"bufferView": i, "count": 3, "type": f"VEC{a.shape[1]}"}
                | ({"componentType": 5126} if a.dtype == np.float32 else {"componentType": 5123, "normalized": True})
                for i, a in enumerate(arrays.values())
            ],
            "meshes": [{"primitives": [primitive | ({"material": 0} if "materials" in entries else {})]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        }
        (tmp_path / "a.gltf").write_text(json.dumps(header | entries))
        return tmp_path / "a.gltf"

    return write


def textured(**mapping):
    return {
        "images": [{"uri": "old%20wood.png"}],
        "textures": [{"source": 0}],
        "materials": [
            {
                "pbrMetallicRoughness": {
                    "baseColorTexture": {"index": 0, **mapping},
                    "metallicRoughnessTexture": {"index": 0},
                },
                "alphaMode": "MASK",
                "alphaCutoff": 0.25,
            }
        ],
    }


def test_nested_and_repeated_nodes_are_placed(gltf):
    nodes = [
        {"translation": [0, 0, 5], "children": [1, 2]},
        {"mesh": 0, "scale": [2, 2, 2]},
        {"mesh": 0, "rotation": [0, 1, 0, 0]},
    ]
    mesh = load_mesh(gltf({"NORMAL": np.tile(np.float32([0, 0, 1]), (3, 1))}, nodes=nodes))
    assert mesh.bounds == pytest.approx(np.array([[-1, 0, 5], [2, 2, 5]]))
    assert sorted(mesh.normals[:, 2]) == pytest.approx([-1] * 3 + [1] * 3)


def test_gltf_without_normals_or_material_is_flat_and_light_grey(gltf):
    mesh = load_mesh(gltf())
    assert not mesh.normals.any()
    assert (mesh.materials[0].color, mesh.materials[0].metallic) == ((0.6, 0.6, 0.6, 1), 0)


def test_gltf_colours_are_linear_and_not_rounded(gltf):
    materials = [{"pbrMetallicRoughness": {"baseColorFactor": [0.001, 0.5, 1, 1], "roughnessFactor": 0}}]
    mesh = load_mesh(gltf({"COLOR_0": np.full((3, 4), 100, np.uint16)}, materials=materials))
    assert mesh.colors == pytest.approx(100 / 65535)
    assert (mesh.materials[0].color, mesh.materials[0].roughness) == ((0.001, 0.5, 1, 1), 0)


def test_gltf_textures_with_a_second_uv_set_and_a_transform(gltf, tmp_path):
    Image.new("RGBA", (4, 4), (10, 20, 30, 40)).save(tmp_path / "old wood.png")
    transform = {"KHR_texture_transform": {"scale": [2, 3], "rotation": np.pi / 2, "offset": [0.5, 0]}}
    uv_sets = {"TEXCOORD_0": TRIANGLE[:, :2] * 0, "TEXCOORD_1": (TRIANGLE[:, :2] * 65535).astype(np.uint16)}
    mesh = load_mesh(gltf(uv_sets, **textured(texCoord=1, extensions=transform)))
    assert mesh.uv == pytest.approx(np.array([[0.5, 0], [0.5, -2], [3.5, 0]]), abs=1e-6)
    (material,) = mesh.materials
    assert material.color_texture[0, 0].tolist() == [10, 20, 30, 40]
    assert material.finish_texture[0, 0].tolist() == [20, 30]
    assert material.alpha_cutoff == 0.25


def test_gltf_names_what_it_lacks(gltf):
    for entries, cause in [
        (textured(), "'old wood.png', which is missing"),
        ({"buffers": [{"uri": "a.bin", "byteLength": 36}]}, "'a.bin', which is missing"),
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "EXT_meshopt_compression"),
        ({"nodes": [{}]}, "no triangles"),
        ({"accessors": [{"count": 3, "type": "VEC3", "componentType": 5126}]}, "no triangles"),
        ({"accessors": [{"count": 60_000_003}]}, "20,000,001 triangles"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_mesh(gltf(**entries))


@pytest.mark.parametrize("reference", ["maps/old wood.png", "C:\\me\\Maps\\OLD WOOD.png", "-s 1 1 1 maps/old wood.png"])
def test_obj_finds_its_texture(tmp_path, reference):
    (tmp_path / "maps").mkdir()
    Image.new("RGB", (2, 2), (10, 20, 30)).save(tmp_path / "maps/old wood.png")
    (tmp_path / "a.obj").write_text(OBJ)
    (tmp_path / "a.mtl").write_text(f"newmtl paint\nKd 0 0 0\nmap_Kd {reference}\n")
    mesh = load_mesh(tmp_path / "a.obj")
    assert mesh.materials[0].color_texture[0, 0].tolist() == [10, 20, 30, 255]
    assert mesh.materials[0].color == (1, 1, 1, 1)
    assert mesh.uv.tolist() == [[0, 1], [1, 1], [0, 0]]


def test_obj_colour_and_finish(tmp_path):
    (tmp_path / "a.obj").write_text(OBJ)
    (tmp_path / "a.mtl").write_text("newmtl paint\nKd 0.5 0.25 0.001\nNs 30\nPm 1\n")
    (material,) = load_mesh(tmp_path / "a.obj").materials
    assert (material.color, material.roughness, material.metallic) == ((0.5, 0.25, 0.001, 1), 0.5, 1)


def test_obj_with_uv_and_no_material_is_light_grey(tmp_path):
    (tmp_path / "a.obj").write_text(OBJ.replace("mtllib a.mtl\n", ""))
    (material,) = load_mesh(tmp_path / "a.obj").materials
    assert (material.color, material.color_texture) == ((0.6, 0.6, 0.6, 1), None)


def test_obj_names_what_it_lacks_and_stays_in_its_folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    Image.new("RGB", (4, 4)).save(tmp_path / "wood.png")
    (folder / "a.obj").write_text(OBJ)
    with pytest.raises(InputError, match=r"a\.mtl"):
        load_mesh(folder / "a.obj")
    (folder / "a.mtl").write_text("newmtl paint\nmap_Kd ../wood.png\n")
    with pytest.raises(InputError, match=r"wood\.png"):
        load_mesh(folder / "a.obj")
    (folder / "wood.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"wood\.png"):
        load_mesh(folder / "a.obj")


def test_obj_keeps_its_normals_beside_vertex_colours(tmp_path):
    (tmp_path / "a.obj").write_text(
        "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nvt 0 0\nvn 0 0.6 0.8\nf 1/1/1 2/1/1 3/1/1"
    )
    mesh = load_mesh(tmp_path / "a.obj")
    assert mesh.normals == pytest.approx(np.tile([0, 0.6, 0.8], (3, 1)))
    assert (mesh.colors * mesh.materials[0].color[:3]).tolist() == [[1, 0, 0]] * 3


@pytest.mark.parametrize("kind", ["vertex_colors", "face_colors"])
def test_ply_colours_are_srgb(tmp_path, kind):
    trimesh.Trimesh(TRIANGLE, [[0, 1, 2]], **{kind: [128, 128, 128, 255]}).export(tmp_path / "a.ply")
    mesh = load_mesh(tmp_path / "a.ply")
    assert mesh.colors * mesh.materials[0].color[:3] == pytest.approx(0.21586, abs=1e-5)


def test_ply_keeps_its_colours_beside_texture_coordinates(tmp_path):
    floats = "".join(f"property float {name}\n" for name in "xyzst")
    colours = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 3\n{floats}{colours}"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        "0 0 0 0 0 255 0 0\n1 0 0 1 0 0 255 0\n0 1 0 0 1 0 0 255\n3 1 2 0\n"
    )
    mesh = load_mesh(tmp_path / "a.ply")
    assert np.array_equal((mesh.colors * mesh.materials[0].color[:3])[:, 1:], mesh.vertices[:, :2])


@pytest.mark.parametrize("unit", [1e-5, 1, 1e5])
def test_a_cylinder_is_round_with_sharp_rims_in_any_unit(tmp_path, unit):
    trimesh.creation.cylinder(1, 2, sections=24).apply_scale(unit).export(tmp_path / "Pièce 1.STL", "stl")
    mesh = load_mesh(tmp_path / "Pièce 1.STL")
    corners, normals = mesh.vertices[mesh.faces] / unit, mesh.normals[mesh.faces]
    cap = np.ptp(corners[..., 2], axis=1) == 0
    assert normals[cap] == pytest.approx(corners[cap] * (0, 0, 1), abs=1e-4)
    assert normals[~cap] == pytest.approx(corners[~cap] * (1, 1, 0), abs=1e-4)


def test_z_up_and_the_callers_mesh_is_unchanged():
    box = trimesh.creation.box(bounds=[[0, 0, 0], [1, 2, 3]])
    before = box.vertices.copy()
    assert load_mesh(box, up="z").bounds.tolist() == [[0, 0, -2], [1, 3, 0]]
    assert np.array_equal(box.vertices, before)


def test_a_box_stays_sharp_after_trimesh_computed_its_normals():
    box = trimesh.creation.box()
    assert box.vertex_normals.shape == (8, 3)
    assert np.abs(load_mesh(box).normals).max(axis=1) == pytest.approx(1)


def test_loose_vertices_do_not_count_in_the_bounds():
    mesh = trimesh.Trimesh([[0, -9, 0], *TRIANGLE], [[1, 2, 3]], vertex_normals=[[0, 0, 1]] * 4, process=False)
    assert load_mesh(mesh).bounds.tolist() == [[0, 0, 0], [1, 1, 0]]


@pytest.mark.parametrize("kind", ["glb", "obj", "ply", "stl", "stl_ascii"])
def test_the_triangle_limit_applies_before_parsing(tmp_path, monkeypatch, kind):
    path = tmp_path / f"a.{kind[:3]}"
    trimesh.creation.box().export(path, kind)
    assert len(load_mesh(path).faces) == 12
    monkeypatch.setattr(load, "MAX_TRIANGLES", 11)
    monkeypatch.delattr(trimesh, "load_scene")
    with pytest.raises(InputError, match="12 triangles"):
        load_mesh(path)


@pytest.mark.parametrize("kind", ["glb", "ply", "stl"])
def test_a_truncated_model_is_refused(tmp_path, kind):
    data = trimesh.creation.icosphere().export(file_type=kind)
    (tmp_path / f"cut.{kind}").write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=f"cut.{kind} is damaged"):
        load_mesh(tmp_path / f"cut.{kind}")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "v 0 0 0\nv 1 1 1\n", "no triangles"),
        ("a.obj", "v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n", "NaN"),
        ("a.fbx", "FBX", "Export it as"),
        ("a.glb", "", "is empty"),
    ],
)
def test_bad_models_name_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        load_mesh(tmp_path / name)


def test_real_files(samples):
    box = load_mesh(samples / "box_draco.glb")
    assert box.bounds == pytest.approx(np.array([[-0.5] * 3, [0.5] * 3]), abs=1e-3)
    assert load_mesh(samples / "obj_mtl_bottle/fuze.obj").materials[0].color_texture.std() > 10
    assert load_mesh(samples / "vertex_colours_binary.ply").colors.std() > 0.1
    for name in ("node_transforms.glb", "machined_part.STL"):
        assert load_mesh(samples / name).bounds == pytest.approx(trimesh.load_scene(samples / name).bounds, abs=1e-5)


def test_a_material_that_the_library_lacks_is_named(tmp_path):
    (tmp_path / "a.obj").write_text(OBJ)
    (tmp_path / "a.mtl").write_text("newmtl varnish\nKd 1 0 0\n")
    with pytest.raises(InputError, match=r"'paint'.*a\.mtl"):
        load_mesh(tmp_path / "a.obj")
