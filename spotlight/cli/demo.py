"""The picture that `spotlight demo` makes."""

from PIL import Image

from shadows.light import Light
from spotlight import relight
from spotlight.sample import sample_scene
from spotlight.sheets.grids import labelled_grid, small_copy

WIDTH = 560
LIGHTS = {
    "from the left": [Light(-60, 35)],
    "from behind": [Light(155, 38)],
    "from the right": [Light(60, 35)],
    "low, hard and warm": [Light(-30, 16, softness=1, color=(1, 0.82, 0.6))],
    "a softbox": [Light(35, 50, softness=28, strength=0.8)],
    "two coloured lights": [Light(-48, 25, 3, 0.8, (1.25, 0.85, 0.55)), Light(48, 25, 3, 0.8, (0.6, 0.9, 1.35))],
}


def demo_picture(device: str | None = None) -> Image.Image:
    scene = sample_scene(WIDTH, device)
    pictures = [small_copy(relight(scene, lights).picture, WIDTH) for lights in LIGHTS.values()]
    labels = [
        f"{name}: {' and '.join(f'({light.azimuth:g}, {light.elevation:g})' for light in lights)}"
        for name, lights in LIGHTS.items()
    ]
    return labelled_grid(pictures, labels, columns=3)
