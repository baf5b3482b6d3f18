"""Subcommands whose flags and config keys both come from a table of options."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from shadows.errors import InputError
from shadows.files import as_path, one_line
from spotlight.io import cells
from spotlight.options import Option
from spotlight.text.options import flag_name, load_config, preset_names

Groups = Mapping[str, Mapping[str, Option]]
Converters = dict[str, Callable[[Any], Any]]
_ALIASES = {"output": ["-o"], "light": ["--light-dir"]}


class TableCommand(click.Command):
    """Calls `run(values, **arguments)`, with the config's values under those of the flags."""

    def __init__(
        self, run: Callable[..., int | None], arguments: Sequence[click.Argument], groups: Groups, in_config: Converters
    ) -> None:
        self.run, self.in_config = run, in_config
        self.converters = {name: option.convert for group in groups.values() for name, option in group.items()}
        self.sections = {title: [_flag(*item) for item in group.items()] for title, group in groups.items()}
        text = f"A YAML file of these options, or a preset: {', '.join(preset_names())}. Flags win over it."
        self.sections["Other"] = [click.Option(["--config"], metavar="FILE|NAME", help=text)]
        flags = [flag for section in self.sections.values() for flag in section]
        super().__init__(run.__name__, callback=self._call, params=[*arguments, *flags], help=run.__doc__)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, flags in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([record for flag in flags if (record := flag.get_help_record(ctx))])

    def _call(self, config: str | None, **given: Any) -> int | None:
        values = {} if config is None else load_config(config, self.converters | self.in_config)
        for name, convert in self.converters.items():
            written = given.pop(name)
            if isinstance(written, bool):
                values[name] = written
            elif isinstance(written, str):
                values[name] = _converted(name, convert, written)
            elif written and name == "insert":
                values[name] = _converted(name, convert, written[0] if len(written) == 1 else list(written))
            elif written:
                values[name] = tuple(item for text in written for item in _converted(name, convert, text))
        return self.run(values, **given)


def table_command(
    *arguments: click.Argument, groups: Groups, in_config: Converters | None = None
) -> Callable[[Callable[..., int | None]], TableCommand]:
    """`in_config` is for the options that a config spells differently from a flag."""
    return lambda run: TableCommand(run, arguments, groups, in_config or {})


def _flag(name: str, option: Option) -> click.Option:
    flag = flag_name(name)
    if option.convert is cells.flag:
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=option.described)
    names = [name, flag, *_ALIASES.get(name, ())]
    return click.Option(names, metavar=option.metavar, multiple=name in ("light", "insert"), help=option.described)


def _converted(name: str, convert: Callable[[Any], Any], written: Any) -> Any:
    try:
        return as_path(written) if convert is Path else convert(written)
    except ValueError as error:
        raise InputError(f"{flag_name(name)} cannot be {written!r}. {one_line(error)}.") from None
