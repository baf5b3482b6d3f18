"""Any input gives a sound picture or a clear error, and nothing of the caller's changes."""

import random
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch

from shadows.primitives import box, sphere
from spotlight import InputError, Light, prepare, relight
from spotlight.imaging.planes import distance_from
from spotlight.io import Picture

PHOTO = np.full((60, 80, 3), 150, np.uint8)
MASK = np.pad(np.ones((20, 20), bool), ((20, 20), (30, 30)))
CUTOUT = np.dstack([PHOTO, MASK.astype(np.uint8) * 255])


@pytest.mark.parametrize("seed", range(24))
def test_random_sizes_masks_and_lights(seed):
    rng = np.random.default_rng(seed)
    height, width = np.exp(rng.uniform(0.8, 5.6, 2)).astype(int).tolist()
    image = (
        rng.integers(0, 256, (height, width, 3), np.uint8)
        if seed % 3
        else np.full((height, width, 3), seed % 2 * 255, np.uint8)
    )
    mask = np.zeros((height, width), np.uint8)
    cv2.polylines(
        mask, [rng.integers(0, [width, height], (3, 2), np.int32)], False, 255, max(min(height, width) // 6, 1)
    )
    mask[0, 0], mask[-1, -1] = 0, 255 * (seed % 5 == 0 or not mask[1:].any())
    light = Light(rng.uniform(-180, 180), rng.uniform(-30, 90), rng.uniform(0, 30), rng.choice([0, 0.6, 1]))
    cutout = np.dstack([image, mask])
    picture, options = [
        (image, {"insert": box((1, 2, 1)), "yaw": 30}),
        (image, {"insert": cutout, "at": rng.uniform(0.2, 0.9, 2)}),
        (cutout, {}),
        (image, {"mask": mask}),
    ][seed % 4]
    result = relight(picture, light, flat_ground=True, **options)
    assert result.image.shape[:2] == result.shadow.shape == result.mask.shape == (height, width)
    assert np.isfinite(result.image).all() and result.image.min() >= 0 and result.image.max() <= 1
    if "insert" in options:
        reach = 0.6 * max(np.ptp(np.nonzero(result.mask), axis=1)) + 4
        far = (distance_from(result.mask > 0) > reach) & (distance_from(result.shadow > 0) > 2)
        assert np.array_equal(result.image[far], image[far].astype(np.float32) / 255)


def test_a_large_picture_keeps_its_size_and_its_far_pixels(tmp_path):
    image = np.random.default_rng(0).integers(90, 200, (1801, 2403, 3), np.uint8)
    relight(image, (60, 50), insert=sphere(), size=0.2, flat_ground=True).save(tmp_path / "out.png")
    saved = cv2.imread(str(tmp_path / "out.png"))[..., ::-1]
    assert np.array_equal(saved[:600], image[:600]) and np.array_equal(saved[:, 1700:], image[:, 1700:])
    assert (saved != image).any(2).mean() > 0.02


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (PHOTO, {"light_dir": (0, 0, 0)}, "direction"),
        (PHOTO, {"light_dir": (np.nan, 30)}, "azimuth"),
        (PHOTO, {"light_dir": None}, "light_dir"),
        (PHOTO, {"strength": 1.5}, "strength"),
        (PHOTO, {"beta": -1}, "beta"),
        (PHOTO, {"steps": 0}, "steps"),
        (PHOTO, {"device": "cuda:99"}, "cuda:99"),
        (PHOTO, {"mask": MASK & False}, "empty"),
        (PHOTO, {"mask": MASK | True}, "full"),
        (PHOTO, {"mask": MASK.T}, "mask"),
        (PHOTO, {"point": (40, 30)}, "fractions"),
        (PHOTO, {"box": (0.6, 0.2, 0.4, 0.8)}, "box"),
        (PHOTO, {"at": (0.5, 0.5)}, "insert"),
        (PHOTO, {"insert": sphere(), "at": (1.2, 0.5)}, "at"),
        (PHOTO, {"insert": sphere(), "pose": np.eye(4)}, "behind the camera"),
        (PHOTO, {"insert": sphere(), "pose": np.eye(4) + np.outer([90, 0, -5, 0], [0, 0, 0, 1])}, "off the picture"),
        (PHOTO, {"insert": sphere(), "depth": np.full((60, 80), np.nan)}, "depth"),
        (PHOTO, {"insert": PHOTO}, "transparency"),
        (PHOTO, {"insert": CUTOUT, "yaw": 20}, "yaw"),
        (PHOTO, {"mask": MASK, "pad": 0.2}, "pad"),
        (CUTOUT, {"backdrop": "whit"}, "backdrop"),
        (CUTOUT * np.uint8([1, 1, 1, 0]), {}, "transparent"),
    ],
)
def test_bad_input_gets_one_line_before_any_model_loads(image, options, words, monkeypatch):
    monkeypatch.setattr("spotlight.networks.hub._model", lambda *arguments: pytest.fail("a model was loaded"))
    with pytest.raises(InputError, match=words) as caught:
        relight(image, **{"light_dir": (60, 35)} | options)
    assert "\n" not in str(caught.value)


def test_a_missing_depth_model_names_the_way_out(tmp_path):
    cluttered = np.random.default_rng(0).random((6, 8, 3)).repeat(10, 0).repeat(10, 1)  # a plain one needs no model
    with pytest.raises(InputError, match="flat_ground=True"):
        prepare(cluttered, insert=sphere(), depth_model=str(tmp_path))


def test_threads_share_a_scene_and_nothing_global_changes():
    def state():
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            random.getstate(),
            torch.get_num_threads(),
        )

    before, image, mask = state(), PHOTO.astype(np.float32) / 255, MASK.astype(np.float32)
    scene = prepare(image, mask=mask, flat_ground=True)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda azimuth: relight(scene, (azimuth, 40)).image, (30, -100, 30, -100)))
    assert np.array_equal(together[0], relight(scene, (30, 40)).image)
    assert np.array_equal(together[1], together[3])
    assert state() == before
    assert np.array_equal(image, PHOTO.astype(np.float32) / 255) and np.array_equal(mask, MASK)


def test_colours_outside_the_srgb_gamut_stay_finite():
    wide = Picture.from_linear(np.broadcast_to([1.1, -0.05, 0.02], PHOTO.shape), MASK)
    assert np.isfinite(relight(wide, (60, 35), flat_ground=True).image).all()
