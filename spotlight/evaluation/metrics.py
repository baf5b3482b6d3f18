"""The SpotLight paper's measures, with shadow IoU and light control. Pictures are (H, W, 3) in [0, 1]."""

import numpy as np
from skimage.metrics import structural_similarity

from spotlight.evaluation.case import Case
from spotlight.imaging.color import LUMA, luminance, to_linear

Scores = dict[str, float]
SHADOWED = 0.7  # a pixel with less than this share of the background's light is in shadow
TOO_DARK = 0.1  # a darker background cannot show a shadow


def score(picture: np.ndarray, case: Case, other: np.ndarray | None = None) -> Scores:
    """`other` is the same method's picture under the case's other light."""
    inside, outside = case.mask > 0.5, case.mask == 0
    ours, truth = picture[inside], case.truth[inside]
    scale_invariant = {"object_si_rmse": rmse(rescaled(ours, truth) - truth)}
    if case.background is None:  # a photograph's exposure is unknown, and the light moves from the input's own
        assert case.other is not None
        before = rescaled(case.other[inside], truth)
        return scale_invariant | {"control": control(rescaled(ours, truth) - before, truth - before)}
    error = picture - case.truth
    scores = {
        "psnr": -20 * float(np.log10(max(rmse(error), 1e-5))),
        "ssim": ssim(picture, case.truth),
        **_errors(error, ""),
        **_errors(error[inside], "object_"),
        **scale_invariant,
        **_errors(error[outside], "background_"),
        "shadow_iou": shadow_iou(picture, case.truth, case.background, outside),
    }
    if other is not None and case.other is not None:
        scores["control"] = control(ours - other[inside], truth - case.other[inside])
    return scores


def rmse(error: np.ndarray) -> float:
    return float(np.sqrt(np.mean(error**2)))


def ssim(picture: np.ndarray, truth: np.ndarray) -> float:
    """With the Gaussian window of Wang et al."""
    window = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return float(structural_similarity(picture, truth, data_range=1, channel_axis=2, **window))


def rescaled(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Times the one gain that fits best."""
    return values * (np.sum(values * truth) / max(np.sum(values**2), 1e-9))


def shadow_iou(picture: np.ndarray, truth: np.ndarray, background: np.ndarray, outside: np.ndarray) -> float:
    judged, threshold = outside & (background @ LUMA > TOO_DARK), SHADOWED * luminance(to_linear(background))
    ours, theirs = ((luminance(to_linear(each)) < threshold)[judged] for each in (picture, truth))
    return float(np.sum(ours & theirs) / max(np.sum(ours | theirs), 1))


def control(change: np.ndarray, true_change: np.ndarray) -> float:
    """The correlation of two (N, 3) changes in brightness; 0 when nothing changed."""
    ours, theirs = ((each - each.mean(0)) @ LUMA for each in (change, true_change))
    return float(ours @ theirs / max(np.linalg.norm(ours) * np.linalg.norm(theirs), 1e-9))


def _errors(error: np.ndarray, prefix: str) -> Scores:
    return {f"{prefix}rmse": rmse(error), f"{prefix}mae": float(np.abs(error).mean())}
