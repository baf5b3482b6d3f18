"""What a calling program brings: its own files and streams, its torch settings, and more than we can take."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from psd_tools import PSDImage

from spotlight import InputError, Light, pipeline, prepare, relight, relight_frames
from spotlight.backbones.builtin import backbone
from spotlight.io import encode_picture, read_picture
from spotlight.sample import sample_model


def as_png(pixels):
    return encode_picture(read_picture(pixels), ".png")


@pytest.mark.parametrize("form", [as_png, lambda pixels: io.BytesIO(as_png(pixels))], ids=["bytes", "open file"])
def test_bytes_and_open_files_are_pictures(photo, cutout, grey, form):
    (image, mask), drawing = photo, np.zeros(grey.shape[:2], np.uint8)
    drawing[115:130, 40:100] = 255
    for inputs in ({"image": image, "mask": mask}, {"image": grey, "insert": cutout, "shadow": drawing}):
        found, expected = (
            relight(**{name: made(each) for name, each in inputs.items()}, light_dir=(60, 35), flat_ground=True)
            for made in (form, lambda pixels: read_picture(as_png(pixels)))
        )
        assert np.abs(found.image - expected.image).max() < 1e-3


def test_a_result_goes_into_an_open_file_in_any_format(ball_scene, tmp_path):
    result = relight(ball_scene, (60, 35))
    for format in ("png", "jpg", "psd"):
        result.save(file := io.BytesIO(), format=format, quality=70)
        assert file.getvalue() == result.save(tmp_path / f"a.{format}", quality=70).read_bytes()
    assert [layer.name for layer in PSDImage.open(tmp_path / "a.psd")] == ["Backdrop", "Shadow", "Product"]
    assert Image.open(result.save(tmp_path / "no suffix", format="JPEG")).format == "JPEG"
    assert (tmp_path / "a.jpg").stat().st_size < 0.7 * (tmp_path / "no suffix").stat().st_size


def test_what_a_file_lost_is_a_doubt(cutout, grey):
    room, piece = (replace(read_picture(each), doubts=(doubt,)) for each, doubt in ((grey, "One."), (cutout, "Two.")))
    assert relight(room, (60, 35), insert=piece, flat_ground=True).doubts[-2:] == ["One.", "Two."]


def test_autocast_changes_nothing(room, cutout):
    def arrays():
        scene = prepare(room.image, insert=sample_model(), **room.maps)
        results = [*relight_frames(scene, [(60, 35)]), relight(cutout, (-50, 30), flat_ground=True)]
        return [array for each in results for array in (each.image, each.negative_shadow, each.layers()["shadow"])]

    expected = arrays()
    with torch.autocast("cpu", torch.bfloat16):
        found = arrays()
        assert torch.is_autocast_enabled("cpu")
    assert max(np.abs(ours - theirs).max() for ours, theirs in zip(found, expected, strict=True)) < 1e-6


def test_tf32_is_off_while_we_work_and_then_as_it_was(ball_scene, monkeypatch):
    def switches():
        backends = torch.backends
        return torch.get_float32_matmul_precision(), backends.cuda.matmul.allow_tf32, backends.cudnn.allow_tf32

    seen, ground_ratio = [], backbone.ground_ratio
    monkeypatch.setattr(backbone, "ground_ratio", lambda *each: seen.append(switches()) or ground_ratio(*each))
    torch.set_float32_matmul_precision("high")
    try:
        between = [switches() for _ in relight_frames(ball_scene, [(60, 35), (0, 35)])]
    finally:
        torch.set_float32_matmul_precision("highest")
    assert seen == [("highest", False, False)] * 2 and between == [("high", True, True)] * 2


def test_many_lights_hold_few_shadow_maps_and_too_many_are_refused_at_once(ball_scene, monkeypatch):
    guides, held, ground_ratio = [], [], backbone.ground_ratio

    def counting(view, guide, correction):
        guides.append(guide)
        held.append(sum("maps" in vars(each) for each in guides))
        return ground_ratio(view, guide, correction)

    monkeypatch.setattr(backbone, "ground_ratio", counting)
    relight(ball_scene, [Light(azimuth, 30) for azimuth in range(18)], steps=1)
    assert held == [1] * 18
    with pytest.raises(InputError, match=f"the limit is {pipeline.MOST_LIGHTS}"):
        relight("not even read.png", [Light(0, 30)] * (pipeline.MOST_LIGHTS + 1))


@pytest.mark.parametrize("size", [(1, 20_000), (20_000, 1), (40, 20_000)])
def test_a_strip_is_refused_in_one_line(size):
    strip = np.full((*size, 4), 255, np.uint8)
    strip[: size[0] // 4 or None, : size[1] // 4 or None, 3] = 0
    with pytest.raises(InputError, match="too thin"):
        relight(strip, (60, 35), flat_ground=True)
