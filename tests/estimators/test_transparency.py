"""What is in a cutout's alpha besides the object: shadows, specks, glass, and a photograph's rounded corners."""

import cv2
import numpy as np
import pytest

from spotlight import InputError, prepare, relight
from spotlight.estimators.transparency import is_cutout
from spotlight.imaging.boxes import slices
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import blurred
from spotlight.io import read_picture
from spotlight.preparation.cutout import Cutout

ORANGE, NEAR_BLACK, TEAL, CREAM = (0.9, 0.5, 0.2), (0.08, 0.08, 0.08), (0.3, 0.6, 0.6), (0.95, 0.9, 0.7)


def oval(centre, axes, softness=0.6):
    return blurred(cv2.ellipse(np.zeros((200, 240), np.float32), centre, axes, 0, 0, 360, 1, -1), softness)


BODY = oval((90, 100), (35, 60))


def layered(*layers):
    """8-bit RGBA of (colour, alpha) layers, the lowest first."""
    color, alpha = np.zeros((200, 240, 3)), np.zeros((200, 240, 1))
    for paint, cover in layers:
        cover = cover[..., None]
        color, alpha = cover * paint + (1 - cover) * color, cover + (1 - cover) * alpha
    return (np.dstack([color / np.maximum(alpha, 1e-9), alpha]) * 255).round().astype(np.uint8)


def read(rgba):
    """The sRGB colour and the alpha that are taken to be the object's, over the whole picture."""
    cutout, whole = Cutout.of(read_picture(rgba), None), np.zeros((*rgba.shape[:2], 4), np.float32)
    whole[slices(cutout.box)] = np.dstack([to_srgb(cutout.color), cutout.alpha])
    return whole[..., :3], whole[..., 3]


SHADOWS = {
    "soft": ((0, 0, 0), 0.6 * oval((140, 155), (60, 14), 6)),
    "hard": ((0, 0, 0), 0.7 * oval((140, 155), (60, 14))),
    "tinted": ((0.14, 0.12, 0.2), 0.5 * oval((140, 155), (60, 14), 6)),
    "drop": ((0, 0, 0), 0.5 * oval((96, 106), (35, 60), 4)),
}


@pytest.mark.parametrize("paint", [ORANGE, NEAR_BLACK])
@pytest.mark.parametrize("name", SHADOWS)
def test_a_painted_shadow_goes_and_the_edge_stays(name, paint):
    color, alpha = read(layered(SHADOWS[name], (paint, BODY)))
    assert alpha[BODY < 0.01].max() < 0.04 and alpha[BODY > 0.999].min() == 1
    assert np.abs(alpha - BODY)[(BODY > 0.01) & (BODY < 0.99)].mean() < 0.05
    assert np.abs(color - paint)[(BODY > 0.5) & (BODY < 0.99)].mean() < 0.01


def test_our_own_output_can_be_relit_again():
    once = (relight(layered((ORANGE, BODY)), (60, 35), flat_ground=True).image * 255).round().astype(np.uint8)
    shadow = (once[..., 3] > 25) & (BODY < 0.01)
    assert shadow.sum() > 500 and read(once)[1][shadow].mean() < 0.01


@pytest.mark.parametrize(
    "layers",
    [
        [((0.15, 0.15, 0.15), 0.5 * BODY), (CREAM, oval((90, 100), (20, 10)))],
        [((0, 0, 0), 0.7 * BODY), (ORANGE, (oval((90, 100), (40, 65)) - oval((90, 100), (30, 55))).clip(0))],
        [(NEAR_BLACK, oval((90, 100), (45, 70), 2.5))],
    ],
    ids=["smoked glass", "black lens in a frame", "dark fur"],
)
def test_dark_see_through_parts_are_not_shadows(layers):
    rgba = layered(*layers)
    assert np.abs(read(rgba)[1] - rgba[..., 3] / 255).max() < 0.025


def test_glass_keeps_its_own_tint():
    label = oval((90, 100), (30, 12))
    glass = (BODY > 0.5) & (label < 0.01)
    assert np.abs(read(layered((TEAL, 0.35 * BODY), (CREAM, label)))[0][glass] - TEAL).max() < 0.03


def test_specks_go_but_a_small_second_product_stays():
    clean = layered((ORANGE, BODY), (TEAL, oval((200, 150), (5, 5))))
    specked = clean.copy()
    specked[190:193, 20:23] = specked[5:8, 220:223] = 255
    assert Cutout.of(read_picture(specked), None).box == Cutout.of(read_picture(clean), None).box
    assert read(specked)[1][150, 200] == 1


def test_a_photograph_with_transparent_corners_is_no_cutout():
    rgba = np.full((200, 240, 4), 255, np.uint8)
    rgba[:12, :12, 3] = rgba[-12:, -12:, 3] = 0
    assert not is_cutout(read_picture(rgba))
    assert is_cutout(read_picture(layered((ORANGE, oval((120, 100), (120, 100))))))
    assert is_cutout(read_picture(layered((TEAL, 0.3 * BODY))))


def test_depth_is_refused_for_a_cutout_alone():
    with pytest.raises(InputError, match=r"depth.*cutout"):
        prepare(layered((ORANGE, BODY)), depth=np.ones((200, 240), np.float32), flat_ground=True)
