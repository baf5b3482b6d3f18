import cv2
import numpy as np
import pytest
from PIL import Image

from spotlight import InputError, Light, relight


def stroke(start, end):
    drawing = np.zeros((144, 192), np.uint8)
    return cv2.line(drawing, start, end, 255, 2)


@pytest.mark.parametrize("light", [Light(70, 35, softness=1.5), Light(-130, 50, softness=10)])
def test_a_guiding_shadow_gives_its_light_back(scene, apart, light):
    lit = relight(scene, light)
    drawn = relight(scene, shadow=lit.shadow)
    assert apart(drawn.lights[0], light) < 3
    assert drawn.lights[0].softness == pytest.approx(light.softness, rel=0.7)
    assert np.abs(drawn.image - lit.image).mean() < 0.003
    assert not drawn.negative_shadow.any()


def test_a_stroke_becomes_a_whole_shadow_and_lights_the_other_side(scene, lean):
    left, right = stroke((80, 112), (20, 116)), stroke((112, 112), (172, 116))
    from_right, from_left = relight(scene, shadow=left), relight(scene, shadow=right)
    assert 60 < from_right.lights[0].azimuth < 130
    assert -130 < from_left.lights[0].azimuth < -60
    assert lean(from_right) > lean(from_left) + 0.4
    assert from_right.shadow.sum() > 3 * (left > 0).sum()
    assert from_right.shadow[(left > 0) & (from_right.mask == 0)].mean() > 0.6


def test_a_longer_stroke_is_a_lower_light(scene):
    short, long = (relight(scene, shadow=stroke((80, 112), (x, 114))).lights[0] for x in (55, 5))
    assert long.elevation < short.elevation - 10


def test_with_a_direction_the_drawing_is_used_as_it_is(scene, tmp_path):
    drawing = cv2.circle(np.zeros((144, 192), np.uint8), (35, 120), 10, 255, -1)
    Image.fromarray(drawing).save(tmp_path / "shadow.png")
    result = relight(scene, (10, 60), shadow=tmp_path / "shadow.png", negative="opposite")
    assert result.lights == [Light(10, 60)]
    np.testing.assert_allclose(result.shadow, drawing / 255, atol=1e-3)
    assert result.image[120, 35].mean() < 0.8 * scene.background.srgb()[120, 35].mean()
    assert result.negative_shadow.any()


def test_a_shadow_that_cannot_be_cast_is_reported(scene):
    result = relight(scene, shadow=stroke((2, 2), (30, 2)))
    assert result.confidence < 0.3 and "is a guess" in result.doubts[0]


@pytest.mark.parametrize(
    ("drawing", "light_dir", "message"),
    [
        (np.zeros((144, 192)), None, "shadow is empty"),
        (255 - stroke((80, 112), (20, 116)), None, "white is dark"),
        (np.eye(50), None, "shadow is 50×50"),
        (stroke((92, 90), (100, 90)), None, "wholly on the object"),
        (stroke((80, 112), (20, 116)), "match", "one light"),
        (stroke((80, 112), (20, 116)), [Light(0, 30), Light(90, 30)], "one light"),
    ],
)
def test_bad_drawings_are_named(scene, drawing, light_dir, message):
    with pytest.raises(InputError, match=message):
        relight(scene, light_dir, shadow=drawing)


def test_a_bad_drawing_fails_before_preparation(monkeypatch):
    monkeypatch.setattr("spotlight.pipeline.prepare", lambda *_, **__: pytest.fail("the scene was prepared"))
    with pytest.raises(InputError, match="shadow is empty"):
        relight(np.zeros((40, 60, 3), np.uint8), shadow=np.zeros((40, 60)))
