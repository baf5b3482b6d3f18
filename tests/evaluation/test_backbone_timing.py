import pytest
import torch

from shadows.errors import InputError
from spotlight.diffusion.pretrained.model import Runtime
from spotlight.evaluation.backbone_timing import time_backbone
from spotlight.evaluation.random_models import Architecture, random_models

TINY = Architecture((16, 32), (1, 2), (8, 8, 8, 8), (4, 4, 4, 4), text_width=8, layers=1, groups=4)


@pytest.mark.parametrize("name", ["zerocomp", "rgbx"])
def test_both_loops_do_the_same_work(name):
    timing = time_backbone(name, Runtime(lights_per_batch=2), lights=2, steps=4, size=64, repeats=1, architecture=TINY)
    assert timing.largest_difference < 1e-3
    assert timing.speedup > 0 and timing.peak_gigabytes is None


def test_the_default_architecture_has_the_published_sizes():
    with torch.device("meta"):
        models = random_models(Architecture(), with_controlnet=True)
    counts = [module.num_parameters() for module in (models.unet, models.controlnet, models.vae)]
    assert counts == [865_910_724, 364_229_392, 83_653_863]


def test_an_unknown_backbone_is_named():
    with pytest.raises(InputError, match="zerocomp or rgbx"):
        time_backbone("builtin", Runtime())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["zerocomp", "rgbx"])
def test_one_light_fits_in_six_gigabytes(name):
    assert time_backbone(name, Runtime("cuda"), lights=1, steps=2, repeats=1).peak_gigabytes < 6
