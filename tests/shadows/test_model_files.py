import struct

import numpy as np
import pytest
import trimesh

from shadows.errors import InputError
from shadows.model_files import load_mesh, parts

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)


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


@pytest.mark.parametrize("coloured", ["vertex", "face"])
@pytest.mark.parametrize(("binary", "polygons"), [(True, 1), (False, 1), (False, 2)])
def test_a_concave_ply_polygon_is_not_filled(tmp_path, binary, polygons, coloured):
    colours = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    red = {coloured: [255, 0, 0]}
    rows = [("fff", [x, y, 0], red.get("vertex", [])) for x, y in [(0, 0), (2, 1), (4, 0), (2, 4)]]
    rows += [("B" * len(face), face, red.get("face", [])) for face in [[4, 0, 1, 2, 3], [3, 0, 1, 3]][:polygons]]
    header = (
        f"ply\nformat {'binary_little_endian' if binary else 'ascii'} 1.0\nelement vertex 4\n"
        f"property float x\nproperty float y\nproperty float z\n{colours * (coloured == 'vertex')}"
        f"element face {polygons}\nproperty list uchar uchar vertex_indices\n{colours * (coloured == 'face')}"
        "end_header\n"
    )
    lines = [
        struct.pack(f"<{form}{len(rgb)}B", *row, *rgb) if binary else f"{' '.join(map(str, row + rgb))}\n".encode()
        for form, row, rgb in rows
    ]
    (tmp_path / "a.ply").write_bytes(header.encode() + b"".join(lines))
    mesh = load_mesh(tmp_path / "a.ply")
    assert sorted(mesh.face_normals()[:, 2] / 2) == [3] * (1 + polygons)
    assert (mesh.colors == [1, 0, 0]).all()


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
    monkeypatch.setattr(parts, "MAX_TRIANGLES", 11)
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
