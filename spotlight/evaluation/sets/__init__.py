"""Test sets: our procedural rooms, case folders, and the SpotLight authors' released data."""

from collections.abc import Iterator

from shadows.errors import InputError
from shadows.files import as_path
from spotlight.evaluation.case import Case
from spotlight.evaluation.sets import folders, released


def read_set(source: str, track: str = "given", every: int = 1) -> Iterator[Case]:
    """`source` is a folder or "procedural". Each case is read only when it is reached."""
    if track not in folders.TRACKS:
        raise InputError(f"track is {track!r}. Use {', '.join(folders.TRACKS)}.")
    if every < 1:
        raise InputError(f"every is {every}. Give 1 or more.")
    if source == "procedural":
        from spotlight.evaluation.sets import procedural  # only this set needs Embree

        return procedural.cases(track, every)
    root = as_path(source)
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Name a folder of cases, or 'procedural'.")
    if track == "real" and (found := sorted(root.glob("*/lights.json"))):
        return (case for path in found for case in folders.photographed(path.parent, every))
    if track != "real" and (found := sorted(root.glob("*/case.json"))):
        return (folders.rendered(path.parent, track) for path in found[::every])
    if track == "given" and (found := sorted(root.rglob(f"*{released.BUNDLE}"))):
        return (released.case(root, path) for path in found[::every])
    raise InputError(f"{root} holds no cases for the track {track}. docs/evaluation.md describes the layouts.")
