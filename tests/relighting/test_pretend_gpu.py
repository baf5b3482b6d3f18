"""The GPU's code paths, on a CPU that enforces a GPU's rules. It says nothing of CUDA's own kernels or their speed."""

from functools import cache
from weakref import WeakSet

import numpy as np
import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from shadows.shadow_map import ShadowMaps, _taps
from spotlight import InputError, Light, prepare, relight, relight_frames
from spotlight.backbones.builtin import backbone
from spotlight.diffusion import schedule
from spotlight.estimators import shape
from spotlight.imaging.filters import _tents
from spotlight.networks import runtime
from spotlight.networks.weights import trained
from spotlight.preparation.shrink import shrunk
from spotlight.sample import sample_cutout, sample_model, sample_photo, sample_room

GPU = torch.device("cuda")


class PretendGpu(TorchFunctionMode):
    """Tensors that were sent to the GPU say so, do not mix with others, and give NumPy nothing."""

    def __init__(self):
        super().__init__()
        self.remote = WeakSet()

    def is_remote(self, value):
        return isinstance(value, Tensor) and value.untyped_storage() in self.remote

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        remote = any(map(self.is_remote, tensors))
        if name == "__get__":
            claims = {Tensor.device: GPU, Tensor.is_cpu: False} if remote else {}
            return claims[func.__self__] if func.__self__ in claims else func(*args)
        if name in ("_parse_to", "device", "_has_compatible_shallow_copy_type", "__set__"):
            return func(*args, **kwargs)
        assert not (remote and name in ("numpy", "__array__")), "a GPU tensor was read as an array"
        named = [each for each in (*args, kwargs.get("device")) if isinstance(each, torch.device)]
        if named or name == "cpu":
            remote = GPU in named
            args, kwargs = tree_map_only(torch.device, lambda _: torch.device("cpu"), (args, kwargs))
            result = func(*args, **kwargs)
            result = result if self.is_remote(result) and remote else result.clone()
        else:
            local = [each for each in tensors if not self.is_remote(each) and each.dim()]
            indexing = name in ("__getitem__", "__setitem__") and self.is_remote(args[0])
            assert not (remote and any(each.is_floating_point() or not indexing for each in local)), f"{name} mixes"
            result = func(*args, **kwargs)
        if remote:
            self.remote.update(each.untyped_storage() for each in tree_leaves(result) if isinstance(each, Tensor))
        return result


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr("spotlight.preparation.devices.choose_device", lambda device: device or GPU)
    monkeypatch.setattr("spotlight.backbones.shader.backbone.fast_precision", lambda device: torch.no_grad())
    # A GPU's kernels are slow on a CPU, so both devices draw fewer and coarser shadow maps.
    along = ShadowMaps.along
    monkeypatch.setattr(
        ShadowMaps, "along", lambda mesh, toward, size, *more: along(mesh, toward, min(size, 96), *more)
    )
    monkeypatch.setattr("spotlight.shading.formula.DIRECTIONS", 16)
    monkeypatch.setattr("spotlight.preparation.body.BODY_CELLS", 48)
    yield PretendGpu()
    for cached in (trained, _tents, _taps, schedule._powers):
        cached.cache_clear()


@pytest.mark.parametrize("kind", ["model", "cutout", "photo"])
def test_it_gives_the_cpus_pictures(gpu, kind):
    room, (photo, mask) = sample_room(128), sample_photo(128)
    image, options = {
        "model": (room.image, {"insert": sample_model(), **room.maps}),
        "cutout": (sample_cutout(128), {}),
        "photo": (photo, {"mask": mask}),
    }[kind]

    def pictures(device):
        scene = prepare(image, flat_ground=True, device=device, **options)
        assert scene.device == device
        results = list(relight_frames(scene, [(60, 35), Light(-100, 20, color=(1, 0.8, 0.6))], softness=1))
        results += [relight(scene, (60, 35), backbone="shader"), relight(shrunk(scene, 5000), (60, 35), softness=1)]
        if kind == "model":
            results += [relight(scene, "match", full_scene=True), relight(scene, shadow=results[0].shadow)]
        return [each.image for each in results] + [results[0].negative_shadow, results[0].layers()["shading"]]

    expected = pictures(torch.device("cpu"))
    with gpu:
        found = pictures(GPU)
    assert max(np.abs(ours - theirs).mean() for ours, theirs in zip(found, expected, strict=True)) < 1e-3


def failing_on_the_gpu(function, error, after=0):
    """`function`, until it has had so many calls with a GPU or something on one."""
    calls = []

    def call(*arguments, **keywords):
        if any(each is GPU or getattr(each, "device", None) == GPU for each in arguments):
            calls.append(1)
            if len(calls) > after:
                raise error
        return function(*arguments, **keywords)

    return call


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB"), "out of memory"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate(handle)"), "out of memory"),
        (RuntimeError("CUDA error: no kernel image is available for execution on the device"), "no kernels"),
    ],
)
def test_preparing_goes_on_with_the_cpu_unless_the_gpu_was_named(gpu, monkeypatch, caplog, error, said):
    monkeypatch.setattr(shape, "trained", failing_on_the_gpu(trained, error))
    with gpu:
        assert prepare(sample_cutout(64), flat_ground=True).device.type == "cpu"
        assert said in caplog.text and "the CPU is used" in caplog.text
        with pytest.raises(InputError, match=said):
            prepare(sample_cutout(64), flat_ground=True, device=GPU)


def test_frames_go_on_with_the_cpu_from_where_the_gpu_failed(gpu, monkeypatch, caplog):
    lights, cutout = [(60, 35), (-60, 35), (150, 30)], sample_cutout(64)
    expected = list(relight_frames(prepare(cutout, flat_ground=True, device=torch.device("cpu")), lights))
    error = torch.OutOfMemoryError("CUDA out of memory")
    monkeypatch.setattr(backbone, "ground_ratio", failing_on_the_gpu(backbone.ground_ratio, error, after=1))
    with gpu:
        found = list(relight_frames(prepare(cutout, flat_ground=True), lights))
        assert [each.scene.device.type for each in found] == ["cuda", "cpu", "cpu"] and "memory" in caplog.text
        with pytest.raises(InputError, match="out of memory"):
            relight(cutout, (60, 35), flat_ground=True, device=GPU)
    assert all(np.abs(ours.image - theirs.image).mean() < 1e-3 for ours, theirs in zip(found, expected, strict=True))


def test_a_gpu_that_can_run_nothing_is_not_the_default(monkeypatch, caplog):
    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    monkeypatch.setattr(runtime, "_gpu_works", cache(runtime._gpu_works.__wrapped__))
    assert runtime.choose_device(None) == runtime.choose_device(None) == torch.device("cpu")
    assert caplog.messages == ["This build of PyTorch has no kernels for the GPU, so the CPU is used."]
