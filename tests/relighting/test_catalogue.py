"""Products on a new backdrop, framed alike."""

import io
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from shadows.primitives import sphere
from spotlight import InputError, Light, prepare, relight, relight_frames, shrunk
from spotlight.imaging.color import to_linear
from spotlight.imaging.enlarging import enlarged
from spotlight.imaging.planes import bounding_box
from spotlight.text.options import CONVERTERS, keywords, load_config

LIGHT = (60, 35)


def preset(name, **changes):
    return keywords(load_config(name, CONVERTERS)) | {"flat_ground": True} | changes


def border(image):
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def egg(width, height):
    picture = np.zeros((120, 140, 4), np.uint8)
    cv2.ellipse(picture, (60, 55), (width // 2, height // 2), 0, 0, 360, (200, 60, 40, 255), -1)
    return picture


@pytest.fixture(scope="module")
def listing(photo):
    return prepare(photo[0], mask=photo[1], backdrop="white", canvas=(320, 320), flat_ground=True)


@pytest.fixture(scope="module")
def alone(cutout):
    return prepare(cutout, flat_ground=True)


def test_a_photo_loses_its_background_and_its_object_stays_in_place(photo):
    on_blue = relight(photo[0], LIGHT, mask=photo[1], backdrop="#2040c0", flat_ground=True)
    assert np.abs(border(on_blue.image) * 255 - (0x20, 0x40, 0xC0)).max() < 0.01
    assert np.abs(on_blue.mask - photo[1]).mean() < 0.002
    clear = relight(photo[0], LIGHT, mask=photo[1], backdrop="transparent", flat_ground=True).image
    assert border(clear)[:, 3].max() == 0
    assert clear[on_blue.mask == 0, :3].max() == 0, "only the shadow's black may lie outside the object"
    assert clear[on_blue.mask == 0, 3].max() > 0.3


@pytest.mark.parametrize("light", [LIGHT, Light(90, 6, softness=0, strength=1), Light(180, 15, softness=40)])
def test_every_border_pixel_is_white_under_any_light(listing, light):
    result = relight(listing, light, reflection=0.5)
    assert (border(result.image) >= 1 - 1e-6).all()
    assert result.image[result.mask == 0].min() < 0.8
    assert np.abs(np.diff(result.image[-20:, :, 0], axis=0)).max() < 0.12, "the shadow must fade, not be cut"


def test_products_fill_the_canvas_alike_and_share_a_baseline():
    options = {"canvas": (300, 200), "fill": 0.8, "stance": "standing", "flat_ground": True}
    tall, wide, square = (
        bounding_box(relight(egg(*size), LIGHT, **options).mask > 0.5) for size in ((40, 90), (100, 30), (80, 70))
    )
    assert (tall[3] - tall[1], wide[2] - wide[0]) == pytest.approx((160, 240), abs=2)
    assert [tall[3], wide[3]] == pytest.approx([180, 180], abs=1)
    assert [left + right for left, _, right, _ in (tall, wide, square)] == pytest.approx([300] * 3, abs=2)
    assert square[1] >= 4 and square[3] <= 196, "its shorter side must fit too"


def test_a_small_source_raises_a_doubt():
    assert not prepare(egg(100, 60), canvas=(200, 200), flat_ground=True).doubts
    assert "enlarged 4." in prepare(egg(40, 30), canvas=(200, 200), flat_ground=True).doubts[0]


def test_enlarging_is_crisper_than_interpolation_and_has_no_halo():
    fine = np.zeros((240, 240), np.float32)
    cv2.circle(fine, (120, 120), 90, 1, -1)
    small = cv2.resize(fine, (80, 80), interpolation=cv2.INTER_AREA)
    color, alpha = enlarged(np.dstack([0.2 + 0.5 * small] * 3), small, 240, 240)
    plain = np.abs(cv2.resize(small, (240, 240)) - fine).mean()
    assert np.abs(alpha - fine).mean() < 0.75 * plain
    assert np.abs((color[..., 0] - 0.2) / 0.5 - fine).mean() < 0.85 * plain
    assert color.min() > 0.199 and color.max() < 0.701
    assert enlarged(color, np.full_like(alpha, 0.3), 500, 500)[1] == pytest.approx(0.3, abs=1e-5)


@pytest.mark.parametrize("light", [(90, 20), (170, 30)])
def test_auto_pad_holds_the_whole_shadow_and_little_more(cutout, light):
    tight = cutout[cutout[..., 3].any(1)][:, cutout[..., 3].any(0)]
    auto, roomy = (relight(tight, light, pad=pad, flat_ground=True) for pad in ("auto", 2))
    assert border(auto.image)[:, 3].max() == 0
    assert auto.shadow.sum() == pytest.approx(roomy.shadow.sum(), rel=0.04)
    left, top, right, bottom = bounding_box(auto.image[..., 3] > 0.02)
    height, width = auto.mask.shape
    assert max(left, top, width - right, height - bottom) < 0.4 * max(tight.shape)


def test_frames_with_auto_pad_have_one_size(cutout):
    scene = shrunk(prepare(cutout, pad="auto", backdrop="white", flat_ground=True), 160 * 120)
    left, right = relight_frames(scene, [(90, 12), (-90, 12)])
    assert left.image.shape == right.image.shape and left.image.shape[1] > 200
    assert border(left.image).min() > 1 - 1e-6


def test_the_marketplace_preset_keeps_the_colour(photo):
    def mean_lab(colors):
        return cv2.cvtColor(np.float32(colors[None] / 255), cv2.COLOR_RGB2Lab)[0].mean(0)

    result = relight(photo[0], mask=photo[1], **preset("marketplace"))
    result.save(file := io.BytesIO(), format="jpg")
    saved = np.asarray(Image.open(file))
    assert saved.shape == (1600, 1600, 3) and border(saved).min() == 255
    assert np.linalg.norm(mean_lab(saved[result.mask == 1]) - mean_lab(photo[0][photo[1] > 0.99])) < 1.5


@pytest.mark.download
def test_a_listing_needs_neither_the_depth_model_nor_transformers(photo, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert 0.3 < prepare(photo[0], backdrop="white", canvas=(200, 200)).subject.alpha.mean() < 0.7


def test_true_colour_still_follows_the_light_and_its_tint(listing):
    left, right, warm = (
        relight(listing, (azimuth, 30), color=color)
        for azimuth, color in ((-80, None), (80, None), (80, (1, 0.6, 0.3)))
    )
    solid = left.mask == 1
    change = np.log(right.image[solid].sum(1) / left.image[solid].sum(1))
    assert np.corrcoef(change, np.nonzero(solid)[1])[0, 1] > 0.6
    assert left.image[solid].mean(0) == pytest.approx(right.image[solid].mean(0), abs=0.015)
    assert warm.image[solid][:, 2].mean() < 0.9 * right.image[solid][:, 2].mean()
    behind = [relight(listing, (180, 10), true_color=kept).image[solid].mean() for kept in (True, False)]
    assert behind[1] < 0.9 * behind[0]


def test_amount_goes_from_the_shadow_alone_to_full_relighting(alone, cutout, photo):
    none, half, full = (relight(alone, LIGHT, amount=amount).image for amount in (0, 0.5, 1))
    solid, outside = cutout[..., 3] == 255, cutout[..., 3] == 0
    assert np.array_equal((none[solid] * 255).round(), cutout[solid])
    assert np.array_equal(none[outside], full[outside])
    assert 2 * to_linear(half[solid]) == pytest.approx(to_linear(none[solid]) + to_linear(full[solid]), abs=0.003)
    kept = relight(photo[0], LIGHT, mask=photo[1], amount=0, flat_ground=True)
    assert np.array_equal((kept.image[kept.mask == 1] * 255).round(), photo[0][kept.mask == 1])


def test_the_reflection_is_the_object_upside_down_and_fading():
    striped = egg(60, 70)
    striped[:78, :, :3] = (30, 60, 220)
    scene = prepare(np.pad(striped, ((0, 60), (0, 0), (0, 0))), backdrop="black", stance="standing", flat_ground=True)
    plain, mirrored = (relight(scene, LIGHT, amount=0, reflection=share).image for share in (None, 0.6))
    assert plain[93:].max() == 0
    red, _, blue = to_linear(mirrored[92:, 60]).T
    assert red.argmax() < blue.argmax() and 0.1 < red.max() < 0.6 * to_linear(np.uint8([200]))[0]
    assert blue.max() > 0.03 and blue[55:].max() == 0
    assert np.abs(mirrored - plain)[:85].max() < 1e-5


def test_the_layers_recombine_to_the_result(listing):
    layers = relight(listing, LIGHT, amount=0.5, reflection=0.4).layers()
    color, alpha = layers["object"][..., :3], layers["object"][..., 3:]
    assert isinstance(layers, dict) and alpha.sum() > 1.01 * layers["mask"].sum()
    whole = layers["background"] * layers["shadow_multiply"] * (1 - alpha) + color * alpha
    assert np.abs(whole - layers["result"]).max() < 1e-4


@pytest.mark.parametrize("written", ["1600x1200", "1600 × 1200", "1600,1200", "(1600, 1200)", ["1600", "1200"]])
def test_a_canvas_is_read_as_people_write_it(written):
    assert CONVERTERS["canvas"](written) == (1600, 1200)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"canvas": (200, 200)}, "canvas needs a cutout, or a backdrop"),
        ({"backdrop": "white", "canvas": (200, 200), "pad": 0.2}, "lower fill"),
        ({"backdrop": "white", "canvas": (50_000, 200)}, "canvas"),
        ({"backdrop": "white", "fill": 85}, "fill"),
        ({"backdrop": "white", "pad": "more"}, "'auto'"),
        ({"backdrop": "white", "insert": sphere()}, "insert"),
        ({"stance": "lying"}, "'flat'"),
        ({"insert": sphere(), "amount": 0.5}, "amount"),
    ],
)
def test_options_that_cannot_hold_are_refused(grey, options, words):
    with pytest.raises(InputError, match=words):
        relight(grey, LIGHT, flat_ground=True, **options)


def test_a_product_that_the_old_frame_cut_raises_a_doubt(photo):
    left = bounding_box(photo[1] > 0.5)[0] + 20
    scene = prepare(photo[0][:, left:], mask=photo[1][:, left:], backdrop="white", fill=0.3, flat_ground=True)
    assert ["cut off" in doubt for doubt in scene.doubts] == [True]
