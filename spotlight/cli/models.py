"""The subcommands that train and time networks."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import click

from shadows.errors import InputError
from shadows.files import as_path, existing_file
from spotlight.io import check_writable
from spotlight.text.options import OPTIONS

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("config", type=existing_file)
@click.option("-o", "--output", type=as_path, metavar="FOLDER", required=True, help="For data, checkpoints, weights.")
@click.option("--workers", type=_COUNT, default=os.cpu_count() or 1, help="Processes that render the data.")
@click.option("--assets", type=as_path, metavar="FOLDER", help="Models, textures and panoramas to render from.")
@click.option("--data", type=as_path, metavar="FOLDER", help="Rendered data that runs share. Default: in the run.")
@click.option("--start", type=existing_file, metavar="FILE", help="Weights to go on from. Default: random ones.")
def train(config: Path, output: Path, workers: int, **sources: Path | None) -> None:
    """Train one of our networks from CONFIG, or resume its run."""
    check_writable(output / "weights.safetensors")
    if not find_spec("embreex"):
        raise InputError("Training is an extra. Install it with: pip install 'spotlight-relight[train]'")
    from spotlight.training import recipes

    click.echo(recipes.train(config, output, workers, **sources))


@click.command(context_settings={"show_default": True})
@click.argument("jobs", nargs=-1)
@click.option("--backbone", "names", type=click.Choice(["zerocomp", "rgbx"]), multiple=True, help="Time this instead.")
@click.option("--device", metavar="NAME", help=OPTIONS["device"].help)
@click.option("--lights", type=_COUNT, default=8, help="Lights in the sweep.")
@click.option("--steps", type=click.IntRange(1, 1000), help="Default: the backbone's own.")
@click.option("--size", type=click.IntRange(min=64), default=512, help="The frame's side, a multiple of 8.")
@click.option("--repeats", type=_COUNT, default=3, help="Timed runs, after one to warm up.")
@click.option("--compile/--no-compile", "compiled", default=None, help="Use torch.compile. Default: on a GPU.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def benchmark(
    jobs: tuple[str, ...], names: tuple[str, ...], device: str | None, compiled: bool | None, as_json: bool, **work: int
) -> None:
    """Time each feature beside its peer: all JOBS, or those named (see docs/performance.md).

    With --backbone, time a large backbone at full size, on random weights, against a plain diffusers loop. The options
    from --lights to --compile are for that, and their defaults are meant for a GPU.
    """
    from spotlight import choose_device

    chosen = choose_device(device)
    if jobs or not names:
        from spotlight.speed.run import run_jobs

        for row in run_jobs(jobs, chosen):
            click.echo(json.dumps(asdict(row) | {"speedup": row.speedup}) if as_json else row)
    if not names:
        return
    from spotlight.backbones.latent_model import Runtime
    from spotlight.evaluation.backbone_timing import time_backbone

    runtime = Runtime(chosen, compile=chosen.type == "cuda" if compiled is None else compiled)
    for name in names:
        timing = time_backbone(name, runtime, **work)  # type: ignore[arg-type]
        if as_json:
            setup = {"backbone": name, "device": str(chosen), "compile": runtime.compile, **work}
            click.echo(json.dumps(setup | asdict(timing) | {"speedup": timing.speedup}))
            continue
        memory = "" if timing.peak_gigabytes is None else f", peak {timing.peak_gigabytes:.1f} GB"
        click.echo(
            f"{name} on {chosen}: {timing.seconds:.2f} s, plain loop {timing.plain_seconds:.2f} s, "
            f"{timing.speedup:.2f}× its throughput{memory}, largest difference {timing.largest_difference:.4f}"
        )
