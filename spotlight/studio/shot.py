"""What the page asks for. It becomes the command's own options, so the command that we show makes the same picture."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from shadows.light import Light
from spotlight.studio.uploads import Uploads
from spotlight.text.lights import LOOK, number_list, spelled
from spotlight.text.options import Values, flag_name

MOST_LIGHTS = 6
_FILES = ("insert", "mask", "shadow")


class Shot(BaseModel):
    """Files are given by the ids of uploads."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    image: str
    insert: str | None = None
    mask: str | None = None
    point: tuple[float, float] | None = None
    at: tuple[float, float] | None = None
    size: float | None = None
    yaw: float | None = None
    pad: float | None = None
    flat_ground: bool = False
    lights: list[Light] = Field(min_length=1, max_length=MOST_LIGHTS)
    shadow: str | None = None  # decides the direction; the first light gives the look
    full_scene: bool = False
    beta: float | None = None
    gamma: float | None = None

    def values(self, uploads: Uploads) -> Values:
        given = self.model_dump(exclude={"image", "lights"}, exclude_defaults=True)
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
            elif name in _FILES:
                words += [flag_name(name), uploads[getattr(self, name)].name]
            elif name not in image.known:
                words += [flag_name(name)] if value is True else [flag_name(name), number_list(value)]
        line = shlex.join([*words, "-o", self.output_name(uploads, ".png")])
        return f"spotlight demo --inputs sample && {line}" if image.known else line

    def output_name(self, uploads: Uploads, suffix: str) -> str:
        return f"{Path(uploads[self.image].name).stem}_relit{suffix}"
