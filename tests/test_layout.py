"""The import rules of docs/architecture.md, which also keep a start quick."""

import subprocess
import sys
from pathlib import Path

import shadows


def modules_after(program):
    listing = subprocess.check_output([sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"], text=True)
    return set(listing.split())


def test_relighting_a_cutout_loads_no_trainer_and_no_slow_library():
    loaded = modules_after(
        "import numpy, spotlight; cutout = numpy.pad(numpy.full((20, 20, 4), 255, 'u1'), ((9, 9), (9, 9), (0, 0)));"
        "spotlight.relight(cutout, (60, 35), flat_ground=True).image"
    )
    unwanted = {"diffusers", "transformers", "trimesh", "accelerate", "scipy.ndimage", "torch._dynamo"}
    assert "spotlight.pipeline" in loaded
    assert not loaded & {*unwanted, "spotlight.training", "spotlight.evaluation", "spotlight.speed"}


def test_the_command_starts_without_the_picture_libraries():
    assert not modules_after("import spotlight.cli") & {"torch", "numba", "cv2", "PIL", "imagecodecs"}


def test_the_renderer_imports_nothing_from_spotlight():
    sources = [path.read_text(encoding="utf-8") for path in Path(shadows.__file__).parent.rglob("*.py")]
    assert sources and not any("from spotlight" in text or "import spotlight" in text for text in sources)
