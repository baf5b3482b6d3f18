from pathlib import Path

import pytest
import torch

from spotlight.backbones.large.frame import Frame, Maps
from spotlight.backbones.rgbx import RgbX
from spotlight.backbones.zerocomp import ZeroComp


@pytest.fixture(scope="session")
def checkpoints():
    folder = Path(__file__).parents[3] / "shared" / "oracle" / "checkpoints"
    if not folder.is_dir():
        pytest.skip("the tiny checkpoints in ../shared/oracle are absent")
    return folder


@pytest.fixture(scope="session")
def load(checkpoints):
    """Load a tiny backbone by the name of its folder."""

    def load(name, runtime=None):
        if name == "x-to-rgb-inpainting":
            return RgbX.load(checkpoints / name, runtime)
        return ZeroComp.load(checkpoints / name, checkpoints / "stable-diffusion-2-1", runtime)

    return load


@pytest.fixture
def small_frame():
    """A box on the left of a 136x56 frame, whose latent has odd sides."""
    generator = torch.Generator().manual_seed(0)

    def noise(channels):
        return 0.2 + 0.6 * torch.rand(channels, 56, 136, generator=generator)

    alpha = torch.zeros(1, 56, 136)
    alpha[:, 8:32, 24:48] = 1
    behind, own = (Maps(2 + noise(1), 2 * noise(3) - 1, noise(3), noise(1), noise(1)) for _ in range(2))
    return Frame(noise(3), behind, own, alpha)


@pytest.fixture
def small_shadows():
    """Three lights' pairs, all left of column 72."""
    shadows = torch.zeros(3, 2, 1, 56, 136)
    for light, (positive, negative) in enumerate([(0, 48), (48, 0), (24, 8)]):
        shadows[light, 0, :, 28:48, positive : positive + 24] = 0.9
        shadows[light, 1, :, 24:40, negative : negative + 24] = 0.9
    return shadows
