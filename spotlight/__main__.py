"""The command as a process of its own, which may set what a library must leave to its caller."""

import gc
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# By default an idle thread spins for milliseconds, and starves the other processes on its core.
BRIEF_SPINS = {"GOMP_SPINCOUNT": "10000", "KMP_BLOCKTIME": "0", "OPENBLAS_THREAD_TIMEOUT": "16"}
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # of cgroups 2 and 1
NEW_OBJECTS = 100_000  # between collections; importing torch makes several times as many, all to be kept


def thread_settings(environment: Mapping[str, str], cgroup: Path = Path("/sys/fs/cgroup")) -> dict[str, str]:
    """What to add to the environment. Torch and NumPy count the host's cores, whatever a container's quota is."""
    settings = {} if "OMP_WAIT_POLICY" in environment else dict(BRIEF_SPINS)
    for names in QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            if 0 < quota < period * (os.cpu_count() or 1):
                settings["OMP_NUM_THREADS"] = str(math.ceil(quota / period))
    return {name: value for name, value in settings.items() if name not in environment}


def run() -> int:
    os.environ.update(thread_settings(os.environ))
    gc.set_threshold(NEW_OBJECTS)
    from spotlight.cli import main  # only now, since each library reads the environment as it loads

    status = main()
    gc.freeze()  # or Python would search every object once more as it exits
    return status


if __name__ == "__main__":
    raise SystemExit(run())
