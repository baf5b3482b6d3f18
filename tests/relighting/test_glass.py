"""Glass in a photograph lets a new backdrop through, and white on white does not."""

import cv2
import numpy as np
import pytest

from spotlight import relight
from spotlight.imaging.planes import distance_from

FLASK = np.zeros((200, 200), np.uint8)
cv2.circle(FLASK, (100, 125), 55, 1, -1)
FLASK[20:90, 85:115] = 1
INWARD = distance_from(FLASK == 0)[..., None]


def flask(backdrop, tone):
    picture = np.where(INWARD > 0, tone, 1) * np.array(backdrop)
    picture[20:40, 85:115] = (150, 90, 40)
    return picture.astype(np.uint8)


def relit(photo, backdrop, monkeypatch):
    monkeypatch.setattr("spotlight.preparation.selection.find_object", lambda *_: (FLASK.astype(np.float32), ()))
    return relight(photo, (-30, 58), backdrop=backdrop, amount=0, flat_ground=True)


@pytest.mark.parametrize(("old", "line"), [((255, 255, 255), 0.4), ((70, 170, 90), 0.85)])
def test_glass_shows_the_new_backdrop_and_its_cork_stays(old, line, monkeypatch):
    result = relit(flask(old, np.where(INWARD > 2, 0.98, line)), "#2040c0", monkeypatch)
    assert result.image[125, 100] * 255 == pytest.approx((0x20, 0x40, 0xC0), abs=25)
    assert result.image[28, 100] * 255 == pytest.approx((150, 90, 40), abs=1)
    assert "glass" in result.doubts[0]


def test_glass_over_its_old_backdrop_looks_as_it_did(monkeypatch):
    photo = flask((255, 255, 255), np.where(INWARD > 3, 0.97, 0.75))
    rgba = relit(photo, "transparent", monkeypatch).image
    inside = (INWARD[..., 0] > 1) & (np.arange(200)[:, None] < 150)
    assert rgba[125, 100, 3] < 0.1
    assert np.abs(rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:] - photo / 255)[inside].mean() < 0.01


def test_white_on_white_stays_solid(monkeypatch):
    result = relit(flask((255, 255, 255), 0.99 - 0.12 * np.exp(-INWARD / 4)), "transparent", monkeypatch)
    assert result.image[INWARD[..., 0] > 0, 3].min() == 1 and not result.doubts
