import numpy as np
import pytest
from PIL import Image

from spotlight import InputError, Light, relight
from spotlight.io import MAX_PIXELS
from spotlight.sample import sample_scene
from spotlight.sheets.grids import small_copy
from spotlight.sweep import Sweep, sweep
from spotlight.sweep.axes import axis_values, checked_axes


def assert_shows(frame, result):
    assert np.abs(np.asarray(frame) - result.image * 255).max() <= 1


@pytest.fixture(scope="module")
def grid(scene):
    return sweep(scene, azimuth=[-60, 0, 60], gamma=[1, 7], elevation=25)


def test_each_frame_is_the_picture_that_its_label_names(scene, grid):
    assert grid.labels[2::2] == ["azimuth 60, gamma 1", "azimuth 0, gamma 7"]
    assert_shows(grid.frames[2], relight(scene, (60, 25), gamma=1))
    assert_shows(grid.frames[4], relight(scene, (0, 25), gamma=7))


def test_only_the_first_light_moves(scene):
    frames = sweep(scene, [Light(0, 30), Light(90, 20)], azimuth=[-50, 10], softness=2).frames
    assert_shows(frames[0], relight(scene, [Light(-50, 30), Light(90, 20)], softness=2))


def test_a_drawn_shadow_keeps_its_direction(scene):
    drawing = relight(scene, (-70, 30)).shadow
    frames = sweep(scene, shadow=drawing, strength=[0.2, 0.9]).frames
    assert_shows(frames[1], relight(scene, shadow=drawing, strength=0.9))
    with pytest.raises(InputError, match="fixes the direction"):
        sweep(scene, shadow=drawing)


def test_ranges_leave_out_their_stop_and_the_default_is_an_orbit():
    assert axis_values("0:0.3:0.1") == (0, 0.1, 0.2)
    assert axis_values("90:-90:-90") == (90, 0)
    assert len(checked_axes({"gamma": 3})[0]["azimuth"]) == 24


def test_the_grid_runs_across_then_down(grid, tmp_path, pixels):
    sheet = pixels(grid.save(tmp_path / "grid.png"))
    card, frame = np.split(np.split(sheet, 2)[1], 3, axis=1)[0], np.asarray(grid.frames[3])
    left = (card.shape[1] - frame.shape[1]) // 2
    assert np.array_equal(card[4 : 4 + len(frame), left : left + frame.shape[1]], frame)
    assert card[4 + len(frame) :].min() < 128  # the label


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_the_command_writes_an_animation(here, spotlight, suffix):
    assert spotlight(f"sweep cutout.png --flat-ground --azimuth -90:180:90 -o orbit.{suffix}").status == 0
    assert Image.open(f"orbit.{suffix}").n_frames == 3


def test_the_pointer_moves_the_light_in_the_page(grid, tmp_path, page):
    page.goto(grid.save(tmp_path / "sweep.html").as_uri())
    for position, label in (({"x": 5, "y": 90}, "azimuth -60, gamma 1"), ({"x": 120, "y": 5}, "azimuth 60, gamma 7")):
        page.hover("#frames", position=position)
        assert page.locator("img:visible").get_attribute("alt") == page.inner_text("#label") == label


def test_up_is_higher_in_the_page_however_the_values_are_listed(scene, tmp_path, page):
    page.goto(sweep(scene, azimuth=[60, -60], elevation=[70, 20]).save(tmp_path / "sweep.html").as_uri())
    page.hover("#frames", position={"x": 120, "y": 5})
    assert page.inner_text("#label") == "azimuth 60, elevation 70"


def test_a_large_picture_gives_the_frames_of_its_full_results():
    scene = sample_scene(640)
    frames = sweep(scene, azimuth=[-60, 60], longest_side=128).frames
    expected = small_copy(relight(scene, (60, 35)).picture, 128)
    assert frames[1].size == expected.size
    assert np.abs(np.asarray(frames[1], float) - expected).mean() < 1


def test_frames_and_their_grid_shrink_to_their_limits(scene, monkeypatch, caplog):
    monkeypatch.setattr("spotlight.sweep.run.MOST_PIXELS", 4 * 64 * 48)
    small = sweep(scene, azimuth=[0, 30, 60, 90], steps=1)
    assert {frame.size for frame in small.frames} == {(64, 48)} and "64 pixels" in caplog.text

    frames = (Image.new("RGB", (640, 480)),) * 648
    grid = Sweep({"azimuth": tuple(range(36)), "elevation": tuple(range(18))}, frames).grid()
    assert 60e6 < grid.width * grid.height < MAX_PIXELS
    assert Sweep({"azimuth": tuple(range(400)), "beta": (0, 1)}, small.frames * 200).grid().width == 30_000
