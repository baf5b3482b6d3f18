import hashlib
import io
import json
import os
import shutil
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub.constants
import pytest
import torch
from safetensors.torch import load_file, save_file

from shadows.errors import InputError
from spotlight.backbones import zerocomp
from spotlight.backbones.rgbx import RgbX
from spotlight.backbones.zerocomp import ZeroComp
from spotlight.diffusion.pretrained import download
from spotlight.diffusion.pretrained.checkpoints import announce_licence, load_controlnet
from spotlight.diffusion.pretrained.download import WANTED, fetch_controlnet
from spotlight.estimators.rgb_to_x import RgbToX

WEIGHTS = "diffusion_pytorch_model.safetensors"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ARCHIVE = zipped({f"run/{name}": "content" for name in (*WANTED, "optimizer.bin")})


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, and no way out to the hub."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(
        download, "cached_assets_path", partial(download.cached_assets_path, assets_dir=tmp_path / "assets")
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "assets" / "spotlight" / "weights" / "zerocomp"


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body) + server.withheld))
            self.end_headers()
            self.wfile.write(server.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body, server.withheld = [], 200, ARCHIVE, 0
        server.root = f"http://127.0.0.1:{server.server_port}/"
        server.url = server.root + "model.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")


def test_published_weights_download_once_and_state_their_licence_once(server, checkpoints, monkeypatch, caplog, capsys):
    server.body = zipped(
        {f"run/checkpoint-5/{name}": (checkpoints / "zerocomp" / name).read_bytes() for name in WANTED}
    )
    monkeypatch.setattr(zerocomp, "ARCHIVES", server.root)
    announce_licence.cache_clear()
    for _ in range(2):
        assert "depth" in ZeroComp.load(base=checkpoints / "stable-diffusion-2-1").layout
    assert server.requests == ["/zerocomp/openrooms_7days.zip"]
    assert caplog.text.count("non-commercial") == 1
    assert "openrooms_7days.zip: 100%" in capsys.readouterr().err


def test_only_the_controlnet_is_unpacked_and_never_outside_its_folder(server, tmp_path):
    names = [f"../../../{WANTED[0]}", f"{tmp_path}/{WANTED[1]}", "optimizer.bin", "../note.txt"]
    server.body = zipped(dict.fromkeys(names, "content"))
    assert files_in(fetch_controlnet(server.url)) == files_in(tmp_path) == ["config.json", WEIGHTS]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "404"),
        ({"withheld": 10}, "closed 10 bytes early"),
        ({"body": b"<html>"}, "not a zip file"),
        ({"body": zipped({WANTED[0]: "{}"})}, "Pass a ZeroComp archive"),
    ],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(server, cache, fault, message):
    vars(server).update(fault)
    with pytest.raises(InputError, match=message):
        fetch_controlnet(server.url)
    assert files_in(cache) == []
    server.status, server.body, server.withheld = 200, ARCHIVE, 0
    assert fetch_controlnet(server.url).parent == cache and files_in(cache) == ["config.json", WEIGHTS]


def test_an_archive_is_checked_against_the_hash_in_its_url(server, cache):
    with pytest.raises(InputError, match="has the SHA-256"):
        fetch_controlnet(f"{server.url}#sha256={'0' * 64}")
    assert files_in(cache) == []
    assert WEIGHTS in files_in(fetch_controlnet(f"{server.url}#sha256={hashlib.sha256(ARCHIVE).hexdigest()}"))


def test_an_interrupt_while_unpacking_leaves_nothing(server, cache, monkeypatch):
    def interrupted(archive, folder, members):
        archive.extract(members[0], folder)
        raise KeyboardInterrupt

    monkeypatch.setattr(download.zipfile.ZipFile, "extractall", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fetch_controlnet(server.url)
    assert files_in(cache) == []


def test_the_latest_training_checkpoint_is_chosen(checkpoints, tmp_path):
    shutil.copytree(checkpoints / "zerocomp", tmp_path / "run/checkpoint-900")
    shutil.copytree(checkpoints / "zerocomp-no-depth", tmp_path / "run/checkpoint-1000")
    assert load_controlnet(tmp_path / "run").config.conditioning_channels == 10


def test_a_hub_id_loads_from_the_hub_cache(checkpoints, tmp_path):
    repository, commit = tmp_path / "hub/models--someone--tiny", "a" * 40
    shutil.copytree(checkpoints / "x-to-rgb-inpainting", repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    assert RgbX.load("someone/tiny").model.network.conditioning_channels == 24
    with pytest.raises(InputError, match="Cannot load scheduler from someone/absent"):
        RgbX.load("someone/absent")


@pytest.fixture
def copied(checkpoints, tmp_path):
    """A ControlNet folder that the test may damage."""
    folder = tmp_path / "copy/controlnet"
    folder.mkdir(parents=True)
    for name in ("config.json", WEIGHTS):
        shutil.copyfile(checkpoints / "zerocomp/controlnet" / name, folder / name)
    return folder


def test_bin_weights_load_but_pickled_code_does_not_run(copied, tmp_path):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    weights = {name: tensor.clone() for name, tensor in load_file(copied / WEIGHTS).items()}
    (copied / WEIGHTS).unlink()
    torch.save({"conv_in.bias": Code()}, copied / "diffusion_pytorch_model.bin")
    with pytest.raises(InputError, match="Cannot load controlnet"):
        load_controlnet(copied.parent)
    assert not (tmp_path / "ran").exists()
    torch.save(weights, copied / "diffusion_pytorch_model.bin")
    assert torch.equal(load_controlnet(copied.parent).conv_in.bias, weights["conv_in.bias"])


def test_damaged_weights_are_named(copied, checkpoints):
    config = json.loads((copied / "config.json").read_text())
    (copied / "config.json").write_text(json.dumps(config | {"conditioning_channels": 13}))
    with pytest.raises(InputError, match="Cannot load controlnet"):
        load_controlnet(copied.parent)
    (copied / "config.json").write_text(json.dumps(config))
    weights = load_file(checkpoints / "zerocomp/controlnet" / WEIGHTS)
    del weights["conv_in.bias"]
    save_file(weights, copied / WEIGHTS)
    with pytest.raises(InputError, match="lacks 1 of the weights"):
        load_controlnet(copied.parent)
    (copied / WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(InputError, match="Cannot load controlnet"):
        load_controlnet(copied.parent)


def test_missing_and_mismatched_checkpoints_are_named(checkpoints, tmp_path):
    for load, message in [
        (lambda: RgbX.load(tmp_path / "absent"), "neither a folder nor a hub id"),
        (lambda: RgbX.load(tmp_path), "has no scheduler/"),
        (lambda: ZeroComp.load(tmp_path), "holds no controlnet"),
        (lambda: RgbX.load(checkpoints / "rgb-to-x"), "takes 4 conditioning channels"),
        (lambda: RgbToX.load(checkpoints / "x-to-rgb-inpainting"), "takes 24 conditioning channels"),
        (lambda: ZeroComp.load(checkpoints / "zerocomp", checkpoints / "rgb-to-x"), "its base has 8"),
    ]:
        with pytest.raises(InputError, match=message) as error:
            load()
        assert "\n" not in str(error.value)
