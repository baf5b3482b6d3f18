"""The text of an OBJ's material library."""

from __future__ import annotations

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(s|o|t|mm)((?:\s+{_NUMBER}(?=\s)){{1,3}})\s+|-(blendu|blendv|bm|boost|cc|clamp|imfchan|texres|type)\s+(\S+)\s+"
)
_OTHER_MAPS = ("bump", "norm", "disp", "decal", "refl")


@dataclass(frozen=True)
class TextureMap:
    """A statement such as "map_Kd -s 2 2 old wood.png"."""

    name: str
    options: dict[str, list[str]]

    @classmethod
    def parse(cls, text: str) -> TextureMap:
        options = {}
        while match := _OPTION.match(text):
            options[match[1] or match[3]] = (match[2] or match[4]).split()
            text = text[match.end() :]
        return cls(text, options)


@dataclass(frozen=True)
class Definition:
    """One material's statements, by lower-case keyword."""

    library: Path
    values: dict[str, list[str]]
    maps: dict[str, TextureMap]


def material_name(text: bytes) -> str:
    return " ".join(os.fsdecode(text).split())


def read_library(path: Path) -> dict[str, Definition]:
    definitions, current = {}, Definition(path, {}, {})
    for line in path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines():
        if len(words := line.strip().split(maxsplit=1)) < 2:
            continue
        keyword, rest = os.fsdecode(words[0]).lower(), os.fsdecode(words[1])
        if keyword == "newmtl":
            current = definitions[material_name(words[1])] = Definition(path, {}, {})
        elif keyword.startswith("map_") or keyword in _OTHER_MAPS:
            current.maps[keyword] = TextureMap.parse(re.sub(r"(\.\w+)\s+#.*", r"\1", rest))
        else:
            current.values[keyword] = rest.partition("#")[0].replace(",", ".").split()
    return definitions
