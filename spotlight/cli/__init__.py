"""The `spotlight` command. Each subcommand imports torch only once its arguments have been checked."""

from collections.abc import Sequence

import click

from shadows.errors import InputError
from shadows.files import one_line
from spotlight.cli import fetch, models, pictures, serve, studies
from spotlight.io.memory import OUT_OF_MEMORY, is_out_of_memory


@click.group(
    commands=[
        *(pictures.demo, pictures.relight, pictures.sweep, pictures.batch, pictures.studio, serve.serve),
        *(fetch.fetch, models.train, models.benchmark),
        *(studies.evaluate, studies.envmap, studies.preference, studies.shader_study),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="spotlight-relight")
def spotlight() -> None:
    """Relight an object in a picture: new shading and a matching cast shadow."""


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0, 1 if part of a batch failed, 2 for bad input or no memory, or 130 if interrupted."""
    try:
        return spotlight.main(arguments, "spotlight", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 2
    except click.Abort:
        return 130
    except click.ClickException as error:
        message = error.format_message()
    except InputError as error:
        message = f"{one_line(error)}{'' if str(error).endswith('?') else '.'}"
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        message = f"{OUT_OF_MEMORY}."
    click.echo(f"spotlight: {message}", err=True)
    return 2
