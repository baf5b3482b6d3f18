import inspect
from pathlib import Path

import pytest

from spotlight import InputError, Light, check_options, prepare, relight, relight_frames
from spotlight.text.lights import lightings
from spotlight.text.options import CONVERTERS, GROUPS, OPTIONS, keywords, load_config, preset_names, split_keywords


def lights_of(written, **look):
    return keywords({"light": lightings(written), **look})["light_dir"]


def test_every_option_of_relight_is_described_and_goes_to_the_right_stage():
    assert OPTIONS.keys() - GROUPS["Output"] - {"light"} == set(inspect.signature(relight).parameters) - {
        "image",
        "light_dir",
    }
    assert split_keywords(OPTIONS)[0].keys() == set(inspect.signature(prepare).parameters) - {"image"}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("-45,30", [Light(-45, 30)]),
        ("(−45°, 30°)", [Light(-45, 30)]),
        ("60,5 35", [Light(60.5, 35)]),
        ("1,0,0", [Light(90, 0)]),
        ("1,2, 0.5", [Light.toward((1, 2, 0.5))]),
        ("+60,+35", [Light(60, 35)]),
        ("60,35+-70,20", [Light(60, 35), Light(-70, 20)]),
        ("60 35:strength=50% + 70 20:color=1,0.5,0", [Light(60, 35, strength=0.5), Light(70, 20, color=(1, 0.5, 0))]),
        (["60", "35"], [Light(60, 35)]),
        ([["60", "35"], "10,20"], [Light(60, 35), Light(10, 20)]),
        ([{"azimuth": "1", "elevation": "2", "color": ["1", "1", "0"]}], [Light(1, 2, color=(1, 1, 0))]),
    ],
)
def test_lights_as_people_write_them(written, expected):
    assert lights_of(written) == expected


@pytest.mark.parametrize("written", ["60", "left", "0,0,0", "nan,3", "10,95", "1,2:size=3", [], {"azimuth": "1"}])
def test_a_bad_light_is_refused(written):
    with pytest.raises(ValueError, match=r"azimuth|elevation|direction"):
        lightings(written)


def test_a_light_s_own_look_wins_over_the_shared_one():
    assert [light.softness for light in lights_of("1,2:softness=3+4,5", softness=9)] == [3, 9]


def test_a_light_is_written_with_its_own_fields():
    light = Light(-12.5, 40, 2, 0.3, (1, 0.25, 0))
    assert lights_of("-12.5,40:softness=2:strength=0.3:color=1,0.25,0") == [light]


def test_match_cannot_be_mixed():
    assert lights_of("Match") == "match"
    with pytest.raises(InputError, match="alone"):
        lights_of(["match", "1,2"])


def test_a_config_s_files_are_beside_it(tmp_path):
    (tmp_path / "model").mkdir()
    config = tmp_path / "c.yaml"
    config.write_text(
        "light_dir: sky.exr\nMask: m.png\nweights: model\ndepth-model: some/hub-id\n"
        "backbone_options: {denoise: true, exposure: 1.5, lights_per_batch: 1, precision: float16}\n"
    )
    assert load_config(str(config), CONVERTERS) == {
        "light": (tmp_path / "sky.exr",),
        "mask": Path(tmp_path, "m.png"),
        "weights": str(tmp_path / "model"),
        "depth_model": "some/hub-id",
        "backbone_options": {"denoise": True, "exposure": 1.5, "lights_per_batch": 1, "precision": "float16"},
    }


def test_every_preset_loads_by_its_name():
    assert preset_names()
    for name in preset_names():
        assert keywords(load_config(name, CONVERTERS))


def test_help_lists_each_option_with_its_default():
    parameters = inspect.signature(prepare).parameters
    assert (parameters["up"].default, parameters["pad"].default, parameters["mask"].default) == ("y", 0, None)
    assert parameters["size"].annotation == "float | None"
    assert f"gamma: {OPTIONS['gamma'].help}" in relight.__doc__


def test_an_unknown_keyword_is_named_with_the_nearest_known_one():
    with pytest.raises(TypeError, match=r"relight\(\) got .* 'sofness'. Did you mean 'softness'"):
        relight("absent.png", (0, 30), sofness=3)
    with pytest.raises(TypeError, match="'beta'"):
        prepare("absent.png", beta=0.1)
    with pytest.raises(TypeError, match="'mask'"):
        relight_frames(None, [], mask="mask.png")


@pytest.mark.parametrize("wrong", [{"size": 9}, {"negative": "both"}, {"box": (1, 0, 0, 1)}, {"softness": -1}])
def test_python_and_text_refuse_a_value_in_the_same_words(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))) as in_python:
        check_options(**wrong)
    with pytest.raises(InputError) as in_text:
        keywords(wrong)
    assert str(in_python.value) == str(in_text.value)
