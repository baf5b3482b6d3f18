import io
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from shadows.errors import InputError
from spotlight.imaging.color import to_linear
from spotlight.io import Picture, encode_picture, read_picture
from spotlight.io.exr import encode_exr

ADOBE_GREEN = (-0.3983, 1.0, -0.0429)  # in linear sRGB, from the two standards' matrices


def png(width, height, depth, color_type, rows, *chunks):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = (b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0))
    data = (b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in (header, *chunks, data, (b"IEND", b"")))


def as_bytes(picture):
    return np.rint(picture.srgb() * 255).astype(int)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_upright(tmp_path, noise, suffix, orientation):
    path, exif = tmp_path / f"Côté photo{suffix.upper()}", Image.Exif()
    exif[Tag.Orientation] = orientation
    Image.fromarray(noise(10, 14, 3)).save(path, exif=exif)
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    assert expected.shape[:2] == ((14, 10) if orientation > 4 else (10, 14))
    assert np.array_equal(as_bytes(read_picture(path)), expected)
    assert np.array_equal(as_bytes(read_picture(Image.open(io.BytesIO(path.read_bytes())))), expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bit_png_keeps_every_bit(tmp_path, noise, channels):
    samples = noise(5, 7, channels, dtype=np.uint16)
    rows = [row.astype(">u2").tobytes() for row in samples]
    (tmp_path / "a.png").write_bytes(png(7, 5, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels], rows))
    order = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]
    assert np.array_equal(np.rint(read_picture(tmp_path / "a.png").srgb() * 65535), samples[..., order])


@pytest.mark.parametrize(
    ("depth", "color_type", "row", "key"),
    [
        (1, 0, b"\x80", b"\0\1"),
        (4, 0, b"\x5a", b"\0\5"),
        (8, 0, b"\5\6", b"\0\5"),
        (16, 0, b"\1\2\1\3", b"\1\2"),
        (8, 2, b"\1\2\3\1\2\4", b"\0\1\0\2\0\3"),
        (16, 2, b"\1\1\2\2\3\3\1\1\2\2\3\4", b"\1\1\2\2\3\3"),
    ],
)
def test_a_colour_key_is_transparency(tmp_path, depth, color_type, row, key):
    (tmp_path / "a.png").write_bytes(png(2, 1, depth, color_type, [row], (b"tRNS", key)))
    assert read_picture(tmp_path / "a.png").alpha.tolist() == [[0, 1]]


@pytest.mark.parametrize(("gamma", "linear"), [(100_000, 128 / 255), (45_455, 0.21586)])
def test_png_gamma_is_honoured_and_the_usual_one_means_srgb(tmp_path, gamma, linear):
    (tmp_path / "a.png").write_bytes(png(1, 1, 8, 0, [b"\x80"], (b"gAMA", struct.pack(">I", gamma))))
    assert read_picture(tmp_path / "a.png").linear() == pytest.approx(linear, abs=1e-4)


def test_a_profile_is_applied_at_sixteen_bits_without_clipping(tmp_path):
    samples = np.array([[[0, 65535, 0], [30000] * 3, [30001] * 3]], np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", iccprofile=imagecodecs.cms_profile("adobergb"))
    linear = read_picture(tmp_path / "a.tif").linear()[0]
    assert linear[0] == pytest.approx(ADOBE_GREEN, abs=1e-3)
    assert (linear[2] > linear[1]).all()


def test_an_embedded_srgb_profile_changes_nothing(tmp_path, noise):
    samples = noise(4, 4, 3)
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(samples).save(tmp_path / "a.png", icc_profile=icc)
    assert np.array_equal(read_picture(tmp_path / "a.png").srgb(), samples / np.float32(255))


def test_a_grey_profile_is_applied(tmp_path):
    icc = imagecodecs.cms_profile("gray", whitepoint=(0.3457, 0.3585, 1), gamma=1.0)
    Image.new("L", (2, 2), 128).save(tmp_path / "a.png", icc_profile=icc)
    assert read_picture(tmp_path / "a.png").linear() == pytest.approx(128 / 255, abs=0.004)


def test_a_broken_profile_is_named(tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "a.png", icc_profile=imagecodecs.cms_profile("adobergb")[:100])
    with pytest.raises(InputError, match=r"colour profile of .*a\.png"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_without_a_profile(tmp_path, suffix):
    Image.new("CMYK", (8, 8), (255, 0, 0, 51)).save(tmp_path / f"a{suffix}")
    assert as_bytes(read_picture(tmp_path / f"a{suffix}"))[0, 0] == pytest.approx([0, 204, 204], abs=2)


@pytest.mark.parametrize(
    ("mode", "compression"), [("1", "group4"), ("P", "packbits"), ("LA", "tiff_lzw"), ("RGBA", None), ("YCbCr", "jpeg")]
)
def test_tiff_modes_match_pillow(tmp_path, mode, compression):
    ramp = Image.linear_gradient("L").resize((48, 32))
    Image.merge("RGBA", [ramp, ImageOps.flip(ramp), ramp, ramp]).convert(mode).save(
        tmp_path / "a.tif", compression=compression
    )
    with Image.open(tmp_path / "a.tif") as image:
        expected = np.asarray(image.convert("RGBA" if "A" in mode else "RGB"))
    assert np.abs(as_bytes(read_picture(tmp_path / "a.tif")) - expected).max() <= (2 if compression == "jpeg" else 0)


def test_planar_premultiplied_tiff(tmp_path):
    planes = np.broadcast_to(np.array([100, 50, 0, 100], np.uint8)[:, None, None], (4, 3, 5))
    tifffile.imwrite(
        tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate", extrasamples=["assocalpha"]
    )
    assert as_bytes(read_picture(tmp_path / "a.tif"))[2, 4] == pytest.approx([255, 127.5, 0, 100], abs=0.5)


def test_twelve_bit_avif_with_alpha_and_wide_primaries(tmp_path):
    red = np.full((16, 16, 4), (4095, 0, 0, 2048), np.uint16)
    data = imagecodecs.avif_encode(red, level=100, bitspersample=12, primaries=12, transfer=13)
    (tmp_path / "a.avif").write_bytes(data)
    picture = read_picture(tmp_path / "a.avif")
    assert picture.linear()[0, 0] == pytest.approx([1.225, -0.042, -0.02], abs=0.002)
    assert picture.alpha == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".avif", ".tif"])
def test_the_first_frame_of_an_animation_is_read(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 6), "red").save(f"~a{suffix}", save_all=True, append_images=[Image.new("RGB", (8, 6))])
    assert as_bytes(read_picture(f"~a{suffix}")) == pytest.approx(np.full((6, 8, 3), (255, 0, 0)), abs=3)


def test_ten_bit_avif_and_heic_keep_their_depth(tmp_path):
    ramp = np.repeat(np.arange(1024, dtype=np.uint16)[None, :, None], 3, 2).repeat(16, 0)
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(ramp, level=100, bitspersample=10))
    pillow_heif.from_bytes("RGB;16", (1024, 16), (ramp << 6).tobytes()).save(tmp_path / "a.heic", quality=-1)
    for name in ("a.avif", "a.heic"):
        assert read_picture(tmp_path / name).srgb() * 1023 == pytest.approx(ramp, abs=0.05)


def test_heic_colour_codes_are_honoured_or_refused(tmp_path):
    red = pillow_heif.from_pillow(Image.new("RGB", (64, 64), "red"))
    red.save(tmp_path / "p3.heic", quality=-1, color_primaries=12, transfer_characteristics=13)
    assert read_picture(tmp_path / "p3.heic").linear()[0, 0] == pytest.approx([1.225, -0.042, -0.02], abs=0.02)
    red.save(tmp_path / "pq.heic", color_primaries=9, transfer_characteristics=16)
    with pytest.raises(InputError, match="PQ or HLG"):
        read_picture(tmp_path / "pq.heic")


def test_exr_is_linear_unclipped_and_unpremultiplied(tmp_path):
    channels = {name: np.full((2, 3), value, np.float32) for name, value in zip("RGBA", (4, 0.25, 0, 0.5), strict=True)}
    (tmp_path / "é.exr").write_bytes(encode_exr(channels))
    picture = read_picture(tmp_path / "é.exr")
    assert picture.is_hdr
    assert picture.linear()[0, 0].tolist() == [8, 0.5, 0]
    assert (picture.alpha == 0.5).all()


def test_radiance_hdr(tmp_path):
    (tmp_path / "sky.hdr").write_bytes(imagecodecs.rgbe_encode(np.full((4, 16, 3), (32, 16, 8), np.float32)))
    assert read_picture(tmp_path / "sky.hdr").linear()[0, 0] == pytest.approx([32, 16, 8], rel=0.02)


@pytest.mark.parametrize(
    ("tags", "size", "fov"),
    [
        ({Tag.FocalLengthIn35mmFilm: 18}, (60, 40), 90),
        ({Tag.FocalLengthIn35mmFilm: 12}, (40, 60), 90),
        ({Tag.FocalLengthIn35mmFilm: 0}, (60, 40), None),
        (
            {
                Tag.FocalLength: 18.0,
                Tag.FocalPlaneXResolution: 2540.0,
                Tag.ExifImageWidth: 3600,
                Tag.ExifImageHeight: 2400,
            },
            (60, 40),
            90,
        ),
    ],
)
def test_field_of_view_from_exif(tmp_path, tags, size, fov):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update(tags)
    Image.new("RGB", size).save(tmp_path / "a.jpg", exif=exif)
    assert read_picture(tmp_path / "a.jpg").fov == pytest.approx(fov)


def test_arrays_are_copied_and_come_back_exactly(noise):
    floats = np.random.default_rng(0).random((5, 3, 4), np.float32)
    original, picture = floats.copy(), read_picture(floats)
    floats[:] = 0
    assert np.array_equal(picture.srgb(), original)
    grey = noise(5, 3)
    assert np.array_equal(read_picture(grey).linear(), np.dstack([to_linear(grey)] * 3))
    assert grey.flags.writeable


def test_an_opaque_rgba_has_no_alpha():
    assert read_picture(Image.new("RGBA", (3, 3), "red")).alpha is None


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((3, 8, 8)), "shape"),
        (np.zeros((0, 8, 3)), "no pixels"),
        (np.zeros((8, 8, 3), np.int64), "int64"),
        (np.full((8, 8, 3), 255.0), "Divide"),
        (np.full((8, 8, 3), np.nan), "NaN"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "200 MP"),
        ([1, 2], "list"),
    ],
)
def test_bad_arrays_name_the_argument(source, cause):
    with pytest.raises(InputError, match=f"^insert .*{cause}"):
        read_picture(source, "insert")


def test_bad_paths_name_the_cause(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "page.jpg").write_text("<html>")
    for name, cause in [
        ("empty.png", "is empty"),
        ("page.jpg", "not a picture"),
        ("no.png", "not exist"),
        ("", "folder"),
    ]:
        with pytest.raises(InputError, match=f"{name} .*{cause}"):
            read_picture(tmp_path / name)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("kind", ["png", "png16", "jpg", "webp", "tif", "exr", "avif", "heic"])
def test_truncated_files_are_refused_in_one_line(tmp_path, noise, kind, kept):
    samples, stream = noise(64, 64, 3), io.BytesIO()
    if kind == "avif":
        Image.fromarray(samples).save(stream, "AVIF")
    elif kind == "heic":
        pillow_heif.from_pillow(Image.fromarray(samples)).save(stream)
    else:
        stream.write(encode_picture(read_picture(samples), kind.removesuffix("16"), bits=16 if "16" in kind else None))
    (tmp_path / "cut").write_bytes(stream.getvalue()[: int(len(stream.getvalue()) * kept)])
    with pytest.raises(InputError, match=r"^[^\n]*cut is damaged[^\n]*$"):
        read_picture(tmp_path / "cut")


def test_oversized_files_are_refused_from_their_headers(tmp_path):
    (tmp_path / "a.png").write_bytes(png(20_000, 10_001, 8, 2, [b""]))
    (tmp_path / "b.png").write_bytes(png(20_000, 10_001, 16, 2, [b""]))
    jpeg = encode_picture(read_picture(np.zeros((8, 8), np.uint8)), "jpg")
    (tmp_path / "a.jpg").write_bytes(jpeg.replace(b"\x08\0\x08\0\x08\3", b"\x08\x4e\x20\x4e\x20\3"))
    tifffile.imwrite(tmp_path / "a.tif", shape=(20_000, 10_001), dtype=np.uint8)  # a sparse file
    window = np.array([0, 0], np.int32), np.array([20_000, 20_000], np.int32)
    OpenEXR.File({"displayWindow": window}, {"Y": np.zeros((2, 2), np.float16)}).write(str(tmp_path / "a.exr"))
    webp = encode_picture(read_picture(np.zeros((8, 8), np.uint8)), "webp")
    (tmp_path / "a.webp").write_bytes(webp[:21] + struct.pack("<I", 16_000 << 14 | 16_000) + webp[25:])
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="200 MP"):
            read_picture(path)


@pytest.mark.filterwarnings("error")
def test_our_limit_applies_and_not_pillows(tmp_path, monkeypatch):
    names = ["a.png", "a.jpg", "a.webp", "a.tif", "a.avif"]
    for name in names:
        Image.new("RGB", (40, 30)).save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert [read_picture(tmp_path / name).width for name in names] == [40] * len(names)


def test_reading_needs_no_torch_and_changes_no_global_state(formats):
    script = f"""
import logging, pathlib, sys, warnings
import numpy
from PIL import Image
Image.init()
state = lambda: (Image.MAX_IMAGE_PIXELS, set(Image.OPEN), list(logging.root.handlers), list(warnings.filters))
before = state()
from spotlight.io import read_picture
for path in pathlib.Path({str(formats)!r}).glob("[!m]*/*"):
    read_picture(path)
assert state() == before and "torch" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_threads_read_the_same(formats):
    paths = [formats / "icc/adobe_rgb_16bit.tiff", formats / "exr/half_photo_carrots.exr"] * 4
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda path: read_picture(path).linear(), paths))
    assert all(np.array_equal(result, results[index % 2]) for index, result in enumerate(results))


@pytest.mark.parametrize("name", ["icc/channel_swapping_profile.jpg", "jpeg/cmyk_swop_profile.jpg"])
def test_real_profiles_agree_with_pillows_colour_management(formats, name):
    with Image.open(formats / name) as image:
        expected = ImageCms.profileToProfile(
            image,
            io.BytesIO(image.info["icc_profile"]),
            ImageCms.createProfile("sRGB"),
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            "RGB",
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION | ImageCms.Flags.NOOPTIMIZE,
        )
    assert np.abs(as_bytes(read_picture(formats / name)) - np.asarray(expected)).mean() < 0.5


def test_real_phone_photos_are_upright(formats):
    phone = read_picture(formats / "heic/phone_photo.heic")
    assert (phone.width, phone.height, round(phone.fov)) == (3024, 4032, 50)
    upright, *turned = (read_picture(formats / f"exif/orientation_{n}.jpg").preview(90, 60) for n in (1, 3, 6, 8))
    assert all(np.abs(other - upright).mean() < 0.005 for other in turned)


def test_real_exr_windows_and_an_unfilled_alpha(formats):
    offset = read_picture(formats / "exr/data_window_offset.exr")
    assert (offset.width, offset.height) == (501, 401)
    assert np.array_equal(offset.linear((30, 40, 430, 340)), read_picture(formats / "exr/window_equal.exr").linear())
    assert read_picture(formats / "exr/half_photo_carrots.exr").alpha is None


def test_a_picture_is_passed_through():
    picture = Picture.from_linear(np.ones((1, 1, 3)))
    assert read_picture(picture) is picture


def test_an_animated_webp_keeps_its_transparency(tmp_path):
    first = Image.new("RGBA", (40, 30))
    first.paste("red", (10, 10, 20, 20))
    first.save(tmp_path / "a.webp", save_all=True, append_images=[Image.new("RGBA", (40, 30), "blue")], lossless=True)
    assert np.array_equal(read_picture(tmp_path / "a.webp").alpha * 255, np.asarray(first)[..., 3])
