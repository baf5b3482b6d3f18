"""The subcommands that score methods and compare them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

import spotlight
from shadows.errors import InputError
from shadows.files import as_path, existing_file
from spotlight.cli.flags import table_command
from spotlight.io import cells, check_destination, check_writable
from spotlight.io.tables import write_csv
from spotlight.options import Option, checked
from spotlight.sweep.axes import axis_values
from spotlight.text.options import GROUPS, OPTIONS, Values, flag_name, keywords
from spotlight.text.outputs import check_not_inputs

_TRACK = "What the method is given: given (the default), mesh, cutout, photo, auto or real."
_SCORING = {
    "output": Option(Path, "FOLDER", "For the scores, the contact sheet and the pictures. Required."),
    "track": Option(cells.text, "NAME", _TRACK),
    "every": Option(cells.integer, "N", "Score every Nth case."),
    "pictures": Option(Path, "FOLDER", "Score these pictures, each named after its case, in place of relighting."),
    "lpips": Option(Path, "FILE", "The LPIPS authors' vgg.pth. Without it, LPIPS is left out."),
}
_ABLATED = {
    name: Option(axis_values, "VALUES", f"{OPTIONS[name].help} A list, such as {example}, scores each.")
    for name, example in (("gamma", "1,3,7"), ("beta", "0,0.05,0.2"))
}
_SHOWN = ("psnr", "ssim", "lpips", "object_rmse", "object_si_rmse", "background_rmse", "shadow_iou", "control")


def _one_or_several(value: Any) -> tuple[float, ...]:
    """A config also serves `relight`, so there 1,5 is one number."""
    try:
        return (cells.number(value),)
    except ValueError:
        return axis_values(value)


@table_command(
    click.Argument(["cases"]),
    groups={"Scoring": _SCORING, "Method": GROUPS["Method"] | _ABLATED},
    in_config=dict.fromkeys(_ABLATED, _one_or_several),
)
def evaluate(values: Values, cases: str) -> None:
    """Score a method on CASES: a folder of cases, the SpotLight authors' data, or 'procedural'."""
    output = _required(values, "output")
    check_writable(output / "scores.csv")
    axes = {name: values[name] for name in _ABLATED if name in values}
    for name, each in axes.items():
        for value in each:
            checked({name: value})
    firsts = {name: each[0] for name, each in axes.items()}
    options = keywords({name: value for name, value in values.items() if name not in _SCORING} | firsts)
    if "pictures" in values and options:
        raise InputError(f"--pictures are scored as they are, so {flag_name(min(options))} does nothing. Leave it out.")
    _need_extra()
    from spotlight.evaluation import evaluate as scoring
    from spotlight.evaluation.ablation import ablate
    from spotlight.evaluation.lpips import Lpips
    from spotlight.evaluation.sets import read_set

    spotlight.check_options(**options)
    found = read_set(cases, values.get("track", "given"), values.get("every", 1))
    lpips = Lpips(values["lpips"]) if "lpips" in values else None
    if any(len(each) > 1 for each in axes.values()):
        rows = ablate(found, axes, options, output, lpips)
        _print_table([{name: row[name] for name in (*axes, *_SHOWN) if name in row} for row in rows])
    else:
        pictures = values.get("pictures")
        method = scoring.pictures_in(pictures) if pictures else scoring.relighting(options, output / "pictures")
        (summary,) = scoring.evaluate(found, {output: method}, lpips)
        _print_table([{"measure": name, "value": value} for name, value in summary.items()])
    if not lpips:
        click.echo("LPIPS is left out. Pass --lpips with its weights to add it.", err=True)


_MAP = {
    "output": Option(Path, "FILE", "The .exr file to write. Required."),
    "light": Option(OPTIONS["light"].convert, "AZ,EL", "Where the light is, in degrees, or X,Y,Z. Required."),
    **{name: OPTIONS[name] for name in ("strength", "color")},
    "k": Option(cells.number, "NUMBER", "The lobe's peak. Default: what gives the light its strength."),
    "width": Option(cells.integer, "PIXELS", "Default 512."),
}


@table_command(click.Argument(["background"], type=existing_file), groups={"Map": _MAP})
def envmap(values: Values, background: Path) -> None:
    """Write a light as the paper's spherical-Gaussian environment map, coloured by BACKGROUND."""
    output = check_destination(_required(values, "output"))
    check_not_inputs([output], [background])
    if output.suffix.lower() != ".exr":
        raise InputError(f"{output} cannot hold a bright light. End it in .exr.")
    _required(values, "light")
    lights = keywords(values)["light_dir"]
    if not isinstance(lights, list) or len(lights) != 1:
        raise InputError("The map holds one light. Give one direction, such as --light -45,30.")
    from spotlight.evaluation.environment import environment_map
    from spotlight.io import Picture, write_picture

    radiance = environment_map(lights[0], background, **{name: values[name] for name in values.keys() & {"k", "width"}})
    click.echo(write_picture(Picture.from_linear(radiance), output, bits=32))


@click.group()
def preference() -> None:
    """Make a forced-choice study of several methods, or score its answers."""


@preference.command(context_settings={"show_default": True})
@click.argument("cases")
@click.argument("methods", nargs=-1, required=True, metavar="NAME=FOLDER...")
@click.option("-o", "--output", type=as_path, metavar="FOLDER", required=True, help="For the page and its key.")
@click.option("--judge", type=click.Choice(["both", "shading", "shadow"]), default="both", help="What may differ.")
@click.option("--pairs", type=click.IntRange(min=1), default=10, help="Questions for each two methods.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Decides which cases are shown.")
def make(cases: str, methods: tuple[str, ...], output: Path, **design: Any) -> None:
    """Write a static page that compares folders of pictures of CASES."""
    folders = dict(each.partition("=")[::2] for each in methods)
    if not all(folders) or not all(folders.values()) or len(folders) < len(methods):
        raise InputError("Write each method as NAME=FOLDER, with a name of its own.")
    check_writable(output / "key.json")
    _need_extra()
    from spotlight.evaluation.evaluate import pictures_in
    from spotlight.evaluation.preference.page import write_study
    from spotlight.evaluation.sets import read_set

    named = {name: pictures_in(as_path(folder)) for name, folder in folders.items()}
    click.echo(write_study(read_set(cases), named, output, **design))


@preference.command()
@click.argument("key", type=existing_file)
@click.argument("answers", type=existing_file, nargs=-1, required=True)
@click.option("-o", "--output", type=as_path, metavar="FILE", help="Also write the table as CSV.")
def score(key: Path, answers: tuple[Path, ...], output: Path | None) -> None:
    """Turn ANSWERS into Thurstone case V scores with 95 % intervals, using the study's KEY."""
    from spotlight.evaluation.preference.thurstone import score_study

    outcome = score_study(key, answers)
    if output:
        check_not_inputs([output], [key, *answers])
        write_csv(output, outcome.rows)
    _print_table(outcome.rows)
    click.echo(f"{outcome.observers} observers count.")
    for path in outcome.excluded:
        click.echo(f"{path} missed a sentinel, and is excluded.")


@click.command("shader-study")
@click.argument("config", type=existing_file)
@click.option("-o", "--output", type=as_path, metavar="FOLDER", required=True, help="For data, runs, table, figures.")
@click.option("--hypersim", type=as_path, metavar="FOLDER", help="Train on Hypersim, in place of procedural rooms.")
@click.option("--workers", type=click.IntRange(min=1), default=os.cpu_count() or 1, help="Processes that render rooms.")
def shader_study(config: Path, output: Path, hypersim: Path | None, workers: int) -> None:
    """Run the neural shader's experiments that CONFIG lists, or resume them."""
    check_writable(output / "table.csv")
    _need_extra()
    from spotlight.training.shader.study import run_study

    _print_table(run_study(config, output, workers, hypersim))


def _required(values: Values, name: str) -> Any:
    if name not in values:
        raise InputError(f"{flag_name(name)} is missing. Add it; --help describes it.")
    return values[name]


def _need_extra() -> None:
    if not all(map(find_spec, ("embreex", "h5py", "matplotlib", "skimage"))):
        raise InputError("This command needs an extra. Install it with: pip install 'spotlight-relight[evaluate]'")


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    lines = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())
