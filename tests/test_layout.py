"""What loads at the start, and where names live. import-linter checks the layers themselves."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import spotlight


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


def test_the_top_of_the_package_stays_small():
    assert len([path for path in Path(spotlight.__file__).parent.iterdir() if path.is_file()]) <= 10


# Every path that the manual or a notebook has shown since 0.1.0.
DOCUMENTED = {
    "spotlight": "InputError Light Result Scene prepare relight relight_frames",
    "spotlight.backbones.builtin.backbone": "Builtin",
    "spotlight.backbones.depth_alignment": "align_by_footprint align_by_nearest_point",
    "spotlight.backbones.latent_model": "Runtime Sampling",
    "spotlight.backbones.rgbx": "RgbX",
    "spotlight.backbones.shader.backbone": "Shader",
    "spotlight.backbones.zerocomp": "ZeroComp",
    "spotlight.backbones.zerocomp_variants": "render_full_scene render_plain render_sdedit",
    "spotlight.estimators.intrinsics": "Marigold",
    "spotlight.estimators.rgb_to_x": "RgbToX",
    "spotlight.evaluation.backbone_timing": "time_backbone",
    "spotlight.evaluation.environment": "environment_map",
    "spotlight.evaluation.rooms": "score_full_scene",
    "spotlight.io": "read_picture write_picture",
    "spotlight.sample": "sample_cutout sample_model sample_photo sample_room sample_scene",
    "spotlight.sweep": "sweep",
    "shadows": "Camera Light Mesh Receiver cast_shadow ground_depth load_mesh rasterize",
    "shadows.model_files": "load_mesh",
    "shadows.pixel_height": "pixel_height_caster",
    "shadows.primitives": "placed standing",
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names_keep_their_paths(module):
    assert all(callable(getattr(import_module(module), name)) for name in DOCUMENTED[module].split())


def test_every_public_name_loads():
    assert all(callable(getattr(spotlight, name)) for name in spotlight.__all__)
