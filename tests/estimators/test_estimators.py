"""Ground, mattes and the plug-in and pretrained estimators."""

import cv2
import numpy as np
import pytest
import torch

from shadows import Camera, ground_depth
from spotlight import InputError, prepare
from spotlight.estimators.ground import layout_from_depth
from spotlight.estimators.intrinsics import Marigold
from spotlight.estimators.matting import is_loose, own_colors, separated, soft_edged
from spotlight.estimators.retexture import regrown
from spotlight.imaging.planes import along_edges, blurred
from spotlight.io import Picture
from spotlight.sample import sample_cutout, sample_room


def disc(size=120, radius=35):
    fine = cv2.circle(np.zeros((4 * size, 4 * size), np.float32), (2 * size, 2 * size), 4 * radius, 1, -1)
    return cv2.resize(fine, (size, size), interpolation=cv2.INTER_AREA)


def red_on_green(alpha):
    return (alpha[..., None] * [0.7, 0.05, 0.05] + (1 - alpha[..., None]) * [0.05, 0.6, 0.05]).astype(np.float32)


def test_the_camera_is_recovered_from_known_depth():
    depth = ground_depth(Camera.from_fov(160, 120, 50, pitch=32, roll=4), 1.5)
    layout = layout_from_depth(depth, Camera.from_fov(160, 120, 50), pitch=None, foot=None, measured=True)
    assert (layout.camera.pitch, layout.camera.roll, layout.ground) == pytest.approx((32, 4, -1.5), abs=0.05)


def test_a_bent_floor_is_flattened_and_the_wall_stays():
    room = sample_room(256)
    bent = room.depth * (1 + 0.03 * np.sin(np.arange(256, dtype=np.float32) / 40))
    layout = layout_from_depth(bent, Camera.from_fov(256, 192, room.maps["fov"]), pitch=None, foot=(0.5, 0.8))
    assert layout.camera.pitch == pytest.approx(room.maps["pitch"], abs=3)
    assert layout.camera.unproject(layout.depth)[-50:, :, 1] == pytest.approx(layout.ground, rel=0.01)
    assert layout.normals[5:20, :, 2].mean() > 0.9


def test_a_hard_mask_gets_the_pictures_soft_edge():
    alpha = disc()
    hard = (alpha > 0.5).astype(np.float32)
    soft = soft_edged(Picture.from_linear(red_on_green(alpha)), hard)
    assert np.abs(soft - alpha).sum() < 0.7 * np.abs(hard - alpha).sum()


def test_a_wire_on_a_large_object_survives_matting():
    hard = np.zeros((2600, 2600), np.float32)
    hard[1800:2500, 100:2500] = hard[100:1800, 1300] = 1
    assert soft_edged(Picture.from_linear(red_on_green(hard)), hard)[200:1700, 1300].mean() > 0.6


def test_the_backdrop_leaves_no_fringe():
    alpha = blurred(disc(), 1.5)
    mixed, edge = red_on_green(alpha), (alpha > 0.1) & (alpha < 0.9)
    front, back = separated(mixed, alpha)
    assert front[edge][:, 1].max() < 0.12 and back[edge][:, 0].max() < 0.13
    assert own_colors(mixed, alpha)[edge][:, 1].mean() < 0.45 * mixed[edge][:, 1].mean()


def test_a_brush_stroke_is_told_from_a_tight_mask():
    picture = Picture.from_linear(red_on_green(disc()))
    assert is_loose(picture, disc(radius=48)) and not is_loose(picture, disc())


def test_upsampling_follows_the_guides_edge():
    guide = disc(120)
    coarse = cv2.resize(3 * guide + 1, (30, 30), interpolation=cv2.INTER_AREA)
    assert np.abs(along_edges(coarse, guide, 1, 1e-5) - (3 * guide + 1)).mean() < 0.005


@pytest.mark.parametrize("kept", [0.1, 1])
def test_deep_shade_gets_new_grain_only_if_it_lost_its_own(kept):
    grain, shade = np.random.default_rng(0).normal(0, 0.3, (120, 120, 1)).astype(np.float32), disc(radius=20) > 0
    divided = np.full(3, 0.3, np.float32) * np.exp(grain * np.where(shade, np.float32(kept), 1)[..., None])
    mended = regrown(divided, 3 * np.dstack([shade] * 3).astype(np.float32), np.ones_like(shade), 100)
    assert np.log(mended[shade]).std() == pytest.approx(0.3, rel=0.15)
    assert np.median(mended[shade]) == pytest.approx(0.3, rel=0.1)
    assert np.array_equal(mended[:30], divided[:30]) and np.array_equal(mended, divided) == (kept == 1)


def tiny_marigold(folder):
    import diffusers

    def save(kind, name, targets, **extra):
        torch.manual_seed(0)
        blocks = {"block_out_channels": (8, 8), "norm_num_groups": 4, "layers_per_block": 1}
        unet = diffusers.UNet2DConditionModel(
            in_channels=4 + 4 * targets,
            out_channels=4 * targets,
            down_block_types=("DownBlock2D",) * 2,
            up_block_types=("UpBlock2D",) * 2,
            cross_attention_dim=8,
            attention_head_dim=2,
            **blocks,
        )
        vae = diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **blocks
        )
        settings = {"default_denoising_steps": 1, "default_processing_resolution": 32} | extra
        kind(unet, vae, diffusers.DDIMScheduler(), text_encoder, tokenizer, **settings).save_pretrained(folder / name)
        return str(folder / name)

    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    tokenizer = CLIPTokenizer(vocab={"<|startoftext|>": 0, "<|endoftext|>": 1}, merges=[], model_max_length=8)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    text_encoder = CLIPTextModel(CLIPTextConfig(vocab_size=2, bos_token_id=0, eos_token_id=1, **sizes))
    properties = {"target_names": ["albedo", "material"], "albedo": {"prediction_space": "srgb"}}
    return (
        save(diffusers.MarigoldNormalsPipeline, "normals", 1, prediction_type="normals"),
        save(
            diffusers.MarigoldIntrinsicsPipeline,
            "albedo",
            2,
            prediction_type="intrinsics",
            target_properties=properties,
        ),
    )


def test_marigold_plugs_in(tmp_path):
    marigold, cutout = Marigold.load(*tiny_marigold(tmp_path)), sample_cutout(128)
    normals, albedo = marigold(np.full((40, 56, 3), 0.3, np.float32))
    assert normals.shape == albedo.shape == (40, 56, 3)
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=1e-3)
    theirs, ours = (prepare(cutout, estimator=choice, flat_ground=True).subject for choice in (marigold, None))
    assert np.isfinite(theirs.albedo).all() and np.abs(theirs.albedo - ours.albedo).mean() > 0.01
    assert (theirs.surface.normals - ours.surface.normals).abs().mean() > 0.05


def test_an_empty_picture_says_how_to_mark_the_object():
    with pytest.raises(InputError, match=r"mask=.*point=.*box="):
        prepare(np.full((96, 128, 3), 128, np.uint8), flat_ground=True)
