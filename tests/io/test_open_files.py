import io
import os
import sys

import numpy as np
import pytest
from PIL import Image

from shadows.errors import InputError
from spotlight.io import encode_picture, read_depth, read_mask, read_picture, write_layers, write_picture
from spotlight.io.png import encode_png


def test_bytes_and_open_files_read_as_their_paths_do(formats):
    for path in formats.glob("[!mhi]*/*"):
        if path.stat().st_size < 200_000:
            expected = read_picture(path)
            with path.open("rb") as file:
                for picture in map(read_picture, (path.read_bytes(), file)):
                    assert np.array_equal(picture.linear(), expected.linear()), path
                    assert (picture.is_hdr, picture.file_bits) == (expected.is_hdr, expected.file_bits)


@pytest.mark.parametrize("format", ["png", "TIFF", ".webp", "exr"])
def test_an_open_file_is_written_and_read_again_and_left_open(noise, format):
    picture, file = read_picture(noise(5, 7, 3)), io.BytesIO()
    assert write_picture(picture, file, format=format) is None
    for source in file, file, file.getvalue(), bytearray(file.getvalue()), memoryview(file.getvalue()):
        assert read_picture(source).linear() == pytest.approx(picture.linear(), abs=1e-3)


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as destination:
            write_picture(read_picture(np.zeros((2, 3), np.uint8)), destination, format="png")
        assert read_picture(source).width == 3


def test_maps_come_from_bytes_in_their_own_units():
    millimetres, arrays = np.full((4, 6), 2000, np.uint16), [io.BytesIO(), io.BytesIO()]
    np.save(arrays[0], millimetres)
    np.savez(arrays[1], depth=millimetres, mask=millimetres > 0)
    assert read_depth(encode_png(millimetres), (4, 6)) == pytest.approx(2)
    assert all(read_depth(file, (4, 6)) == pytest.approx(2000) for file in arrays)
    assert read_mask(arrays[1].getvalue(), (4, 6)).all()


def test_the_format_comes_from_the_name_or_must_agree_with_it(tmp_path):
    picture = read_picture(np.zeros((2, 3), np.uint8))
    with (tmp_path / "a.jpeg").open("wb") as file:
        write_picture(picture, file)
    write_picture(picture, tmp_path / "b", format="JPEG")
    write_picture(picture, tmp_path / "c.jpg", format="JPEG")
    with pytest.raises(InputError, match="not a name for format='png'"):
        write_picture(picture, tmp_path / "c.jpg", format="png")
    assert [path.read_bytes()[:2] for path in tmp_path.iterdir()] == [b"\xff\xd8"] * 3


def test_bad_files_name_the_cause(tmp_path):
    picture, closed = read_picture(np.zeros((2, 3), np.uint8)), io.BytesIO()
    closed.close()
    for source, cause in (
        (b"", "is empty"),
        (b"<html>", "not a picture"),
        (io.StringIO("a"), "text"),
        (closed, "closed"),
    ):
        with pytest.raises(InputError, match=f"^insert .*{cause}"):
            read_picture(source, "insert")
    for destination, format, cause in [
        (io.BytesIO(), None, "format="),
        (io.BytesIO(), "gif", "format='gif'"),
        (io.StringIO(), "png", '"wb"'),
        (closed, "png", "closed"),
        (None, "png", "Pass a path"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_picture(picture, destination, format=format)


def test_a_nul_in_a_name_is_one_line(tmp_path):
    picture = read_picture(np.zeros((2, 3), np.uint8))
    for attempt in [
        lambda name: read_picture(f"{name}.png"),
        lambda name: read_depth(f"{name}.npy", (2, 3)),
        lambda name: write_picture(picture, f"{name}.png"),
        lambda name: write_layers({"mask": np.zeros((2, 3))}, name),
    ]:
        with pytest.raises(InputError, match="NUL"):
            attempt(f"{tmp_path}/a\0b")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_an_exr_whose_name_is_not_unicode(tmp_path):
    path = write_layers({"result": np.ones((2, 3, 3))}, tmp_path / os.fsdecode(b"caf\xe9/a.exr"))
    assert read_picture(path).linear() == pytest.approx(1)


@pytest.mark.parametrize("shape", [(1, 20_000), (20_000, 1)])
def test_a_strip_is_saved_or_refused_in_one_line(noise, shape):
    picture = read_picture(noise(*shape, 4))
    for suffix in "png", "jpg", "tif", "exr":
        assert read_picture(encode_picture(picture, suffix)).pixels.shape[:2] == shape
    assert Image.open(io.BytesIO(encode_picture(picture, "psd"))).size == shape[::-1]
    with pytest.raises(InputError, match="16,383"):
        encode_picture(picture, "webp")


@pytest.mark.parametrize("suffix", ["jpg", "webp"])
def test_quality_trades_size_for_error(noise, suffix):
    picture = read_picture(noise(8, 8, 1)).at_size(64, 64)
    files = [encode_picture(picture, suffix, quality=quality) for quality in (20, 80, None)]
    errors = [np.abs(read_picture(file).srgb() - picture.srgb()).mean() for file in files]
    assert len(files[0]) < len(files[1]) < len(files[2]) and errors[0] > errors[1] > errors[2]
    assert encode_picture(picture, "png", quality=20) == encode_picture(picture, "png")
    for quality in 0, 101, 0.9:
        with pytest.raises(InputError, match="from 1 to 100"):
            encode_picture(picture, suffix, quality=quality)
