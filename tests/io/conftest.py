from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def formats():
    folder = Path(__file__).resolve().parents[3] / "shared" / "samples" / "formats"
    if not folder.is_dir():
        pytest.skip("the sample files in ../shared/samples/formats are absent")
    return folder


@pytest.fixture
def noise():
    """Makes seeded samples that use their type's whole range."""
    generator = np.random.default_rng(0)

    def make(*shape, dtype=np.uint8):
        return generator.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    return make
