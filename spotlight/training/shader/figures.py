"""The study's loss curves and eight-panel figure, as PNG files' bytes."""

from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from torch import Tensor

from spotlight.imaging.color import to_srgb
from spotlight.networks.shader import tone_mapped

WORST_ERROR = 0.25  # the top of the error's colour scale


def loss_curves(logs: dict[str, list[dict[str, float]]]) -> bytes:
    """The one term that all experiments share, since their totals are not comparable."""
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    lines = [
        axes.plot(*zip(*((row["step"], row["illumination"]) for row in log), strict=True), ".-")[0]
        for log in logs.values()
    ]
    axes.set(xlabel="Step", ylabel="Held-out L1 on illumination", ylim=(0, None))
    axes.grid(alpha=0.3)
    figure.legend(lines, map(_as_text, logs), loc="outside right center", frameon=False)
    return _png(figure)


def panels(frame: dict[str, Tensor], predictions: dict[str, Tensor]) -> bytes:
    """One held-out frame, with a row of eight panels for each experiment."""
    figure = Figure((11, 1.35 * len(predictions) + 0.3), layout="constrained")
    grid = figure.subplots(len(predictions), 8, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for row, (name, predicted) in zip(grid, predictions.items(), strict=True):
        row[0].set_ylabel(_as_text(name), fontsize=9)
        for axes, (title, picture) in zip(row, _eight(frame, predicted).items(), strict=True):
            axes.imshow(picture.clip(0, 1), interpolation="nearest")
            if axes in grid[0]:
                axes.set_title(title, fontsize=9)
    return _png(figure)


def _eight(frame: dict[str, Tensor], predicted: Tensor) -> dict[str, np.ndarray]:
    def array(planes: Tensor) -> np.ndarray:
        return (planes * frame["valid"]).permute(1, 2, 0).cpu().numpy()

    truth, reflectance, depth = frame["illumination"], frame["reflectance"], array(frame["log_depth"])[..., 0]
    error = array(tone_mapped(predicted) - tone_mapped(truth))
    return {
        "Normals": array(frame["normals_camera"] / 2 + 0.5),
        "Log depth": colormaps["viridis"]((depth - depth.min()) / max(np.ptp(depth), 1e-6)),
        "Reflectance": to_srgb(array(reflectance)),
        "True illumination": array(tone_mapped(truth)),
        "Predicted": array(tone_mapped(predicted)),
        f"Error, 0 to {WORST_ERROR}": colormaps["magma"](np.abs(error).mean(2) / WORST_ERROR),
        "True picture": to_srgb(array(reflectance * truth)),
        "Rebuilt picture": to_srgb(array(reflectance * predicted)),
    }


def _as_text(name: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return name.replace("$", r"\$")


def _png(figure: Figure) -> bytes:
    figure.savefig(stream := BytesIO(), format="png", dpi=100)
    return stream.getvalue()
