"""Each rewiring of a pretrained model against the model as `transformers` builds it."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from transformers.models.beit.modeling_beit import BeitRelativePositionBias

from spotlight.estimators import zoedepth
from spotlight.estimators.depth import DEFAULT_MODEL, estimate_depth
from spotlight.imaging.resizing import resized
from spotlight.networks import dino, precision, sam
from spotlight.networks.hub import processor_of
from spotlight.networks.imagenet import normalised
from spotlight.networks.pinned import PINS
from spotlight.sample import sample_photo


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("window", [(4, 4), (3, 7), (6, 2)])
def test_the_strided_position_bias_is_the_gathered_one(window):
    module = BeitRelativePositionBias(transformers.BeitConfig(image_size=64, num_attention_heads=3))
    module.requires_grad_(False).relative_position_bias_table.copy_(noise(52, 3))
    torch.testing.assert_close(zoedepth._position_bias(module, window), module(window))


@pytest.mark.parametrize("scores", [40, 300, 10**6])
@pytest.mark.parametrize("options", [{}, {"attn_mask": noise(1, 3, 10, 12), "scale": 0.2}, {"is_causal": True}])
def test_blocked_attention_is_attention(monkeypatch, scores, options):
    monkeypatch.setattr(precision, "CACHED_SCORES", scores)
    inputs = noise(2, 3, 10, 8), noise(2, 3, 12, 8), noise(2, 3, 12, 5)
    expected = F.scaled_dot_product_attention(*inputs, **options)
    with precision._BlockedAttention():
        assert (F.scaled_dot_product_attention(*inputs, **options) - expected).abs().max() < 0.03


@pytest.mark.download
def test_our_dino_gives_the_features_of_transformers(monkeypatch):
    monkeypatch.setattr(dino, "quick_inference", lambda device: torch.no_grad())
    picture = torch.from_numpy(resized(sample_photo(224)[0], 224, 224)).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        tokens = transformers.AutoModel.from_pretrained(dino.MODEL)(normalised(picture)).last_hidden_state
    torch.testing.assert_close(dino.dino_features(picture).flatten(2).mT, tokens[:, 1:], atol=2e-3, rtol=0)


@pytest.mark.download
def test_our_sam_gives_the_masks_of_transformers(monkeypatch):
    monkeypatch.setattr(sam, "quick_inference", lambda device: torch.no_grad())
    monkeypatch.setattr(sam, "has_fast_bfloat16", lambda device: False)
    monkeypatch.setattr(sam, "_model", sam._model.__wrapped__)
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
def test_streamlined_zoedepth_gives_the_stock_depth():
    photo = sample_photo(512)[0]
    stock = transformers.AutoModelForDepthEstimation.from_pretrained(DEFAULT_MODEL)
    with torch.no_grad():
        padded = stock(**processor_of(DEFAULT_MODEL, "")(images=photo, return_tensors="pt")).predicted_depth[0].numpy()
    expected = resized(padded, 512 + 2 * 48, 384 + 2 * 41)[41:-41, 48:-48]
    assert np.abs(np.log(estimate_depth(photo / 255, DEFAULT_MODEL, torch.device("cpu")) / expected)).mean() < 0.01
