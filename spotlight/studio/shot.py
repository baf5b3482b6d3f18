"""What the page asks for. It is read as the words of a command, so the command that we show makes the same picture."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from spotlight.insert import MOST_PIECES
from spotlight.serving.fields import read_fields
from spotlight.serving.output import OUTPUT
from spotlight.studio.uploads import Uploads
from spotlight.text.lights import number_list
from spotlight.text.options import Values, flag_name

MOST_LIGHTS = 6
MOST_PICKS = 32
# The files that the page saves for the command to read.
DRAWING, SELECTION = "shadow.png", "selection.png"

Setting = bool | int | float | str | tuple[float, ...]
Stroke = Annotated[list[tuple[float, float]], Field(min_length=1)]  # in fractions of the object's box


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Lamp(_Strict):
    azimuth: float
    elevation: float
    # None leaves it to the picture's own light.
    softness: float | None = None
    strength: float | None = None
    color: tuple[float, float, float] | None = None

    @property
    def look(self) -> dict[str, Setting]:
        return self.model_dump(exclude={"azimuth", "elevation"}, exclude_none=True)

    def __str__(self) -> str:
        direction = number_list((self.azimuth, self.elevation))
        return ":".join([direction, *(f"{name}={_text(value)}" for name, value in self.look.items())])


class Pick(_Strict):
    """A click or a box. With neither, it is the picture's main object."""

    point: tuple[float, float] | None = None
    box: tuple[float, float, float, float] | None = None
    subtract: bool = False

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"subtract"}, exclude_none=True)


class Piece(_Strict):
    file: str
    at: tuple[float, float] | None = None
    height: float | None = None
    size: float | None = None
    yaw: float | None = None
    up: Literal["y", "z"] | None = None

    @property
    def placement(self) -> dict[str, Setting]:
        return self.model_dump(exclude={"file"}, exclude_none=True)

    def __str__(self) -> str:
        return ":".join(f"{name}={_text(value)}" for name, value in self.placement.items())


class Shot(_Strict):
    """Files are the ids of uploads. If `strokes` or `match` decide the direction, the first light gives the look."""

    image: str
    lights: list[Lamp] = Field(min_length=1, max_length=MOST_LIGHTS)
    match: bool = False
    strokes: list[Stroke] = []
    picks: list[Pick] = Field([], max_length=MOST_PICKS)
    files: dict[str, str] = {}
    pieces: list[Piece] = Field([], max_length=MOST_PIECES)
    options: dict[str, Setting] = {}  # any field of a request, and the download's format and quality

    @property
    def composed(self) -> bool:
        """Whether the selection is more than one of the command's options can say."""
        return len(self.picks) + ("mask" in self.files) > 1 or any(pick.subtract for pick in self.picks)

    def values(self, uploads: Uploads) -> Values:
        """All but the drawing and a composed selection, which the renderer makes."""
        files = [(name, uploads[key].path) for name, key in self.files.items()]
        files += [("insert", uploads[piece.file].path) for piece in self.pieces]
        texts = [(name, _text(value)) for name, value in self._settings()]
        texts += [("piece", str(piece)) for piece in self.pieces if len(self.pieces) > 1]
        return uploads[self.image].known | read_fields([*files, *texts], **OUTPUT)

    def command(self, uploads: Uploads) -> str:
        """For a POSIX shell, in the folder that holds the user's files."""
        image = uploads[self.image]
        words = ["spotlight", "relight", f"./{image.name}" if image.name.startswith("-") else image.name]
        files = {name: uploads[key].name for name, key in self.files.items()}
        files |= {"config": "sample/room.yaml"} if image.known else {}
        files |= {"mask": SELECTION} if self.composed else {}
        files |= {"shadow": DRAWING} if self.strokes else {}
        for piece in self.pieces:
            own = str(piece) if len(self.pieces) > 1 else ""
            words += ["--insert", ":".join(filter(None, (uploads[piece.file].name, own)))]
        for name, value in (*files.items(), *self._settings()):
            if isinstance(value, bool):
                words.append(flag_name(name if value else f"no_{name}"))
            elif name != "format":
                words += [flag_name(name), _text(value)]
        line = shlex.join([*words, "-o", self.output_name(uploads)])
        return f"spotlight demo --inputs sample && {line}" if image.known else line

    def output_name(self, uploads: Uploads) -> str:
        return f"{Path(uploads[self.image].name).stem}_relit.{self.options.get('format', OUTPUT['format'].default)}"

    def _settings(self) -> list[tuple[str, Setting]]:
        picked = {} if self.composed or not self.picks else self.picks[0].options
        lights: list[tuple[str, Setting]] = [("light", str(light)) for light in self.lights]
        if self.strokes or self.match:
            lights = [*([] if self.strokes else [("light", "match")]), *self.lights[0].look.items()]
        placed = self.pieces[0].placement if len(self.pieces) == 1 else {}
        return [*picked.items(), *placed.items(), *lights, *self.options.items()]


def _text(value: Setting) -> str:
    return number_list(value) if isinstance(value, float | tuple) else str(value)
