"""Float32 arithmetic that is float32, whatever the caller has set for its own networks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

_lock = threading.Lock()
_restore = ExitStack()
_users = 0


@contextmanager
def exact_arithmetic() -> Iterator[None]:
    """Turns off autocast and TF32. The latter is the whole process's, so the last thread to leave puts it back."""
    global _users
    with _lock:
        if not _users:
            _turn_off_tf32()
        _users += 1
    try:
        with ExitStack() as stack:
            for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
                stack.enter_context(torch.autocast(kind, enabled=False))
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


def _turn_off_tf32() -> None:
    """Torch has older switches and newer ones. The older set both, and refuse to be read when the two disagree."""
    backends: Any = torch.backends
    cudnn, mkldnn = backends.cudnn, backends.mkldnn
    newer = (backends.cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv)
    for switch in newer:
        _restore.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
    _restore.callback(torch.set_float32_matmul_precision, _read(torch.get_float32_matmul_precision, "highest"))
    _restore.callback(setattr, cudnn, "allow_tf32", _read(partial(getattr, cudnn, "allow_tf32"), True))
    torch.set_float32_matmul_precision("highest")
    cudnn.allow_tf32 = False
    for switch in newer:
        switch.fp32_precision = "ieee"


def _read(older: Callable[[], Any], default: Any) -> Any:
    try:
        return older()
    except RuntimeError:
        return default
