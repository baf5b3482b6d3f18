"""The subcommands that make pictures."""

from __future__ import annotations

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import click

import spotlight
from shadows.errors import InputError
from shadows.files import as_path, existing_file
from spotlight.batch.jobs import BATCH_OUTPUT
from spotlight.cli.flags import table_command
from spotlight.io import OUTPUT_SUFFIXES, cells, check_destination, check_layers_destination, check_writable
from spotlight.options import Option
from spotlight.sweep.axes import AXES, LONGEST_SIDE, axis_values, checked_axes
from spotlight.text.options import GROUPS, OPTIONS, Values, check_lit, input_files, keywords
from spotlight.text.outputs import check_not_inputs, layer_files, savings

_IMAGE = click.Argument(["image"], type=as_path)


def _output(metavar: str, help: str) -> dict[str, Option]:
    return {"output": Option(Path, metavar, help)}


def _destination(values: Values) -> Path:
    if "output" not in values:
        raise InputError("No destination is given. Name one with -o.")
    return values["output"]


def _pictures(values: Values) -> dict[Path, dict[str, int]]:
    """Each file that `relight` will write, with its keywords of `Result.save`."""
    output = check_writable(_destination(values))
    bare = "format" in values and output.suffix.lower() not in OUTPUT_SUFFIXES
    saved, stem = savings(values, None if bare else output.suffix), output.name if bare else output.stem
    if len(saved) == 1 and not bare and output.suffix.lower() not in values.get("format", [output.suffix.lower()]):
        click.echo(f"{output} names its own format, so only that is written.", err=True)
    paths = {output.with_name(stem + suffix): saving for suffix, saving in saved.items()}
    return {check_destination(path, bits=saving.get("bits")): saving for path, saving in paths.items()}


@click.command()
@click.option("-o", "--output", type=as_path, metavar="FILE", default="demo.png", show_default=True)
@click.option("--device", metavar="NAME", help=OPTIONS["device"].help)
@click.option("--inputs", type=as_path, metavar="FOLDER", help="Write the sample's files there instead, to try on.")
def demo(output: Path, device: str | None, inputs: Path | None) -> None:
    """Show our sample teapot under several lights. Nothing is downloaded."""
    if inputs is not None:
        from spotlight.sample.files import write_sample

        click.echo("\n".join(map(str, write_sample(inputs))))
        return
    check_destination(output)
    from spotlight.cli.demo import demo_picture
    from spotlight.io import read_picture, write_picture

    click.echo(write_picture(read_picture(demo_picture(device)), output))


@table_command(_IMAGE, groups=GROUPS | {"Output": _output("FILE", "The suffix picks the format.") | GROUPS["Output"]})
def relight(values: Values, image: Path) -> None:
    """Relight the object in IMAGE, or one inserted into it.

    Several --light shine together.
    """
    check_lit(values, image)
    options, inputs = keywords(values), [existing_file(image), *input_files(values)]
    pictures, layers = _pictures(values), values.get("layers")
    layered = [] if layers is None else layer_files(check_layers_destination(layers))
    check_not_inputs([*pictures, *layered], inputs)
    for output in pictures:
        if layers is not None and output.resolve() in map(Path.resolve, (layers, *layered)):
            raise InputError(f"The layers would overwrite {output}. Give -o and --layers different places.")
    result = spotlight.relight(image, **options)
    if result.confidence is not None:
        light = result.lights[0]
        found = f"{light.azimuth:.0f},{light.elevation:.0f}"
        click.echo(f"The light found is {found}, with confidence {result.confidence:.2f}.", err=True)
    for doubt in result.doubts:
        click.echo(doubt, err=True)
    for output, saving in pictures.items():
        click.echo(result.save(output, **saving))
    if layers is not None:
        click.echo(result.save_layers(layers))


_SWEEP_GROUPS = {
    "Axes (each is one value, a list such as 1,3,7, or START:STOP:STEP without its stop)": {
        name: Option(axis_values, "VALUES", about) for name, about in AXES.items()
    },
    **{title: {name: each for name, each in group.items() if name not in AXES} for title, group in GROUPS.items()},
    "Output": {
        **_output("FILE", "A picture for a labelled grid, .gif or .webp for an animation, or .html for a page."),
        "longest_side": Option(cells.integer, "PIXELS", f"Shrink frames to this. Default {LONGEST_SIDE}."),
    },
}
_SWEEP_GROUPS["Light"]["light"] = replace(OPTIONS["light"], help="The light that the axes change. Default 45,35.")


@table_command(_IMAGE, groups=_SWEEP_GROUPS)
def sweep(values: Values, image: Path) -> None:
    """Vary one or two settings, as a grid, an animation or a page.

    With no axis, the light orbits the object.
    """
    from spotlight.sweep.formats import check_sweep_destination

    axes = {name: values.pop(name) for name in AXES if name in values}
    checked_axes(axes)
    options, output = keywords(values), check_sweep_destination(_destination(values))
    check_not_inputs([output], [existing_file(image), *input_files(values)])
    from spotlight.sweep.run import sweep

    longest_side = values.get("longest_side", LONGEST_SIDE)
    click.echo(sweep(image, **axes, **options, longest_side=longest_side, progress=True).save(output))


_FOLDER = {
    **_output("FOLDER", "Where the pictures and the report go."),
    "overwrite": Option(cells.flag, "", "Also replace files that no batch made from the same input. Never an input."),
}


@table_command(click.Argument(["inputs"], nargs=-1, required=True), groups=GROUPS | {"Output": _FOLDER | BATCH_OUTPUT})
def batch(values: Values, inputs: tuple[str, ...]) -> int:
    """Relight many pictures; run it again to finish or update them.

    INPUTS are folders, pictures, globs, or CSV or YAML manifests. Each --light makes its own picture; join lights with
    + to shine them together.
    """
    from spotlight.batch.jobs import plan

    folder, overwrite = _destination(values), values.get("overwrite", False)
    jobs = plan(inputs, folder, {name: value for name, value in values.items() if name not in _FOLDER}, overwrite)
    from spotlight.batch.run import run_batch

    return run_batch(jobs, folder, overwrite)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=7860, show_default=True, help="0 takes any free port.")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@click.option("--flat-ground", is_flag=True, help=OPTIONS["flat_ground"].help)
@click.option("--device", metavar="NAME", help=OPTIONS["device"].help)
def studio(port: int, browser: bool, flat_ground: bool, device: str | None) -> None:
    """Drag the light in a page on this computer."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The studio is an extra. Install it with: pip install 'spotlight-relight[studio]'")
    from spotlight.studio.server import serve

    serve(port, browser, flat_ground, device)
