import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Resource

from spotlight.imaging.color import to_linear, to_srgb
from spotlight.io import Picture, encode_picture, read_picture

HEIGHT, WIDTH = 40, 60
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


def disc(x, y, radius, edge):
    return ((radius - np.hypot(X - x, Y - y)) / edge).clip(0, 1)[..., None]


def scene(backdrop, like=None):
    """A soft-edged object of any colours, over a tinted shadow and some bounced light."""
    random = np.random.default_rng(0).random
    color, alpha, cast = random((HEIGHT, WIDTH, 3), np.float32), disc(22, 18, 12, 4), 0.8 * disc(34, 26, 13, 6)
    background = np.ones_like(color) if backdrop == "white" else random(color.shape, np.float32) * 0.8
    behind = {"transparent": 0 * alpha, "part": (X < 40)[..., None].astype(np.float32)}.get(backdrop)
    multiply = 1 - cast * np.float32([1, 0.9, 0.7]) + 0.2 * disc(8, 8, 6, 3)
    under = cast if backdrop == "transparent" else 1 if behind is None else behind
    whole = alpha + under * (1 - alpha)
    share = alpha / np.maximum(whole, 1e-6)
    if backdrop == "transparent":
        result = to_linear(to_srgb(color) * share)
    else:
        result = background * multiply * (1 - share) + color * share
    layers = {
        "background": background if behind is None else np.dstack([background, behind]),
        "shadow_multiply": multiply,
        "shadow": np.dstack([0 * color, 1 - (1 - cast) ** 2.2]),
        "object": np.dstack([color * (alpha > 0), alpha]),
    }
    return Picture.from_linear(result, whole[..., 0], like), layers


def whole_layer(layer):
    rgba = np.zeros((HEIGHT, WIDTH, 4))
    rgba[layer.top : layer.bottom, layer.left : layer.right] = layer.numpy()
    return rgba[..., :3], rgba[..., 3:]


def blended(document):
    """Premultiplied, by the compositing formula of the PDF standard, which Photoshop follows."""
    color, alpha = np.zeros((HEIGHT, WIDTH, 3)), np.zeros((HEIGHT, WIDTH, 1))
    for layer in document:
        own, cover = whole_layer(layer)
        if layer.blend_mode == BlendMode.MULTIPLY:
            color = color * (1 - cover + cover * own) + (not layer.clipping) * own * cover * (1 - alpha)
        else:
            color = color * (1 - cover) + own * cover
        alpha = alpha if layer.clipping else alpha + cover * (1 - alpha)
    return np.dstack([color, alpha])


@pytest.mark.parametrize("icc", [None, imagecodecs.cms_profile("adobergb")], ids=["sRGB", "Adobe RGB"])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("backdrop", ["white", "photo", "transparent", "part"])
def test_the_layers_recombine_to_the_result(backdrop, bits, icc):
    like = Image.new("RGB", (1, 1))
    like.info["icc_profile"] = icc
    picture, layers = scene(backdrop, read_picture(like))
    document = PSDImage.open(io.BytesIO(encode_picture(picture, "psd", bits=bits, layers=lambda: layers)))
    assert [(layer.name, layer.blend_mode) for layer in document] == [
        ("Backdrop", BlendMode.NORMAL),
        ("Shadow", BlendMode.MULTIPLY),
        ("Product", BlendMode.NORMAL),
    ]
    assert (document.depth, document.image_resources.get_data(Resource.ICC_PROFILE)) == (bits, icc)
    png = imagecodecs.png_decode(encode_picture(picture, "png", bits=bits)) / (2**bits - 1)
    alpha = png[..., 3:] if png.shape[2] == 4 else np.ones((HEIGHT, WIDTH, 1))
    expected = np.dstack([png[..., :3] * alpha, alpha])
    assert np.abs(blended(document) - expected).max() <= 1.5 / (2**bits - 1)
    merged = document.numpy()
    assert np.abs(merged[..., :3] * alpha - expected[..., :3]).max() <= 1 / 255
    assert np.abs(merged[..., 3:] - png[..., 3:]).max(initial=0) < 1e-6


def test_each_layer_holds_only_its_own_thing():
    picture, layers = scene("white")
    layers["object"][..., :3] = 0.02
    alpha = layers["object"][..., 3:]
    picture = Picture.from_linear(layers["shadow_multiply"] * (1 - alpha) + 0.02 * alpha)
    data = encode_picture(picture, "psd", layers=layers)
    backdrop, shadow, product = map(whole_layer, PSDImage.open(io.BytesIO(data)))
    assert (backdrop[0] == 1).all() and (backdrop[1] == 1).all()
    assert np.array_equal(shadow[1][..., 0] > 0.1, to_srgb(layers["shadow_multiply"])[..., 0] < 0.9)
    assert not product[1][alpha == 0].any() and (product[1][alpha == 1] == 1).all()
    # No pale fringe, which would show on a dark backdrop.
    assert (np.abs(product[0] - to_srgb(np.float32([0.02]))) * product[1]).max() < 0.03
    assert np.array_equal(Image.open(io.BytesIO(data)), imagecodecs.png_decode(encode_picture(picture, "png")))


def test_a_picture_without_layers_is_one_layer(noise):
    samples = noise(HEIGHT, WIDTH, 4) | 1
    (layer,) = PSDImage.open(io.BytesIO(encode_picture(read_picture(samples), "psd")))
    assert np.array_equal(np.rint(layer.numpy() * 255), samples)
