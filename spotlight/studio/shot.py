"""What the page asks for. It becomes the command's own options, so the command that we show makes the same picture."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, create_model

from shadows.light import Light
from spotlight.io import cells
from spotlight.options import RelightOptions, table
from spotlight.studio.uploads import Uploads
from spotlight.text.lights import LOOK, number_list, spelled
from spotlight.text.options import Values, flag_name

MOST_LIGHTS = 6
# The page may set any option that is a number, a switch, a choice or an upload. Free text could name a path.
_TYPES: dict[Any, Any] = {
    Path: str,
    cells.flag: bool,
    cells.word: str,
    cells.integer: int,
    cells.number: float,
    cells.numbers: tuple[float, ...],
}
_OPTIONS = {name: option for name, option in table(RelightOptions).items() if option.convert in _TYPES}
_FILES = [name for name, option in _OPTIONS.items() if option.convert is Path]
_FIELDS: dict[str, Any] = {name: (_TYPES[each.convert] | None, each.default) for name, each in _OPTIONS.items()}
_Options: Any = create_model("Options", **_FIELDS)


class Shot(_Options):
    """Files are given by the ids of uploads. A `shadow` decides the direction, and the first light gives the look."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    image: str
    lights: list[Light] = Field(min_length=1, max_length=MOST_LIGHTS)

    def values(self, uploads: Uploads) -> Values:
        given = self.model_dump(exclude={"image", "lights"}, exclude_defaults=True, exclude_none=True)
        files = {name: uploads[given[name]].path for name in _FILES if name in given}
        if self.shadow is None:
            light = {"light": tuple((asdict(light),) for light in self.lights)}
        else:
            light = {name: getattr(self.lights[0], name) for name in LOOK}
        return uploads[self.image].known | given | files | light

    def command(self, uploads: Uploads) -> str:
        """For a POSIX shell, in the folder that holds the user's files."""
        image = uploads[self.image]
        words = ["spotlight", "relight", f"./{image.name}" if image.name.startswith("-") else image.name]
        if image.known:
            words += ["--config", "sample/room.yaml"]
        for name, value in self.values(uploads).items():
            if name == "light":
                words += [word for light in self.lights for word in (flag_name(name), spelled(light))]
            elif name in _FILES and getattr(self, name) is not None:
                words += [flag_name(name), uploads[getattr(self, name)].name]
            elif isinstance(value, bool):
                words.append(flag_name(name if value else f"no_{name}"))
            elif value != image.known.get(name):
                words += [flag_name(name), str(value) if isinstance(value, str | int) else number_list(value)]
        line = shlex.join([*words, "-o", self.output_name(uploads, ".png")])
        return f"spotlight demo --inputs sample && {line}" if image.known else line

    def output_name(self, uploads: Uploads, suffix: str) -> str:
        return f"{Path(uploads[self.image].name).stem}_relit{suffix}"
