import imagecodecs
import numpy as np
import pytest
from PIL import Image

from shadows.errors import InputError
from spotlight.io import read_depth, read_mask, read_normals
from spotlight.io.exr import encode_exr
from spotlight.io.png import encode_png

SHAPE = (4, 6)
MARKED = np.zeros(SHAPE, bool)
MARKED[2:, 2:4] = True
BYTES = MARKED.astype(np.uint8) * 255


@pytest.mark.parametrize(
    "source",
    [
        MARKED,
        *(MARKED.astype(dtype) for dtype in (np.uint8, np.int64, np.float32, np.float64)),
        *(BYTES.astype(dtype) for dtype in (np.uint8, np.uint16, np.int64, np.float32)),
        MARKED.astype(np.uint16) * 65535,
        BYTES[..., None],
        np.dstack([BYTES] * 3),
        np.dstack([BYTES // 2, 0 * BYTES, 0 * BYTES]),
        np.dstack([~BYTES] * 3 + [BYTES]),
        np.dstack([BYTES] * 3 + [BYTES | 255]),
        MARKED.repeat(3, 0).repeat(3, 1),
    ],
)
def test_every_kind_of_mask_gives_the_same(source):
    original, mask = source.copy(), read_mask(source, SHAPE, selects_object=True)
    assert mask.dtype == np.float32
    assert mask == pytest.approx(MARKED.astype(float), abs=1e-6)
    assert np.array_equal(source, original)
    assert not np.shares_memory(mask, source)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "CMYK"])
def test_mask_files_in_any_mode(tmp_path, mode):
    Image.fromarray(BYTES).convert(mode).save(tmp_path / "mask.tif")
    assert np.array_equal(read_mask(tmp_path / "mask.tif", SHAPE), MARKED)


def test_a_soft_mask_stays_soft_and_a_blank_drawing_is_allowed():
    assert read_mask(np.full((*SHAPE, 3), 51, np.uint8), SHAPE) == pytest.approx(0.2)
    assert not read_mask(Image.new("RGBA", (6, 4), (255, 255, 255, 0)), SHAPE).any()


@pytest.mark.parametrize(
    ("small", "large"), [((341, 512), (4000, 6000)), ((384, 512), (3024, 4032)), ((33, 50), (667, 1001))]
)
def test_a_size_rounded_from_the_same_aspect_is_accepted(small, large):
    assert read_mask(np.zeros(large, bool), small).shape == small


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros(SHAPE), "is empty"),
        (np.ones(SHAPE), "is full"),
        (MARKED.T, "4×6, but the picture is 6×4"),
        (MARKED * 3.0, "from 0 to 3"),
        (MARKED * -1, "from -1"),
        (np.where(MARKED, np.nan, 0), "NaN"),
    ],
)
def test_bad_masks(source, cause):
    with pytest.raises(InputError, match=f"^mask .*{cause}"):
        read_mask(source, SHAPE, selects_object=True)


def test_depth_from_every_kind_of_file(tmp_path):
    depth = np.linspace(1, 3.3, 24, dtype=np.float32).reshape(SHAPE)
    np.save(tmp_path / "a.npy", depth)
    np.savez(tmp_path / "named.npz", other=depth * 2, depth=depth)
    np.savez_compressed(tmp_path / "single.npz", depth)
    (tmp_path / "z.exr").write_bytes(encode_exr({"R": depth * 0, "G": depth * 0, "B": depth * 0, "Z": depth}))
    (tmp_path / "grey.exr").write_bytes(encode_exr(dict.fromkeys("RGB", depth)))
    (tmp_path / "millimetres.png").write_bytes(encode_png(np.rint(depth * 1000).astype(np.uint16)))
    Image.fromarray(depth).save(tmp_path / "a.tif")
    for source in (depth, *tmp_path.iterdir()):
        assert read_depth(source, SHAPE) == pytest.approx(depth, abs=1e-6)


def test_resized_depth_keeps_a_floor_flat():
    floor = 1 / np.linspace(0.1, 1, 4)[:, None].repeat(6, 1)
    assert np.diff(1 / read_depth(floor, (16, 24))[2:-2], 2, axis=0) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("source", "cause"),
    [(np.where(MARKED, np.inf, 1), "infinite"), (MARKED * 1.0, "zero or negative"), (BYTES, "8-bit")],
)
def test_bad_depth(source, cause):
    with pytest.raises(InputError, match=f"^depth .*{cause}"):
        read_depth(source, SHAPE)


def test_ambiguous_and_pickled_numpy_files_are_refused(tmp_path):
    np.savez(tmp_path / "two.npz", a=MARKED, b=MARKED)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    for name, cause in [("two.npz", "Name the one"), ("objects.npy", "not valid NumPy")]:
        with pytest.raises(InputError, match=cause):
            read_depth(tmp_path / name, SHAPE)


def test_normals_signed_or_coded_with_no_colour_management(tmp_path):
    normals = np.full((*SHAPE, 3), (-0.6, 0, 0.8))
    coded = Image.fromarray(np.rint((normals + 1) * 127.5).astype(np.uint8))
    coded.save(tmp_path / "a.png", icc_profile=imagecodecs.cms_profile("adobergb"))
    for source in (normals, tmp_path / "a.png"):
        assert read_normals(source, (8, 12)) == pytest.approx(np.full((8, 12, 3), (-0.6, 0, 0.8)), abs=0.005)


def test_blank_normals_face_the_camera():
    normals = np.where(MARKED[..., None], (0.0, 1.0, 0.0), 0)
    assert read_normals(normals, SHAPE)[0, 0].tolist() == [0, 0, 1]


def test_coded_floats_are_not_taken_for_normals():
    with pytest.raises(InputError, match="unit vectors"):
        read_normals(np.full((*SHAPE, 3), (0.5, 1, 0.5)), SHAPE)
