import os
import subprocess
import sys

KERNEL = "from shadows.compiled import compiled\n@compiled\ndef double(x):\n    return 2 * x\nprint(double(21))\n"


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    blocked = tmp_path / "__pycache__"  # a file in a folder's place stops root too, which permissions would not
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    run = subprocess.run([sys.executable, tmp_path / "kernel.py"], env=os.environ | homes, capture_output=True)
    assert (run.stdout.strip(), run.stderr) == (b"42", b"")
