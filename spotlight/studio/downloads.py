"""How far the models' first downloads are."""

import re
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants


def downloading(since: float, notices: list[str]) -> list[str]:
    """A phrase for each model on its way. `notices` are the loader's, which give their whole sizes."""
    totals = dict(re.findall(r"(\S+) \(([\d,]+) MB\)", " ".join(notices)))
    return [
        f"{name}, {size / 1e6:,.0f} " + (f"of {totals[name]} MB" if name in totals else "MB so far")
        for name, size in _unfinished(since).items()
    ]


def _unfinished(since: float) -> dict[str, int]:
    """The bytes so far, by model. The hub's client has no hook for this, so its unfinished files are measured."""
    sizes: dict[str, int] = {}
    for path in Path(constants.HF_HUB_CACHE).glob("models--*/blobs/*.incomplete"):
        with suppress(FileNotFoundError):  # it has just finished
            if (status := path.stat()).st_mtime >= since:
                name = path.parts[-3].removeprefix("models--").replace("--", "/")
                sizes[name] = sizes.get(name, 0) + status.st_size
    return sizes
