"""The default models, each at the one revision that SpotLight was tested with."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class Pin:
    revision: str
    megabytes: int
    sha256: str | None  # of the weights
    files: tuple[str, ...] = (WEIGHTS,)


# All that `relight` can need under its defaults.
DEFAULTS = {
    "facebook/dinov2-small": Pin(
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        88,
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
    "facebook/sam2.1-hiera-tiny": Pin(
        "de431c4043854a71d8101e17995dfe596bf101a5",
        156,
        "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    ),
    "Intel/zoedepth-nyu-kitti": Pin(
        "f364d4c7936e91f465abba182208dd68142bf0ca",
        1380,
        "c5494fa0938f18d71e215e245472470c3aefebd7b434abd89750e5ae4008e2dc",
        ("config.json", "preprocessor_config.json", WEIGHTS),
    ),
}
PINS = {**DEFAULTS, "timm/vgg16.tv_in1k": Pin("b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", 553, None)}


def pinned_folder(name: str) -> Path:
    """Where the hub's cache holds the model. Once it is there, the network is not asked again."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    pin = PINS[name]
    cached = [try_to_load_from_cache(name, file, revision=pin.revision) for file in pin.files]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    logging.getLogger(__name__).warning("Downloading %s (%s MB), once.", name, f"{pin.megabytes:,}")
    paths = {file: Path(hf_hub_download(name, file, revision=pin.revision)) for file in pin.files}
    with paths[WEIGHTS].open("rb") as file:
        intact = pin.sha256 in (None, hashlib.file_digest(file, "sha256").hexdigest())
    if not intact:
        paths[WEIGHTS].resolve().unlink()
        paths[WEIGHTS].unlink(missing_ok=True)  # the cache's link to it
        raise OSError("the download does not match its SHA-256, and was removed")
    return paths[WEIGHTS].parent
