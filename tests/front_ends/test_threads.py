"""How many threads the command starts, and how they wait."""

import pytest

from spotlight.__main__ import thread_settings


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({"cpu.max": "150000 100000\n"}, "2"),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "9000000 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, "1"),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({}, None),
    ],
)
def test_a_containers_quota_limits_the_threads(tmp_path, monkeypatch, files, threads):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    settings = thread_settings({}, tmp_path)
    assert settings.get("OMP_NUM_THREADS") == threads and "GOMP_SPINCOUNT" in settings
    assert thread_settings({"OMP_NUM_THREADS": "8", "OMP_WAIT_POLICY": "active"}, tmp_path) == {}
