"""Makes a ComfyUI load our nodes. Run it with ComfyUI's own Python."""

from pathlib import Path

import click

from shadows.errors import InputError
from spotlight.io import atomic_write

_LOADER = b"from spotlight.comfyui import NODE_CLASS_MAPPINGS, NODE_DISPLAY_NAME_MAPPINGS\n"


@click.command()
@click.argument("comfyui", type=click.Path(exists=True, file_okay=False, path_type=Path))
def install(comfyui: Path) -> None:
    """Add SpotLight's nodes to the ComfyUI in this folder."""
    folder = comfyui if comfyui.resolve().name == "custom_nodes" else comfyui / "custom_nodes"
    if not folder.is_dir():
        raise click.ClickException(f"{comfyui} has no custom_nodes folder. Name ComfyUI's own folder.")
    loader = folder / "spotlight_nodes.py"
    if loader.is_file() and loader.read_bytes() != _LOADER:
        raise click.ClickException(f"{loader} holds something else. Move it away first.")
    try:
        click.echo(f"Wrote {atomic_write(loader, _LOADER)}. Restart ComfyUI.")
    except InputError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    install()
