"""What the shape network is shown of a shoot, and how it is scored."""

import string

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from shadows.light import Light
from spotlight.imaging.boxes import slices
from spotlight.imaging.color import DISPLAY_GAMMA, to_linear, to_srgb
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred
from spotlight.imaging.resizing import resized
from spotlight.networks import shape
from spotlight.networks.unet import mean_within
from spotlight.training.datasets import Sample
from spotlight.training.objectives import Batch, features_for, weighted_mean
from spotlight.training.photographs.development import vivid_edit
from spotlight.training.synthetic.textures import random_color


def shape_example(shoot: Sample, rng: Generator) -> Sample:
    index, own = rng.integers(len(shoot["lights"])), slices(shoot["crop"].tolist())
    alpha, light, axes = shoot["alpha"][own] / np.float32(255), Light(*shoot["lights"][index]), shoot["axes"]
    linear, albedo = to_linear(np.ascontiguousarray(shoot["pictures"][index][own])), to_linear(shoot["albedo"])
    shading = np.exp(shoot["shading"][index], dtype=np.float32)
    if rng.random() < 0.25:  # few real pictures have one lamp only
        share = np.float32(rng.uniform(0.1, 0.4))
        linear += share * (to_linear(np.ascontiguousarray(shoot["pictures"][:-1][index - 1][own])) - linear)
        shading += share * (np.exp(shoot["shading"][index - 1], dtype=np.float32) - shading)
    linear += (1 - alpha[..., None] ** 2) * (filled(linear, alpha**8) - linear)  # as matting leaves an edge
    if rng.random() < 0.55:
        _print_on(rng, linear, albedo, resized(shading, *alpha.shape), alpha)
    if rng.random() < 0.3:
        graded = vivid_edit(rng)
        linear, albedo = (to_linear(graded(to_srgb(each))) for each in (linear, albedo))
    if rng.random() < 0.1:  # small in its picture, or out of focus
        sigma = rng.uniform(0.6, 1.3)
        linear, albedo = blurred(linear, sigma), blurred(albedo, sigma)
    if rng.random() < 0.06:  # cut by the frame
        np.rot90(alpha, int(rng.integers(4)))[: rng.integers(10, 40)] = 0
    example = {
        "picture": shape.on_grey(linear, alpha),
        "linear": linear.transpose(2, 0, 1),
        "albedo": albedo.transpose(2, 0, 1),
        "shading": np.log(shading).transpose(2, 0, 1),
        "geometry": shoot["geometry"].astype(np.float32),
    }
    summary = np.array([np.arcsin(axes[1, 2]), *(light.direction @ axes), light.strength, *shoot["finish"]])
    if rng.random() < 0.5:
        example = {name: planes[..., ::-1] for name, planes in example.items()}
        example["geometry"][0] *= -1
        summary[shape.LIGHT.start] *= -1
    return example | {"summary": summary}


def shape_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    color, alpha = batch["picture"].split(3, 1)
    maps, summary = network(batch["picture"], features_for(network, color, shape.PATCHES))
    error, missed = maps[:, : shape.LENGTHS.stop] - batch["geometry"], (summary - batch["summary"]).abs()
    albedo = _coded(shape.unlit(batch["linear"], shape.unlighting(batch["linear"], alpha, maps)))
    truth, solid = _coded(batch["albedo"]), alpha**4
    # One picture cannot tell a pale object from a brightly lit one, so its overall level counts for less.
    level = mean_within(truth.mean(1, keepdim=True), solid) / mean_within(
        albedo.mean(1, keepdim=True), solid
    ).clamp_min(0.01)
    color = albedo * level - truth
    shading = maps[:, shape.SHADING, ::2, ::2] - batch["shading"]
    terms = {
        "normals": weighted_mean((error[:, shape.NORMALS].square().sum(1, keepdim=True) + 1e-4).sqrt(), alpha),
        "lengths": 3.5 * weighted_mean(error[:, shape.LENGTHS].abs(), alpha),
        "albedo": weighted_mean(4 * color.abs() + 14 * color**2, solid) + 0.4 * level.clamp_min(0.1).log().abs().mean(),
        "hue": 3 * weighted_mean((color - color.mean(1, keepdim=True)).abs(), solid),
        "shading": 0.15 * weighted_mean(shading.abs(), solid[..., ::2, ::2]),
        "edges": _slopes(error[:, [0, 1, 3]], alpha) + 2 * _slopes(color, solid),
        "pitch": 1.2 * missed[:, shape.PITCH].mean(),
        "light": 0.2 * (missed[:, shape.LIGHT].mean() + missed[:, shape.STRENGTH].mean()),
        "finish": 0.2 * missed[:, shape.ROUGHNESS].mean() + 0.3 * missed[:, shape.METALLIC].square().mean(),
    }
    return {"loss": torch.stack(list(terms.values())).sum(), **terms}


def _print_on(rng: Generator, linear: np.ndarray, albedo: np.ndarray, shading: np.ndarray, alpha: np.ndarray) -> None:
    """Eyes, buttons and lettering, which few models have, and which must not be taken for hollows or highlights."""
    inside = np.argwhere(alpha > 0.99)
    if not len(inside):
        return
    marks = np.zeros(alpha.shape, np.uint8)
    for y, x in rng.choice(inside, rng.integers(1, 5)).tolist():
        if rng.random() < 0.6:
            cv2.ellipse(
                marks, (x, y), rng.integers(1, 8, 2).tolist(), rng.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA
            )
        else:
            word, weight = "".join(rng.choice(list(string.ascii_letters), 7)), int(rng.integers(1, 3))
            cv2.putText(
                marks, word, (x - 20, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.25, 0.6), 255, weight, cv2.LINE_AA
            )
    share = blurred(marks / np.float32(255), 0.5)[..., None]
    ink = (np.full(3, 0.012), random_color(rng), np.full(3, 0.75))[rng.choice(3, p=[0.6, 0.25, 0.15])].astype(
        np.float32
    )
    linear += share * ((ink * shading).clip(0, 1) - linear)
    albedo += share * (ink - albedo)


def _coded(linear: Tensor) -> Tensor:
    return (linear.clamp_min(0) + 0.004) ** (1 / DISPLAY_GAMMA)


def _slopes(error: Tensor, alpha: Tensor) -> Tensor:
    here, pairs = error[..., 2:, 2:], alpha[..., 2:, 2:] * alpha[..., :-2, 2:] * alpha[..., 2:, :-2]
    return weighted_mean((here - error[..., :-2, 2:]).abs() + (here - error[..., 2:, :-2]).abs(), pairs)
