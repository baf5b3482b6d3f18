import json
import os

import imagecodecs
import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image

from shadows.errors import InputError
from spotlight.io import (
    Picture,
    atomic_write,
    check_destination,
    encode_picture,
    read_depth,
    read_mask,
    read_normals,
    read_picture,
    write_layers,
    write_picture,
)

ADOBE_RGB = imagecodecs.cms_profile("adobergb")
WIDE_GREEN = (-0.2, 0.8, 0.0)  # outside sRGB, inside Adobe RGB


@pytest.mark.parametrize("icc", [None, ADOBE_RGB], ids=["sRGB", "Adobe RGB"])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", np.uint8), (".png", np.uint16), (".tif", np.uint8), (".TIFF", np.uint16), (".webp", np.uint8)],
)
def test_lossless_files_keep_depth_profile_and_untouched_pixels(tmp_path, noise, suffix, dtype, channels, icc):
    samples = noise(13, 17, channels, dtype=dtype)
    samples[5, 5, 3:] = 0
    extra = ["unassalpha"] * (channels - 3)
    tifffile.imwrite(tmp_path / "in.tif", samples, photometric="rgb", extrasamples=extra, iccprofile=icc)
    picture = read_picture(tmp_path / "in.tif").patched((0, 0, 1, 1), np.full((1, 1, 3), 0.5), np.ones((1, 1), bool))
    path = write_picture(picture, tmp_path / "new folder" / f"out{suffix}")
    written = imagecodecs.imread(path)
    assert written.dtype == dtype
    assert np.array_equal(written.reshape(-1, channels)[1:], samples.reshape(-1, channels)[1:])
    assert read_picture(path).linear()[0, 0] == pytest.approx(0.5, abs=0.005)
    with Image.open(path) as image:
        assert image.info.get("icc_profile") == icc


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".exr"])
def test_wide_gamut_colours_are_not_clipped(tmp_path, suffix):
    image = Image.new("RGB", (8, 8))
    image.info["icc_profile"] = ADOBE_RGB
    picture = Picture.from_linear(np.full((8, 8, 3), WIDE_GREEN), like=read_picture(image))
    assert read_picture(write_picture(picture, tmp_path / f"a{suffix}")).linear()[0, 0] == pytest.approx(
        WIDE_GREEN, abs=0.01
    )


@pytest.mark.parametrize("suffix", [".exr", ".tif"])
def test_float_files_keep_bright_values(tmp_path, suffix):
    picture = Picture.from_linear(np.full((2, 2, 3), 37.123), np.full((2, 2), 0.5))
    again = read_picture(write_picture(picture, tmp_path / f"a{suffix}", bits=32))
    assert np.array_equal(again.linear(), picture.linear())
    assert np.array_equal(again.alpha, picture.alpha)


def test_an_aces_exr_comes_back_bit_for_bit(tmp_path, formats):
    source = formats / "exr/half_photo_carrots.exr"
    before, after = (OpenEXR.File(str(p)) for p in (source, write_picture(read_picture(source), tmp_path / "a.exr")))
    assert np.array_equal(after.channels()["RGB"].pixels, before.channels()["RGBA"].pixels[..., :3])
    assert after.header()["chromaticities"] == before.header()["chromaticities"]


def test_jpeg_shows_transparency_as_white(tmp_path):
    path = write_picture(read_picture(np.full((8, 8, 4), (0, 0, 0, 51), np.uint8)), tmp_path / "a.jpg")
    assert (imagecodecs.imread(path) == 204).all()


def test_a_generated_profile_carries_no_time_of_day(formats):
    picture = read_picture(formats / "png/gamma_1.0_g10n2c08.png")
    assert b"\x07\xd0\0\1\0\1\0\0\0\0\0\0acsp" in encode_picture(picture, "jpg")


def test_bad_destinations_are_refused_and_leave_nothing(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.png").mkdir()
    for name, options, cause in [
        ("new/a.xcf", {}, "End it in"),
        ("folder.png", {}, "is a folder"),
        ("file/a.png", {}, "cannot be written"),
        ("a" * 300 + ".png", {}, "cannot be written"),
        ("a.jpg", {"bits": 16}, "Use 8"),
        ("a.webp", {"size": (16_384, 1)}, "16,383"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_destination(tmp_path / name, **options)
    check_destination(tmp_path / "new/a.png")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder.png"]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = atomic_write(tmp_path / "a.png", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space"):
        atomic_write(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def recombined(background, multiply, color, alpha):
    return background * multiply * (1 - alpha[..., None]) + color * alpha[..., None]


@pytest.fixture
def layers():
    random = np.random.default_rng(0).random
    normals = random((6, 8, 3)) - 0.5
    layers = {
        "background": random((6, 8, 3)) * 0.8,
        "shadow_multiply": random((6, 8, 3)) * 1.2,
        "object": random((6, 8, 4)),
        "shadow": random((6, 8, 4)),
        "mask": random((6, 8)),
        "albedo": random((6, 8, 3)),
        "normals": normals / np.linalg.norm(normals, axis=2, keepdims=True),
        "depth": random((6, 8)) * 9 + 1,
        "shading": random((6, 8, 3)) * 3,
    }
    rgba = layers["object"]
    return {
        **layers,
        "result": recombined(layers["background"], layers["shadow_multiply"], rgba[..., :3], rgba[..., 3]),
    }


@pytest.mark.parametrize("destination", ["layers.exr", "layers"])
def test_layers_recombine_and_read_back(tmp_path, layers, destination):
    path = write_layers(layers, tmp_path / destination)

    def read(reader, name, *shape):
        return reader(path if path.is_file() else path / f"{name}.png", *shape, name)

    background, multiply, rgba, result = (
        read(read_picture, name) for name in ("background", "shadow_multiply", "object", "result")
    )
    assert recombined(background.linear(), multiply.linear(), rgba.linear(), rgba.alpha) == pytest.approx(
        layers["result"], abs=2e-3
    )
    assert result.linear() == pytest.approx(layers["result"], abs=1e-3)
    for reader, name in [(read_mask, "mask"), (read_depth, "depth"), (read_normals, "normals")]:
        assert read(reader, name, (6, 8)) == pytest.approx(layers[name], abs=1e-3)


def test_bright_shading_is_scaled_into_its_png(tmp_path, layers):
    write_layers(layers, tmp_path)
    scale = json.loads((tmp_path / "scales.json").read_text())["white_is"]["shading"]
    assert read_picture(tmp_path / "shading.png").linear() * scale == pytest.approx(layers["shading"], abs=1e-3)


def test_layers_do_not_go_into_a_png(tmp_path, layers):
    with pytest.raises(InputError, match="cannot hold layers"):
        write_layers(layers, tmp_path / "layers.png")
