import io
import subprocess
import sys

import numpy as np
import OpenEXR
import pytest

from shadows.errors import InputError
from spotlight.io import read_depth, read_mask, read_normals, read_picture, write_layers
from spotlight.io.exr import encode_exr

SHAPE = (4, 6)
BEAUTY, ALBEDO, NORMAL, DEPTH = (0.5, 0.5, 0.5, 1), (0.75, 0.25, 0.125), (0, 0.6, 0.8), (3,)
ACES_CG = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)


def layer(prefix, names, values):
    return {prefix + name: np.full(SHAPE, value, np.float32) for name, value in zip(names, values, strict=False)}


def exr(parts, **header):
    stream = io.BytesIO()
    OpenEXR.File([OpenEXR.Part(dict(header), channels, name) for name, channels in parts.items()]).write(stream)
    return stream.getvalue()


def joined(parts):
    return {"": {name: values for channels in parts.values() for name, values in channels.items()}}


def blender(albedo):
    passes = {"Depth": ("Z", DEPTH), "Combined": ("RGBA", BEAUTY), "Normal": ("XYZ", NORMAL), albedo: ("RGB", ALBEDO)}
    return {f"View Layer.{name}": layer(f"View Layer.{name}.", *values) for name, values in passes.items()}


COLORS = ("red", "green", "blue")
NUKE = {
    "rgba.main": layer("", "RGBA", BEAUTY),
    "depth.main": layer("depth.", "Z", DEPTH),
    "N.main": layer("N.", "xyz", NORMAL),
    "albedo.main": layer("albedo.", COLORS, ALBEDO),
}
NAMED_PARTS = {
    "Albedo": layer("", "RGB", ALBEDO),
    "rgba": layer("", "RGBA", BEAUTY),
    "depth.left": layer("", "Y", DEPTH),
    "normals": layer("", COLORS, NORMAL),
}


@pytest.mark.parametrize("storage", [OpenEXR.scanlineimage, OpenEXR.tiledimage])
@pytest.mark.parametrize(
    "parts",
    [
        blender("Diffuse Color"),
        joined(blender("DiffCol")),
        blender("Denoising Albedo"),
        NUKE,
        joined(NUKE),
        NAMED_PARTS,
    ],
)
def test_each_layer_is_found_in_any_part(parts, storage):
    tiles = {"tiles": OpenEXR.TileDescription()} if storage == OpenEXR.tiledimage else {}
    file = exr(parts, type=storage, **tiles)
    assert read_picture(file).linear() == pytest.approx(0.5)
    assert read_picture(file, "albedo").linear()[0, 0] == pytest.approx(ALBEDO)
    assert read_depth(file, SHAPE) == pytest.approx(3)
    assert read_normals(file, SHAPE)[0, 0] == pytest.approx(NORMAL)


@pytest.mark.parametrize(
    "parts",
    [
        {"": layer("ViewLayer.Combined.", "RGBA", BEAUTY)},
        {"": layer("", "RGBA", BEAUTY) | layer("specular.", "RGB", BEAUTY)},
        {"": layer("ViewLayer.Mist.", "Z", DEPTH)},
        {"rgba": layer("", "RGBA", BEAUTY), "motion": layer("", "RGB", BEAUTY)},
    ],
)
def test_no_other_pass_stands_in_for_an_absent_one(parts):
    file = exr(parts)
    with pytest.raises(InputError, match="has no albedo layer among"):
        read_picture(file, "albedo")
    for name, read in ("depth", read_depth), ("normals", read_normals), ("shadow", read_mask):
        with pytest.raises(InputError, match=f"has no {name} layer among"):
            read(file, SHAPE, name)


def test_a_plain_file_is_any_map_and_a_renders_alpha_is_its_mask():
    assert read_picture(exr({"rgba": layer("", "RGB", ALBEDO)}), "albedo").linear()[0, 0] == pytest.approx(ALBEDO)
    assert read_depth(exr({"": layer("", "V", DEPTH)}), SHAPE) == pytest.approx(3)
    render = exr({"": layer("", "RGBAZ", (0.1, 0.1, 0.1, 0.75, 3))})
    assert read_mask(render, SHAPE) == pytest.approx(0.75)
    with pytest.raises(InputError, match="no albedo"):
        read_picture(render, "albedo")


def test_whole_numbers_and_mixed_types_keep_their_values():
    channels = layer("", "RGB", ALBEDO) | {"G": np.full(SHAPE, 0.25, np.float16), "Z": np.full(SHAPE, 7, np.uint32)}
    assert read_depth(encode_exr(channels), SHAPE) == pytest.approx(7)
    assert read_picture(encode_exr(channels)).linear()[0, 0] == pytest.approx(ALBEDO)


def test_luminance_and_chroma_are_refused():
    with pytest.raises(InputError, match="chroma"):
        read_picture(exr({"": layer("", ("Y", "RY", "BY"), (1, 0, 0))}))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_unused_channels_take_no_memory(tmp_path):
    plane = np.zeros((1000, 1000), np.float32)  # 4 MB
    unused = {f"pass{index}.{letter}": plane for index in range(20) for letter in "RGB"}
    rgb = dict.fromkeys("RGB", plane)
    (tmp_path / "plain.exr").write_bytes(encode_exr(rgb))
    (tmp_path / "passes.exr").write_bytes(encode_exr(rgb | unused, {"compression": OpenEXR.RLE_COMPRESSION}))
    script = """
import re, sys
from spotlight.io import read_picture
for path in sys.argv[1:]:
    read_picture(path)
    print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""
    command = [sys.executable, "-c", script, tmp_path / "plain.exr", tmp_path / "passes.exr"]
    plain, with_passes = map(int, subprocess.check_output(command).split())
    assert with_passes - plain < 60_000  # kB, of 240 MB unused


def test_layers_keep_the_chromaticities_and_recombine_in_them(tmp_path):
    random = np.random.default_rng(0).random
    stored = {letter: random(SHAPE, np.float32) + 0.2 for letter in "RGB"}
    like = read_picture(encode_exr(stored, {"chromaticities": ACES_CG}))
    multiply, own = random((*SHAPE, 3)) / 2 + 0.5, random((*SHAPE, 4))
    result = like.linear() * multiply * (1 - own[..., 3:]) + own[..., :3] * own[..., 3:]
    layers = {"result": result, "background": like.linear(), "shadow_multiply": multiply, "object": own}
    path = write_layers(layers, tmp_path / "a.exr", like=like)
    file = OpenEXR.File(str(path), separate_channels=True)
    assert file.header()["chromaticities"] == pytest.approx(ACES_CG)
    found = {name: channel.pixels.astype(float) for name, channel in file.channels().items()}
    for letter in "RGB":
        assert found[f"background.{letter}"] == pytest.approx(stored[letter], abs=1e-3)
        under = found[f"background.{letter}"] * found[f"shadow_multiply.{letter}"] * (1 - found["object.A"])
        assert under + found[f"object.{letter}"] == pytest.approx(found[letter], abs=2e-3)
    assert read_picture(path).linear() == pytest.approx(result, abs=2e-3)
