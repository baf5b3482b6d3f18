"""glTF files, against values worked out from the specification."""

import base64
import sys

import meshopt
import numpy as np
import pytest
from PIL import Image

from shadows import Camera, InputError, load_mesh, rasterize
from shadows.primitives import placed
from shadows.srgb import to_linear

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)
FORWARD = np.tile(np.float32([0, 0, 1]), (3, 1))
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about z


def signed_areas(mesh):
    return (mesh.face_normals()[:, 2] / 2).tolist()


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
    Image.new("RGBA", (4, 4), (10, 20, 30, 140)).save(tmp_path / "old wood.png")
    transform = {"KHR_texture_transform": {"scale": [2, 3], "rotation": np.pi / 2, "offset": [0.5, 0]}}
    uv_sets = {"TEXCOORD_0": TRIANGLE[:, :2] * 0, "TEXCOORD_1": (TRIANGLE[:, :2] * 65535).astype(np.uint16)}
    mesh = load_mesh(gltf(uv_sets, **textured(texCoord=1, extensions=transform)))
    assert mesh.uv == pytest.approx(np.array([[0.5, 0], [0.5, -2], [3.5, 0]]), abs=1e-6)
    (material,) = mesh.materials
    assert material.color_texture[0, 0].tolist() == [10, 20, 30, 140]
    assert material.finish_texture[0, 0].tolist() == [20, 30]
    assert material.alpha_cutoff == 0.25


def test_gltf_names_what_it_lacks(gltf):
    for entries, cause in [
        (textured(), "'old wood.png', which is missing"),
        ({"buffers": [{"uri": "a.bin", "byteLength": 36}]}, "'a.bin', which is missing"),
        ({"extensionsRequired": ["ACME_splines"]}, "ACME_splines"),
        ({"nodes": [{}]}, "no triangles"),
        ({"accessors": [{"count": 3, "type": "VEC3", "componentType": 5126}]}, "no triangles"),
        ({"accessors": [{"count": 60_000_003}]}, "20,000,001 triangles"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_mesh(gltf(**entries))


def test_quantised_attributes_are_scaled_only_when_normalised(gltf):
    attributes = {"POSITION": np.int16(TRIANGLE * -300), "TEXCOORD_0": np.uint16(TRIANGLE[:, :2] * 4000)}
    normals = np.tile(np.int8([0, 0, -128]), (3, 1))
    mesh = load_mesh(gltf(attributes | {"NORMAL": normals}, raw=attributes))
    assert (mesh.vertices.min(), mesh.uv.max(), mesh.normals[0].tolist()) == (-300, 4000, [0, 0, -1])


def test_interleaved_attributes(gltf):
    def interleave(header):
        header["bufferViews"][1]["byteStride"] = 16
        header["accessors"][0] |= {"bufferView": 1, "byteOffset": 4}

    mesh = load_mesh(gltf(more=[np.float32(np.c_[[9, 9, 9], 2 * TRIANGLE])], edit=interleave))
    assert np.array_equal(mesh.vertices, 2 * TRIANGLE)


@pytest.mark.parametrize(("mode", "indices"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_lists_strips_and_fans_cover_the_square_and_face_the_front(gltf, mode, indices):
    mesh = load_mesh(gltf({"POSITION": SQUARE}, [np.uint8(indices)], {"indices": 1, "mode": mode}))
    assert signed_areas(mesh) == [0.5, 0.5]
    assert mesh.vertices[mesh.faces].mean((0, 1)).tolist() == [0.5, 0.5, 0]


def test_a_sparse_accessor_replaces_rows(gltf):
    sparse = {"count": 1, "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 2}}
    more = [np.uint16([2]), np.float32([[0, 7, 0]])]
    mesh = load_mesh(gltf(more=more, edit=lambda header: header["accessors"][0].update(sparse=sparse)))
    assert mesh.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [0, 7, 0]]


def test_instances_are_placed_within_their_node_and_counted(gltf):
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1, "ROTATION": 2}}}
    more = [np.float32([[0, 0, 0], [0, 0, 3]]), np.float32([[0, 0, 0, 1], QUARTER_TURN])]
    nodes = [{"mesh": 0, "scale": [2, 2, 2], "extensions": instancing}]
    mesh = load_mesh(gltf(more=more, nodes=nodes))
    assert mesh.vertices[mesh.faces] == pytest.approx(
        np.array([2 * TRIANGLE, [[0, 0, 6], [0, 2, 6], [-2, 0, 6]]]), abs=1e-6
    )
    with pytest.raises(InputError, match="30,000,000 triangles"):
        load_mesh(gltf(more=more, nodes=nodes, edit=lambda header: header["accessors"][1].update(count=30_000_000)))


def test_a_mirrored_node_keeps_its_front(gltf):
    assert signed_areas(load_mesh(gltf(nodes=[{"mesh": 0, "scale": [-1, 1, 1]}]))) == [0.5]


def test_a_model_wound_against_its_normals_is_drawn_from_both_sides(gltf):
    meshes = [load_mesh(gltf({"NORMAL": normals}, materials=[{}])) for normals in (FORWARD, -FORWARD)]
    assert [mesh.materials[0].double_sided for mesh in meshes] == [False, True]


def test_only_what_the_default_scene_shows_is_read(gltf):
    far = {"mesh": 0, "translation": [9, 9, 9]}
    hidden = {"extensions": {"KHR_node_visibility": {"visible": False}}, "children": [3]}
    nodes = [far, {"mesh": 0}, hidden, far, far | {"scale": [0, 0, 0]}]
    mesh = load_mesh(gltf(nodes=nodes, scenes=[{"nodes": [0]}, {"nodes": [1, 2, 4]}], scene=1))
    assert np.array_equal(mesh.vertices, TRIANGLE)


def test_joints_place_a_skinned_mesh_and_its_own_node_does_not(gltf):
    attributes = {
        "NORMAL": np.tile(np.float32([1, 0, 0]), (3, 1)),
        "JOINTS_0": np.tile(np.uint8([0, 1, 0, 0]), (3, 1)),
        "WEIGHTS_0": np.float32([[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0]]),
    }
    unbind = np.tile(np.eye(4, dtype=np.float32), (2, 1, 1))
    unbind[1, 3, 0] = -2  # by columns: the second joint was bound at x = 2
    nodes = [
        {"mesh": 0, "skin": 0, "scale": [100, 100, 100]},
        {"translation": [0, 0, 1], "children": [2]},
        {"rotation": QUARTER_TURN},
    ]
    skins = [{"joints": [1, 2], "inverseBindMatrices": 4}]
    mesh = load_mesh(gltf(attributes, [unbind], raw=attributes, nodes=nodes, skins=skins, scenes=[{"nodes": [0, 1]}]))
    assert mesh.vertices == pytest.approx(np.array([[0, 0, 1], [0, -1, 1], [-0.5, -0.5, 1]]), abs=1e-6)
    assert mesh.normals[:2] == pytest.approx(np.eye(3)[:2], abs=1e-6)


@pytest.mark.parametrize(("node", "depth"), [({}, 0.25), ({"weights": [2]}, 2)])
def test_morph_targets_take_the_nodes_weights_or_else_the_meshs(gltf, node, depth):
    path = gltf(
        more=[FORWARD],
        primitive={"targets": [{"POSITION": 1}]},
        nodes=[{"mesh": 0, **node}],
        edit=lambda header: header["meshes"][0].update(weights=[0.25]),
    )
    assert np.array_equal(load_mesh(path).vertices, TRIANGLE + depth * FORWARD)


def test_each_texture_has_its_own_wrap_and_place(gltf, tmp_path):
    Image.new("RGB", (2, 2), (128, 128, 255)).save(tmp_path / "old wood.png")
    entries = textured() | {"textures": [{"source": 0, "sampler": 0}, {"source": 0}]}
    tiled = {"KHR_texture_transform": {"scale": [5, 5]}}
    entries["materials"][0]["normalTexture"] = {"index": 1, "scale": 0.5, "extensions": tiled}
    mesh = load_mesh(gltf({"TEXCOORD_0": TRIANGLE[:, :2]}, samplers=[{"wrapS": 33071, "wrapT": 33648}], **entries))
    (material,) = mesh.materials
    assert (material.color_wrap, material.normal_wrap) == (("clamp", "mirror"), ("repeat", "repeat"))
    assert (mesh.uv.max(), mesh.normal_uv.max(), mesh.finish_uv) == (1, 5, None)
    assert (material.normal_scale, material.double_sided) == (0.5, False)


@pytest.mark.parametrize("textures", [False, True])
@pytest.mark.parametrize(
    ("diffuse", "specular", "metallic"), [([0.5, 0.2, 0.1], [0.04] * 3, 0), ([0] * 3, [0.5, 0.2, 0.1], 1)]
)
def test_specular_and_glossiness_become_metallic_and_roughness(gltf, tmp_path, textures, diffuse, specular, metallic):
    Image.new("RGB", (2, 2), "white").save(tmp_path / "old wood.png")
    stated = {"diffuseFactor": [*diffuse, 1], "specularFactor": specular, "glossinessFactor": 0.8}
    stated |= {"specularGlossinessTexture": {"index": 0}} if textures else {}
    materials = [{"extensions": {"KHR_materials_pbrSpecularGlossiness": stated}}]
    (material,) = load_mesh(gltf(**textured() | {"materials": materials})).materials
    color = to_linear(material.color_texture[0, 0, :3]) if textures else material.color[:3]
    finish = material.finish_texture[0, 0] / 255 if textures else (material.roughness, material.metallic)
    assert [*color, *finish] == pytest.approx([0.5, 0.2, 0.1, 0.2, metallic], abs=0.005)


def test_meshopt_is_decoded_or_its_decoder_is_named(gltf, monkeypatch):
    indices = np.uint32([0, 1, 2, 0, 2, 3])

    def pack(header):
        for view, (array, mode) in zip(
            header["bufferViews"], [(SQUARE, "ATTRIBUTES"), (indices, "TRIANGLES")], strict=True
        ):
            data = meshopt.encode_gltf_buffer(array, mode)
            header["buffers"][view["buffer"]] = {"uri": "data:;base64," + base64.b64encode(data).decode()}
            packed = view | {"byteLength": len(data), "byteStride": array[0].nbytes, "count": len(array), "mode": mode}
            view["extensions"] = {"EXT_meshopt_compression": packed}

    path = gltf(
        {"POSITION": SQUARE}, [indices], {"indices": 1}, edit=pack, extensionsRequired=["EXT_meshopt_compression"]
    )
    mesh = load_mesh(path)
    assert np.array_equal(mesh.vertices, SQUARE) and signed_areas(mesh) == [0.5, 0.5]
    monkeypatch.setitem(sys.modules, "meshopt", None)
    with pytest.raises(InputError, match=r"meshopt.*\[compressed\]"):
        load_mesh(path)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "its own ancestor"),
        ({"asset": {"version": "1.0"}}, "glTF 1.0"),
        ({"more": [np.uint8([0, 1, 3])], "primitive": {"indices": 1}}, "vertices it lacks"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 24}]}, "damaged"),
        ({"nodes": [{"mesh": 0, "scale": [1, float("nan"), 1]}]}, "NaN"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(gltf, entries, cause):
    with pytest.raises(InputError, match=cause):
        load_mesh(gltf(**entries))


def test_a_required_extension_that_only_shades_is_accepted(gltf):
    materials = [{"extensions": {"KHR_materials_unlit": {}, "KHR_materials_sheen": {}}}]
    mesh = load_mesh(gltf(materials=materials, extensionsRequired=list(materials[0]["extensions"])))
    assert (mesh.materials[0].metallic, mesh.materials[0].roughness) == (0, 1)


def test_khronos_models_have_the_triangles_of_their_pictures(samples):
    counts = {"MeshPrimitiveModes.gltf": 6 + 4 + 6, "SimpleInstancing.glb": 125 * 12, "Fox.glb": 576}
    assert {name: len(load_mesh(samples / "khronos" / name).faces) for name in counts} == counts
    assert load_mesh(samples / "khronos/SimpleSparseAccessor.gltf").bounds[1].tolist() == [6, 4, 0]


def test_a_missing_map_of_relief_or_finish_is_named_and_left_out(gltf, caplog):
    finish = {"metallicRoughnessTexture": {"index": 0}, "roughnessFactor": 0.25}
    entries = textured() | {"materials": [{"pbrMetallicRoughness": finish, "normalTexture": {"index": 0}}]}
    (material,) = load_mesh(gltf({"TEXCOORD_0": TRIANGLE[:, :2].copy()}, **entries)).materials
    assert material.normal_texture is None and material.finish_texture is None and material.roughness == 0.25
    assert len(caplog.messages) == 1 and "'old wood.png'" in caplog.text


def test_further_materials_and_their_maps_are_read(gltf, tmp_path):
    Image.new("RGB", (2, 2), (51, 255, 0)).save(tmp_path / "map.png")
    extensions = {
        "emissive_strength": {"emissiveStrength": 4},
        "clearcoat": {"clearcoatFactor": 0.5, "clearcoatTexture": {"index": 0}},
        "sheen": {"sheenColorFactor": [1, 0.5, 0]},
        "transmission": {"transmissionFactor": 1, "transmissionTexture": {"index": 0}},
    }
    material = {
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0},
        "emissiveFactor": [0, 0.25, 0.25],
        "emissiveTexture": {"index": 0},
        "occlusionTexture": {"index": 0, "strength": 0.5, "texCoord": 1},
        "extensions": {f"KHR_materials_{name}": own for name, own in extensions.items()},
    }
    uv = dict.fromkeys(("TEXCOORD_0", "TEXCOORD_1"), TRIANGLE[:, :2].copy())
    mesh = load_mesh(gltf(uv, materials=[material], images=[{"uri": "map.png"}], textures=[{"source": 0}]))
    seen = rasterize(placed(mesh, (-0.3, -0.3, -9)), Camera.from_fov(4, 4, 1), 1)
    assert seen.coats[2, 2, :8].tolist() == pytest.approx([0, 1, 0, 1, 0.5, 0, 0.6, 0.1], abs=1e-3)
    assert seen.coverage[2, 2] == pytest.approx(1 - 0.2 * 0.96, abs=1e-3)
