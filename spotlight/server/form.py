"""The form of POST /relight: reading it, and describing it in OpenAPI. Both go by the table of options."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from starlette.datastructures import FormData, UploadFile

from shadows.errors import InputError
from spotlight.io import cells
from spotlight.io.formats import check_format
from spotlight.options import Option
from spotlight.serving.fields import FIELDS, PIECE, field_name, presets, read_fields, spelling
from spotlight.serving.files import Sent, stored
from spotlight.serving.output import OUTPUT
from spotlight.text.options import Values

_TYPES: dict[Any, str] = {cells.flag: "boolean", cells.integer: "integer", cells.number: "number"}
_FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}


def read_form(form: FormData, folder: Path) -> tuple[Path, Values]:
    """The picture and the options, with the form's files stored in `folder`."""
    # A browser sends a file input that was left blank as a file with no name and no bytes.
    items = [(name, each) for name, each in form.multi_items() if isinstance(each, str) or each.filename or each.size]
    images, side_files = ([_sent(*item) for item in items if field_name(item[0]) == n] for n in ("image", "side_file"))
    if len(images) != 1:
        raise InputError("Send one picture, as the file `image` of a multipart form.")

    def value(name: str, each: str | UploadFile) -> str | Path:
        if isinstance(each, str):
            return each
        return stored(folder, _sent(name, each), side_files if field_name(name) == "insert" else ())

    options = [(name, value(name, each)) for name, each in items if field_name(name) not in ("image", "side_file")]
    values = {"format": OUTPUT["format"].default} | read_fields(options, **OUTPUT)
    check_format(f".{values['format']}", values.get("bits"), None, f"The format {values['format']}")
    return stored(folder, images[0]), values


def _sent(name: str, each: str | UploadFile) -> Sent:
    if isinstance(each, str):
        raise InputError(f"{name} is text, but a request cannot name a file or a URL. Send the file itself.")
    return each.filename or name, each.file


def form_schema() -> dict[str, Any]:
    fields = {spelling(name): _described(option) for name, option in (FIELDS | OUTPUT).items()}
    own = {
        "image": _FILE | {"description": "The picture."},
        "light": {
            "type": "array",
            "items": {"anyOf": [{"type": "string"}, _FILE]},
            "description": FIELDS["light"].help,
        },
        "insert": {"type": "array", "items": _FILE, "description": FIELDS["insert"].help},
        "piece": {"type": "array", "items": {"type": "string"}, "description": f"{PIECE.metavar}. {PIECE.help}"},
        "side-file": {"type": "array", "items": _FILE, "description": "The models' buffers and textures."},
        "config": {"type": "string", "enum": list(presets()), "description": "A preset. Other fields win over it."},
    }
    return {"type": "object", "required": ["image"], "properties": own | fields | own, "additionalProperties": False}


def _described(option: Option) -> dict[str, Any]:
    if option.convert is Path:
        return _FILE | {"description": option.help}
    if option.convert in _TYPES:
        return {"type": _TYPES[option.convert], "description": option.described}
    if option.convert is cells.word or option is OUTPUT["format"]:
        return {"type": "string", "enum": option.metavar.split("|"), "description": option.described}
    return {"type": "string", "description": f"{option.metavar}. {option.described}"}
