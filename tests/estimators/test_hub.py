"""Pretrained models: which revision is fetched, how a download fails, and what a depth model's output means."""

import hashlib
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from spotlight import InputError, fetch_models, model_revision
from spotlight.estimators import depth
from spotlight.networks import dino, hub, pinned, sam, vgg, zoedepth

CPU = torch.device("cpu")


@pytest.fixture
def pretend_hub(tmp_path, monkeypatch):
    """Serves one pinned model into an empty cache, which is laid out as the real client lays it out."""
    pin = pinned.Pin("a" * 40, 1, hashlib.sha256(b"weights").hexdigest())
    served = SimpleNamespace(content=b"weights", error=None, revisions=[])

    def download(name, file, revision):
        served.revisions.append(revision)
        if served.error:
            raise served.error
        path = tmp_path / "models--our--model" / "snapshots" / revision / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(served.content)
        return str(path)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "DEFAULTS", {"our/model": pin})
    monkeypatch.setitem(pinned.PINS, "our/model", pin)
    return served


def test_every_default_model_is_pinned():
    assert pinned.DEFAULTS.keys() == {dino.MODEL, sam.MODEL, zoedepth.MODEL}
    assert len(model_revision(vgg.MODEL)) == 40


@pytest.mark.parametrize(
    ("fault", "said"), [({"content": b"other"}, "SHA-256"), ({"error": Exception("peer closed\nmore")}, "peer closed")]
)
def test_a_bad_download_is_one_line_and_a_good_one_happens_once(pretend_hub, fault, said):
    vars(pretend_hub).update(fault)
    with pytest.raises(InputError, match=rf"^Could not load our/model \(.*{said}.*\)\. .*try again\.$"):
        list(fetch_models())
    pretend_hub.content, pretend_hub.error = b"weights", None
    assert [(folder / pinned.WEIGHTS).read_bytes() for _ in range(2) for folder in fetch_models()] == [b"weights"] * 2
    assert pretend_hub.revisions == ["a" * 40] * 2


def test_loading_prints_nothing_and_leaves_the_library_as_it_was(tmp_path, capfd):
    config = transformers.Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, image_size=28)
    transformers.Dinov2ForImageClassification(config).save_pretrained(tmp_path)  # its head would be reported as unused
    capfd.readouterr()
    hub.pretrained("Dinov2Model", str(tmp_path), CPU, "")
    assert tuple(capfd.readouterr()) == ("", "")
    assert transformers.logging.is_progress_bar_enabled() and transformers.logging.get_verbosity() == 30


def depth_from(config, output, monkeypatch):
    class Model:
        def __call__(self):
            return SimpleNamespace(predicted_depth=torch.from_numpy(output)[None])

    Model.config = config
    monkeypatch.setattr(depth, "pretrained", lambda *_: Model())
    monkeypatch.setattr(depth, "processor_of", lambda *_: lambda **_: transformers.BatchFeature())
    return depth._estimate.__wrapped__(bytes(64 * 64 * 3), (64, 64, 3), "a model", CPU)


DEPTH = np.tile(np.linspace(8, 1, 64, dtype=np.float32)[:, None], 64)


@pytest.mark.parametrize(
    ("kind", "settings", "output"),
    [
        ("glpn", {}, DEPTH),
        ("depth_anything", {"depth_estimation_type": "metric"}, DEPTH),
        ("dpt", {"backbone_config": {"model_type": "dinov2"}}, DEPTH),
        ("depth_pro", {}, 3 / DEPTH),
        ("depth_anything", {}, 3 / DEPTH + 5),
        ("dpt", {}, 3 / DEPTH + 5),
    ],
)
def test_each_kind_of_output_becomes_depth(monkeypatch, kind, settings, output):
    found = depth_from(transformers.AutoConfig.for_model(kind, **settings), output, monkeypatch)
    assert found / found.min() == pytest.approx(DEPTH, rel=1e-3)


def test_a_model_of_something_else_is_refused(monkeypatch):
    with pytest.raises(InputError, match="prompt_depth_anything"):
        depth_from(transformers.AutoConfig.for_model("prompt_depth_anything"), DEPTH, monkeypatch)
