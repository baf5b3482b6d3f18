"""The nodes, loaded and called as ComfyUI does it. ComfyUI itself is not installed."""

import runpy

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image

from spotlight import InputError, relight
from spotlight.comfyui import NODE_CLASS_MAPPINGS
from spotlight.comfyui.__main__ import install
from spotlight.serving import scenes

LIGHT = (-45, 35)


def load_image(path):
    """The two outputs of the Load Image node."""
    pixels = torch.from_numpy(np.asarray(Image.open(path), np.float32) / 255)[None]
    return pixels[..., :3], 1 - pixels[..., 3] if pixels.shape[3] == 4 else torch.zeros(1, 64, 64)


def run(name, **inputs):
    """With every widget at its default, as a new node has them."""
    node = NODE_CLASS_MAPPINGS[f"SpotLight{name}"]
    declared = node.INPUT_TYPES()["required"] | node.INPUT_TYPES()["optional"]
    assert inputs.keys() <= declared.keys()
    widgets = {
        name: kind[0] if isinstance(kind, list) else more.get("default") for name, (kind, more) in declared.items()
    }
    widgets = {name: value for name, value in widgets.items() if value is not None}
    with torch.inference_mode():
        inputs = {name: value.clone() if torch.is_tensor(value) else value for name, value in inputs.items()}
        outputs = getattr(node(), node.FUNCTION)(**widgets | {"flat_ground": True} | inputs)
    assert node.RETURN_TYPES == ("IMAGE", "MASK", "MASK") and isinstance(outputs, tuple)
    assert outputs[0].dim() == 4 and outputs[0].shape[:3] == outputs[1].shape == outputs[2].shape
    assert all(each.dtype == torch.float32 and 0 <= each.min() < each.max() <= 1 for each in outputs)
    return [each.numpy() for each in outputs]


def assert_same(outputs, result, frame=0):
    for output, expected in zip(outputs, (result.image, result.shadow, result.mask), strict=True):
        assert np.abs(output[frame] - expected.clip(0, 1)).max() < 2 / 255


@pytest.fixture
def mask(here):
    return load_image("mask.png")[0][..., 0]


def test_one_step_installs_what_comfyui_looks_for(tmp_path):
    assert "no custom_nodes" in CliRunner().invoke(install, [str(tmp_path)]).output
    (tmp_path / "custom_nodes").mkdir()
    for _ in range(2):
        assert CliRunner().invoke(install, [str(tmp_path)]).exit_code == 0
    (loader,) = (tmp_path / "custom_nodes").iterdir()
    found = runpy.run_path(loader)
    assert (
        found["NODE_CLASS_MAPPINGS"].keys() == found["NODE_DISPLAY_NAME_MAPPINGS"].keys() == NODE_CLASS_MAPPINGS.keys()
    )
    assert all(node.CATEGORY for node in NODE_CLASS_MAPPINGS.values())


def test_a_batch_of_photos_shares_one_mask(mask):
    photo = load_image("photo.png")[0]
    outputs = run("Relight", image=torch.cat([photo, photo * 0.8]), mask=mask)
    assert_same(outputs, relight("photo.png", LIGHT, mask="mask.png", flat_ground=True))
    assert_same(outputs, relight(photo[0].numpy() * 0.8, LIGHT, mask="mask.png", flat_ground=True), frame=1)
    with pytest.raises(InputError, match="2 and 3 frames"):
        run("Relight", image=torch.cat([photo] * 2), mask=torch.cat([mask] * 3))


def test_load_image_s_mask_is_a_cutout_s_transparency(here):
    image, mask = load_image("cutout.png")
    assert_same(
        run("Relight", image=image, mask=mask), relight("cutout.png", LIGHT, backdrop="white", flat_ground=True)
    )
    outputs = run("Relight", image=image, mask=mask, softness=0.0, options="backdrop: transparent\n--pad 0.25")
    assert_same(outputs, relight("cutout.png", LIGHT, softness=0, pad=0.25, flat_ground=True))


def test_load_image_s_empty_mask_is_no_mask(here, monkeypatch):
    asked, prepare = [], scenes.prepare

    def found(image, **options):
        asked.append(options)
        return prepare(image, mask="mask.png", **options)

    monkeypatch.setattr(scenes, "prepare", found)
    image, mask = load_image("photo.png")
    first, second = (run("Relight", image=image, mask=mask, azimuth=azimuth) for azimuth in (-60.0, 60.0))
    assert asked == [{"flat_ground": True}]  # and only once, for two lights
    assert np.abs(first[1] - second[1]).max() > 0.9


def test_a_cutout_or_a_model_is_inserted(here):
    room, (cutout, mask) = load_image("room.png")[0], load_image("cutout.png")
    place, options = {"x": 0.4, "y": 0.8, "size": 0.3}, {"at": (0.4, 0.8), "size": 0.3, "flat_ground": True}
    expected = relight("room.png", LIGHT, insert="cutout.png", **options)
    for either in (mask, 1 - mask):
        assert_same(run("Insert", image=room, object=cutout, mask=either, **place), expected)
    outputs = run("Insert", image=room, model="teapot.glb", match_light=True, options="yaw: 30", **place)
    assert_same(outputs, relight("room.png", "match", insert="teapot.glb", yaw=30, **options))
    with pytest.raises(InputError, match="Connect its mask"):
        run("Insert", image=room, object=cutout, mask=torch.zeros(1, 64, 64))


@pytest.mark.parametrize("line", ["depth-model: a/b", "mask: mask.png", "light: sky.exr"])
def test_the_options_of_a_shared_workflow_name_no_file_or_model(here, line):
    with pytest.raises(InputError, match="request"):
        run("Relight", image=load_image("photo.png")[0], options=line)
