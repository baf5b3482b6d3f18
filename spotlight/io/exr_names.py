"""Finding a layer among the channels of an EXR's parts, under the names that renderers and compositors give it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shadows.errors import InputError

# Best first, in lower case and without spaces: ours, then Blender's, Nuke's and other renderers'.
_MAPS = {
    "depth": ("depth", "z", "zdepth", "depthz", "vrayzdepth", "denoisingdepth"),
    "normals": ("normals", "normal", "n", "vraynormals", "denoisingnormal"),
    "albedo": ("albedo", "diffcol", "diffusecolor", "diffusealbedo", "basecolor", "denoisingalbedo"),
    "mask": ("mask", "masks", "matte", "alpha"),
    "shadow": ("shadow", "shadows"),
    "pixel_height": ("pixelheight",),
}
_UNNAMED = ("", "rgba", "rgb", "image")
_BEAUTY = ("combined", "beauty", "color")
_VIEWS = ("main", "left", "right")
_LETTERS = {"RED": "R", "GREEN": "G", "BLUE": "B", "ALPHA": "A"}


@dataclass(frozen=True)
class Layer:
    part: int
    name: str
    channels: dict[str, int]  # each letter's place among the part's channels
    prefixed: bool = False  # named by its channels, and not only by its part

    @property
    def key(self) -> str:
        """Blender writes "ViewLayer.Diffuse Color", and Nuke "depth.main"."""
        words = [word for word in self.name.lower().split(".") if word not in _VIEWS]
        return re.sub(r"[\W_]", "", words[-1]) if words else ""

    @property
    def picture(self) -> list[int]:
        """Its one or three channels, then alpha. Empty if they make no picture."""
        colors = "".join(letter for letter in self.channels if letter != "A")
        alpha = [self.channels["A"]] if "A" in self.channels else []
        for letters in ("RGB", "XYZ", "Z", "Y"):
            if set(letters) <= set(self.channels):
                return [self.channels[letter] for letter in letters] + alpha
        if len(self.channels) - len(alpha) > 1:
            return []
        return [self.channels[colors], *alpha] if colors else alpha


def find_layer(parts: Sequence[tuple[str, Sequence[str]]], wanted: str, label: object) -> tuple[int, list[int]]:
    """The part and the channels to read for the argument `wanted`. `parts` are each one's name and channel names."""
    layers = [layer for index, part in enumerate(parts) for layer in _layers(index, *part)]
    usable = [layer for layer in layers if layer.picture]

    def named(*keys: str) -> list[Layer]:
        return [layer for key in keys for layer in usable if layer.key == key]

    found = named(*_MAPS.get(wanted, (wanted.replace("_", ""),)))
    others = usable if len(layers) == 1 else [layer for layer in usable if not (layer.prefixed or _is_map(layer))]
    main = named(*_UNNAMED, *_BEAUTY) or others
    if not found and (wanted not in _MAPS or (len(layers) == 1 and _may_be_any_map(layers[0]))):
        found = main
    if found:
        return found[0].part, found[0].picture
    if wanted == "mask" and main and "A" in main[0].channels:
        return main[0].part, [main[0].channels["A"]]
    names = ", ".join(repr(layer.name or "".join(layer.channels)) for layer in layers[:12]) + ", …" * (len(layers) > 12)
    if wanted in _MAPS:
        raise InputError(f"{label} has no {wanted} layer among {names}. Name one {wanted!r}, or save it by itself.")
    raise InputError(f"{label} has no main picture among its layers ({names}). Save one layer as RGB.")


def _may_be_any_map(layer: Layer) -> bool:
    """A file's only layer is what the caller says it is, unless its name says otherwise."""
    return layer.key in _UNNAMED or not (layer.prefixed or layer.key in _BEAUTY or _is_map(layer))


def _is_map(layer: Layer) -> bool:
    return any(layer.key in keys for keys in _MAPS.values())


def _layers(part: int, part_name: str, names: Sequence[str]) -> Iterator[Layer]:
    groups: dict[str, dict[str, int]] = {}
    for index, name in enumerate(names):
        prefix, _, channel = name.rpartition(".")
        groups.setdefault(prefix, {})[_LETTERS.get(channel.upper(), channel.upper())] = index
    bare = groups.pop("", {})
    # A channel such as "Z" or "mask" is a layer by itself, unless it is all that a part with a map's name holds.
    letters = set("RGBAXYZ" if "X" in bare and "R" not in bare else "RGBAY")
    if len(bare) == 1 and _is_map(Layer(part, part_name, bare)):
        letters = set(bare)
    if own := {letter: index for letter, index in bare.items() if letter in letters}:
        yield Layer(part, part_name, own)
    yield from (Layer(part, names[index], {letter: index}) for letter, index in bare.items() if letter not in own)
    for prefix, channels in groups.items():
        yield Layer(part, prefix, channels, prefixed=True)
