"""Each pretrained model that we run from its weights, against the model as `transformers` builds it."""

import functools

import numpy as np
import pytest
import torch
import transformers

from spotlight.estimators.depth import estimate_depth
from spotlight.imaging.resizing import resized
from spotlight.networks import dino, hub, part, runtime, sam, zoedepth
from spotlight.networks.hub import processor_of
from spotlight.networks.imagenet import normalised
from spotlight.networks.pinned import PINS
from spotlight.sample import sample_photo


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.fixture
def in_float32(monkeypatch):
    for module in (hub, runtime):
        monkeypatch.setattr(module, "has_fast_bfloat16", lambda device: False)
    for module in (dino, sam, zoedepth):
        monkeypatch.setattr(module, "hub_weights", functools.cache(hub.hub_weights.__wrapped__))


@pytest.mark.parametrize("scores", [40, 300, 10**6])
@pytest.mark.parametrize("bias", [None, noise(1, 3, 10, 12)])
def test_blocked_attention_is_attention(monkeypatch, scores, bias):
    monkeypatch.setattr(part, "CACHED_SCORES", scores)
    inputs = [noise(1 if bias is not None else 2, *shape) for shape in ((10, 24), (12, 24), (12, 15))]
    blocked = part.attended(*(each.bfloat16() for each in inputs), 3, bias)
    assert (blocked - part.attended(*inputs, 3, bias)).abs().max() < 0.03


@pytest.mark.download
def test_our_dino_gives_the_features_of_transformers(in_float32):
    picture = torch.from_numpy(resized(sample_photo(224)[0], 224, 224)).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        tokens = transformers.AutoModel.from_pretrained(dino.MODEL)(normalised(picture)).last_hidden_state
    torch.testing.assert_close(dino.dino_features(picture).flatten(2).mT, tokens[:, 1:], atol=2e-3, rtol=0)


@pytest.mark.download
def test_our_sam_gives_the_masks_of_transformers(in_float32):
    picture = torch.from_numpy(resized(sample_photo(224)[0], 1024, 1024)).permute(2, 0, 1) / 255
    stock = transformers.Sam2Model.from_pretrained(sam.MODEL, revision=PINS[sam.MODEL].revision).requires_grad_(False)
    ours, theirs = sam.encoded(picture), stock.get_image_embeddings(normalised(picture)[None])
    points, box = torch.tensor([[0.5, 0.6], [0.4, 0.7]]), torch.tensor([0.2, 0.3, 0.8, 0.9])
    for prompt in ((points, None), (None, box), (points, box)):
        given = zip(("input_points", "input_boxes"), prompt, strict=True)
        pixels = {name: each[None, None] * sam.INPUT for name, each in given if each is not None}
        expected, (logits, qualities) = stock(image_embeddings=theirs, **pixels), sam.masks(ours, *prompt)
        torch.testing.assert_close(logits, expected.pred_masks[0, 0], atol=5e-3, rtol=0)
        torch.testing.assert_close(qualities, expected.iou_scores[0, 0], atol=1e-3, rtol=0)


@pytest.mark.download
def test_our_zoedepth_gives_the_depth_of_transformers():
    photo = sample_photo(512)[0]
    stock = transformers.AutoModelForDepthEstimation.from_pretrained(zoedepth.MODEL)
    with torch.no_grad():
        padded = stock(**processor_of(zoedepth.MODEL, "")(images=photo, return_tensors="pt")).predicted_depth[0].numpy()
    expected = resized(padded, 512 + 2 * 48, 384 + 2 * 41)[41:-41, 48:-48]
    assert np.abs(np.log(estimate_depth(photo / 255, zoedepth.MODEL, torch.device("cpu")) / expected)).mean() < 0.01
