import string

import pytest
import torch
from diffusers import ControlNetModel, UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from spotlight.backbones.large.frame import Frame, Maps
from spotlight.backbones.rgbx import RgbX
from spotlight.backbones.zerocomp import ZeroComp
from spotlight.diffusion.schedule import make_scheduler
from spotlight.evaluation.random_models import Architecture, random_models

TINY = Architecture((16, 32), (1, 2), (8, 8, 8, 8), (4, 4, 4, 4), text_width=8, layers=1, groups=4)
UNET_CHANNELS = {"stable-diffusion-2-1": 4, "rgb-to-x": 8, "x-to-rgb-inpainting": 28}
CONTROL_CHANNELS = {"zerocomp-no-depth": 10, "zerocomp": 11, "zerocomp-materials": 13}


def text_parts():
    """A tokenizer that spells letter by letter, and an encoder for it."""
    letters = [letter + end for end in ("", "</w>") for letter in string.ascii_lowercase]
    vocabulary = {token: index for index, token in enumerate(["<|startoftext|>", "<|endoftext|>", *letters])}
    sizes = {"hidden_size": TINY.text_width, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = CLIPTextConfig(vocab_size=len(vocabulary), bos_token_id=0, eos_token_id=1, **sizes)
    return {"tokenizer": CLIPTokenizer(vocab=vocabulary, merges=[]), "text_encoder": CLIPTextModel(config)}


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """A folder of tiny checkpoints with random weights, each laid out like the published one."""
    folder, stock = tmp_path_factory.mktemp("checkpoints"), random_models(TINY, with_controlnet=True)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        shared = {"vae": stock.vae, "scheduler": make_scheduler(), **text_parts()}
        for name, channels in UNET_CHANNELS.items():
            unet = UNet2DConditionModel.from_config(
                {**stock.unet.config, "_use_default_values": []}, in_channels=channels
            )
            for part, module in {"unet": unet, **shared}.items():
                module.save_pretrained(folder / name / part)
        for name, channels in CONTROL_CHANNELS.items():
            controlnet = ControlNetModel.from_unet(
                stock.unet, conditioning_channels=channels, conditioning_embedding_out_channels=TINY.control_widths
            )
            for layer in controlnet.modules():
                if isinstance(layer, torch.nn.Conv2d):  # a new ControlNet's outputs are zero, and would steer nothing
                    torch.nn.init.kaiming_normal_(layer.weight)
            controlnet.save_pretrained(folder / name / "controlnet")
    return folder


@pytest.fixture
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
