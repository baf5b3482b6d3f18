import json
import subprocess
import sys

from shadows import files_read


def listed(model, files):
    for name, text in files.items():
        (model.parent / name).parent.mkdir(exist_ok=True)
        (model.parent / name).write_text(text)
    return [path.relative_to(model.parent).as_posix() for path in files_read(model)]


def test_an_obj_lists_its_libraries_and_their_textures(tmp_path):
    files = {
        "a.obj": "# mtllib old.mtl\nmtllib one.mtl more/two.mtl\nmtllib my third.mtl\nmtllib absent.mtl\n",
        "one.mtl": "newmtl a\nmap_Kd -s 2 2 -clamp on C:\\me\\Old Wood.png\nmap_d absent.png\nmap_Ke 1.png\n",
        "old wood.png": "",
        "1.png": "",
        "more/two.mtl": "newmtl b\nbump -bm 0.5 ribs.png\nmap_Kd 1.png\n",
        "more/ribs.png": "",
        "my third.mtl": "",
    }
    assert listed(tmp_path / "a.obj", files | {"old.mtl": ""}) == list(files)


def test_a_gltf_lists_its_buffers_and_images(tmp_path):
    header = {"buffers": [{"uri": "a.bin"}, {"uri": "data:;base64,"}], "images": [{"uri": "b%20c.png"}, {}]}
    files = {"a.gltf": json.dumps(header), "a.bin": "", "b c.png": ""}
    assert listed(tmp_path / "a.gltf", files) == list(files)


def test_a_ply_lists_its_texture(tmp_path):
    files = {"a.ply": "ply\ncomment TextureFile skin.jpg\nend_header\n", "skin.jpg": ""}
    assert listed(tmp_path / "a.ply", files) == list(files)


def test_a_damaged_or_missing_model_lists_itself(tmp_path):
    assert listed(tmp_path / "a.glb", {"a.glb": "glTF"}) == ["a.glb"]
    assert listed(tmp_path / "b.obj", {}) == ["b.obj"]


def test_listing_imports_no_heavy_library():
    program = "import shadows, sys; shadows.files_read('a.glb'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "numpy", "trimesh", "numba", "PIL"} & set(loaded)
