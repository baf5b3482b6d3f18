"""OBJ files and their material libraries."""

import numpy as np
import pytest
from PIL import Image

from shadows import InputError, load_mesh

OBJ = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3\n"


@pytest.fixture
def obj(tmp_path):
    def load(text=OBJ, library=None):
        (tmp_path / "a.obj").write_bytes(text.encode())
        if library is not None:
            (tmp_path / "a.mtl").write_text(f"newmtl paint\n{library}\n")
        return load_mesh(tmp_path / "a.obj")

    return load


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


def test_a_material_that_the_library_lacks_is_named(tmp_path):
    (tmp_path / "a.obj").write_text(OBJ)
    (tmp_path / "a.mtl").write_text("newmtl varnish\nKd 1 0 0\n")
    with pytest.raises(InputError, match=r"'paint'.*a\.mtl"):
        load_mesh(tmp_path / "a.obj")


def test_negative_indices_count_back_from_their_own_line(obj):
    parts = [
        f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nvt {z} 1\nvn 0 0 {1 - 2 * z}\nf -3/-1/-1 -2/-1/-1 -1/-1/-1\n" for z in (0, 1)
    ]
    mesh = obj("".join(parts))
    assert mesh.vertices[mesh.faces][..., 2].tolist() == mesh.uv[mesh.faces][..., 0].tolist() == [[0] * 3, [1] * 3]
    assert mesh.normals[mesh.faces][:, 0, 2].tolist() == [1, -1]


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(0, 0), (2, 1), (4, 0), (2, 4)], 6),
        ([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], 7),
        ([(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)], 8),  # a hole on a bridge
    ],
)
def test_a_concave_polygon_covers_its_own_area_and_keeps_its_front(obj, outline, area, way):
    points = "".join(f"v {0.6 * x} {y} {0.8 * x}\n" for x, y in outline[::way])
    faces = "".join(f"f {' '.join(map(str, np.roll(range(1, len(outline) + 1), k)))}\n" for k in range(len(outline)))
    mesh = obj(points + faces)
    areas = mesh.face_normals() @ [-0.8, 0, 0.6] * way / 2
    assert areas.min() > -1e-5 and areas.sum() == pytest.approx(area * len(outline))


def test_a_face_without_uv_or_normals_leaves_the_others_theirs(obj):
    mesh = obj(
        OBJ.replace("f 1/1 2/2 3/3", "vn 0 0.6 0.8\nv 1 1 0\nf 1/1/1 2/2/1 3/3/1\nf 2 4 3\nf 1//1 2//1 4//1"), ""
    )
    assert [[0, 1], [1, 1], [0, 0]] in mesh.uv[mesh.faces].tolist()
    assert sorted(mesh.normals[mesh.faces][:, 0, 2]) == pytest.approx([0.8, 0.8, 1])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n  "),
        lambda text: text.replace("v 1 0 0", "v 1,0 0 0 1 # a weight").replace("vt 1 0", "vt 1"),
        lambda text: text.replace("2/2 ", "\\\r\n2/2/ ").rstrip() + " # f 1 2 3",
    ],
)
def test_text_as_people_save_it(obj, saved):
    clean, mesh = obj(library="Kd 1 0 0"), obj(saved(OBJ))
    assert all(np.array_equal(getattr(mesh, name), getattr(clean, name)) for name in ("vertices", "faces", "uv"))
    assert mesh.materials[0].color == (1, 0, 0, 1)


def test_several_libraries_and_names_with_spaces(obj, tmp_path):
    (tmp_path / "b.mtl").write_text("newmtl Material #1\nKd 0 1 0\nnewmtl Material #2\nKd 0 0 1\n")
    more = "usemtl Material #1\nf 1 2 3\nusemtl Material #2\nf 1 2 3\n"
    mesh = obj(OBJ.replace("a.mtl", "a.mtl b.mtl") + more, "Kd 1 0 0")
    assert sorted(material.color[:3] for material in mesh.materials) == [(0, 0, 1), (0, 1, 0), (1, 0, 0)]


def test_a_maps_scale_offset_and_clamp(obj, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "2 wood.png")
    mesh = obj(library="map_Kd -o 0.5 0.25 0 -clamp on -s 2 3 1 2 wood.png")
    assert mesh.uv.tolist() == [[0.5, 0.75], [2.5, 0.75], [0.5, -2.25]]
    assert (mesh.materials[0].color_wrap, mesh.materials[0].blended) == (("clamp", "clamp"), False)


def test_an_alpha_map_joins_a_colour_map_that_repeats_within_it(obj, tmp_path):
    Image.fromarray(np.uint8([[10, 20]])).save(tmp_path / "wood.png")
    Image.fromarray(np.uint8([[0, 255], [255, 100]])).save(tmp_path / "holes.png")
    mesh = obj(library="map_Kd -s 2 1 wood.png\nmap_d holes.png")
    (material,) = mesh.materials
    assert material.color_texture[..., 0].tolist() == [[10, 20, 10, 20]] * 2
    assert material.color_texture[..., 3].tolist() == [[0, 0, 255, 255], [255, 255, 100, 100]]
    assert material.blended and mesh.uv.max() == 1


def test_an_alpha_map_alone_keeps_the_colour_and_prefers_its_alpha_channel(obj, tmp_path):
    Image.new("RGBA", (2, 2), (9, 9, 9, 200)).save(tmp_path / "holes.png")
    (material,) = obj(library="Kd 1 0 0\nmap_d holes.png").materials
    assert (material.color, material.color_texture[0, 0].tolist()) == ((1, 0, 0, 1), [255, 255, 255, 200])


@pytest.mark.parametrize(("statement", "alpha"), [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("Tr 1", 1), ("d 1\nTr 0.5", 1)])
def test_opacity(obj, statement, alpha):
    (material,) = obj(library=statement).materials
    assert (material.color[3], material.blended) == (alpha, alpha < 1)


def test_finish_maps_and_a_bump_map_that_holds_normals(obj, tmp_path):
    Image.new("RGB", (2, 2), (128, 128, 255)).save(tmp_path / "normals.png")
    Image.new("L", (2, 2), 51).save(tmp_path / "grey.png")
    (material,) = obj(library="map_Bump -bm 0.5 normals.png\nmap_Pr grey.png").materials
    assert (material.normal_texture[0, 0].tolist(), material.normal_scale) == ([128, 128, 255], 0.5)
    assert material.finish_texture[0, 0] / 255 * (material.roughness, material.metallic) == pytest.approx((0.2, 0))
    assert obj(library="bump grey.png").materials[0].normal_texture is None


@pytest.mark.parametrize(
    ("face", "cause"),
    [
        ("1 2 4", "vertices it"),
        ("0 1 2", "vertices it"),
        ("-4 1 2", "vertices it"),
        ("1/4 2/1 3/1", "UVs"),
        ("1 2 x", "numbers"),
    ],
)
def test_a_faulty_face_is_refused(obj, face, cause):
    with pytest.raises(InputError, match=cause):
        obj(OBJ.replace("1/1 2/2 3/3", face), "")


@pytest.mark.parametrize("statement", ["norm", "bump", "map_Bump -bm 2", "map_Pr", "map_Pm"])
def test_a_missing_map_of_relief_or_finish_is_named_and_left_out(obj, caplog, statement):
    (material,) = obj(library=f"Kd 1 0 0\nPr 0.25\n{statement} gone.png").materials
    assert (material.color[:3], material.roughness, material.metallic) == ((1, 0, 0), 0.25, 0)
    assert material.normal_texture is None and material.finish_texture is None
    assert len(caplog.messages) == 1 and "'gone.png'" in caplog.text
