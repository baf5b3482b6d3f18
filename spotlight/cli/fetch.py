"""`spotlight fetch`: everything that a first run would wait for."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

import spotlight

WIDTH = 160


@click.command()
def fetch() -> None:
    """Download the default models and compile the kernels, so that later runs need no network."""
    for folder in spotlight.fetch_models():
        click.echo(folder)
    click.echo("Compiling the kernels.", err=True)
    _compile_kernels()


def _compile_kernels() -> None:
    """A kernel is compiled for the types that it meets, so each kind of input and output is run once."""
    from spotlight import sample

    room, (photo, mask) = sample.sample_room(WIDTH), sample.sample_photo(WIDTH)
    scenes = (
        spotlight.prepare(sample.sample_cutout(WIDTH), flat_ground=True, device="cpu"),
        spotlight.prepare(photo, mask=mask, flat_ground=True, device="cpu"),
        spotlight.prepare(room.image, insert=sample.sample_model(), device="cpu", **room.maps),
    )
    with TemporaryDirectory() as folder:
        for scene in scenes:
            result = spotlight.relight(scene, (60, 35), full_scene=scene is scenes[-1])
            for name, bits in (("a.png", 8), ("a.png", 16), ("a.jpg", 8), ("a.exr", 16), ("a.psd", 8)):
                result.save(Path(folder, name), bits=bits)
