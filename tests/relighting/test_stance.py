"""Things that stand, lie flat or float."""

import cv2
import numpy as np
import pytest

from spotlight import prepare, relight
from spotlight.estimators.backdrop import plain_backdrop
from spotlight.estimators.hard_rim import without_hard_rim
from spotlight.imaging.planes import blurred, bounding_box, distance_from
from spotlight.io import read_picture

LIGHT = (60, 35)
PAPER, COVER = (222, 218, 208), (60, 110, 170)
BOOK = np.s_[50:190, 80:160]


def book():
    picture = np.zeros((240, 240, 4), np.uint8)
    picture[BOOK] = (*COVER, 255)
    picture[70:95, 92:148, :3] = (235, 230, 200)
    return picture


def on_paper(cutout, shadow):
    alpha = cutout[..., 3:] / 255
    return (cutout[..., :3] * alpha + (1 - alpha) * PAPER * (1 - 0.38 * shadow[..., None])).astype(np.uint8)


def rim_of(cutout):
    return blurred(np.roll(cutout[..., 3] / np.float32(255), (-3, 5), (0, 1)), 0.6)


def leaning(length, width):
    picture = np.zeros((240, 240, 4), np.uint8)
    cv2.ellipse(picture, (120, 100), (length // 2, width // 2), 45, 0, 360, (*COVER, 255), -1)
    return picture


def reach(result):
    return distance_from(result.mask > 0.5)[result.layers()["shadow_multiply"][..., 1] < 0.8].max()


@pytest.mark.parametrize("options", [{}, {"pitch": 89}, {"stance": "flat"}])
@pytest.mark.parametrize("kind", ["cutout", "photo", "new backdrop"])
def test_a_book_seen_from_above_casts_a_thin_rim_away_from_the_light(kind, options):
    image = book()
    if kind != "cutout":
        image, options = on_paper(image, rim_of(image)), options | {"mask": image[..., 3] > 0}
    result = relight(image, LIGHT, backdrop="white" if kind == "new backdrop" else None, flat_ground=True, **options)
    assert result.scene.stance == "flat"
    assert 3 < reach(result) < 16
    assert result.shadow[120, 77] > 0.8 and result.shadow[120, 163] < 0.05


def test_a_given_stance_wins():
    assert reach(relight(book(), LIGHT, stance="standing", flat_ground=True)) > 35


def test_a_box_with_a_shadow_at_its_foot_stands():
    foot = np.zeros((240, 240), np.float32)
    foot[170:192, 80:225] = 1
    photo = on_paper(book(), blurred(foot, 3))
    for backdrop in (None, "white"):
        assert prepare(photo, mask=book()[..., 3] > 0, backdrop=backdrop, flat_ground=True).stance == "standing"


def test_a_shadow_inside_a_ring_does_not_make_it_a_flat_lay():
    ring = cv2.ellipse(np.zeros((240, 240, 4), np.uint8), (120, 120), (70, 45), 0, 0, 360, (*COVER, 255), 16)
    shadow = blurred(np.roll(ring[..., 3] / np.float32(255), (4, 7), (0, 1)), 1)
    assert prepare(on_paper(ring, shadow), mask=ring[..., 3] > 0, flat_ground=True).stance == "standing"


def test_a_shadow_that_nothing_touches_shows_an_object_to_float():
    ball = np.zeros((320, 240, 4), np.uint8)
    cv2.circle(ball, (120, 110), 60, (*COVER, 255), -1)
    for row, stance in ((205, "floating"), (168, "standing")):
        shadow = cv2.ellipse(np.zeros((320, 240), np.float32), (120, row), (55, 10), 0, 0, 360, 1, -1)
        photo = on_paper(ball, blurred(shadow, 4))
        for backdrop in (None, "white"):
            assert prepare(photo, mask=ball[..., 3] > 0, backdrop=backdrop, flat_ground=True).stance == stance


def test_a_can_and_a_box_that_shows_its_top_stand():
    can, box = book(), book()
    for row in (50, 189):
        cv2.ellipse(can, (120, row), (39, 6), 0, 0, 360, (*COVER, 255), -1)
    cv2.fillConvexPoly(box, np.array([(77, 50), (83, 40), (156, 40), (162, 50), (159, 189), (80, 189)]), (*COVER, 255))
    box[70:95, 92:148, :3] = 255
    assert [prepare(each, flat_ground=True).stance for each in (can, box)] == ["standing"] * 2


def test_what_could_not_stand_lies_or_floats(cutout):
    table = np.zeros((240, 240, 4), np.uint8)
    table[20:60, 20:220] = table[60:220, 40:52] = table[60:140, 200:212] = (*COVER, 255)
    scenes = [prepare(each, flat_ground=True) for each in (cutout, table, leaning(200, 16), leaning(200, 46))]
    assert [scene.stance for scene in scenes] == ["standing", "standing", "flat", "floating"]
    assert [len(scene.doubts) for scene in scenes] == [0, 0, 0, 1]


def test_a_floating_object_has_a_detached_shadow(cutout):
    roomy = np.pad(cutout, ((0, 90), (0, 0), (0, 0)))
    standing, floating = (relight(roomy, (0, 90), stance=each, flat_ground=True) for each in ("standing", "floating"))
    assert np.array_equal(standing.mask, floating.mask)
    gaps = [distance_from(each.mask > 0.5)[each.shadow > 0.7].min() for each in (standing, floating)]
    assert gaps[0] <= 2 and gaps[1] > 5
    assert bounding_box(floating.shadow > 0.7)[3] > bounding_box(standing.shadow > 0.7)[3] + 15


@pytest.mark.parametrize("rise", [0, 24])
def test_a_box_touches_the_ground_all_along_its_base_and_an_arm_does_not(rise):
    box = np.zeros((240, 240, 4), np.uint8)
    cv2.fillConvexPoly(box, np.array([(30, 60), (170, 50), (170, 200 - rise), (30, 200)]), (*COVER, 255))
    box[70:90, 170:225] = (*COVER, 255)
    scene = prepare(box, stance="standing", flat_ground=True)
    left, top, _, _ = scene.subject.box
    points = scene.camera.cropped(scene.subject.box).unproject(scene.subject.surface.depth.numpy())
    pixel = -points[..., 2].mean() / scene.camera.focal[0]
    heights = (points[..., 1] - scene.layout.ground) / pixel
    base = [heights[np.flatnonzero(box[:, x, 3])[-1] - top, x - left] for x in range(40, 165, 10)]
    assert -0.1 < min(base) <= max(base) < 2
    assert heights[89 - top, 215 - left] > 40


def test_a_flat_lay_is_centred_on_its_canvas():
    left, top, right, bottom = bounding_box(
        relight(np.rot90(book()), LIGHT, canvas=(200, 200), flat_ground=True).mask > 0.5
    )
    assert (left + right, top + bottom, right - left) == pytest.approx((200, 200, 170), abs=2)


def test_a_hard_rim_leaves_the_mask_and_a_grey_frame_stays():
    def trimmed(photo, mask):
        picture = read_picture(photo)
        return without_hard_rim(picture, mask.astype(np.float32), plain_backdrop(picture)) > 0.5

    own = book()[..., 3] > 0
    with_rim = own | (rim_of(book()) > 0.5)
    assert (trimmed(on_paper(book(), rim_of(book())), with_rim) != own).sum() < 0.2 * (with_rim != own).sum()
    framed = np.pad(np.ones((148, 88), bool), ((46, 46), (76, 76)))
    assert np.array_equal(trimmed(on_paper(book(), framed), framed), framed)
