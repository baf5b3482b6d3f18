"""Fetch a ControlNet from a zip archive into the cache: whole, or not at all."""

import hashlib
import shutil
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, urldefrag
from urllib.request import urlopen

from filelock import FileLock
from huggingface_hub import cached_assets_path
from tqdm import tqdm

from shadows.errors import InputError

# Training archives also hold pickled optimiser states, which are never unpacked.
WANTED = ("controlnet/config.json", "controlnet/diffusion_pytorch_model.safetensors")
TIMEOUT_SECONDS = 60


def fetch_controlnet(url: str) -> Path:
    """The folder that `url` is unpacked in. Only the first call downloads. A `#sha256=` at its end is checked."""
    name = f"{PurePosixPath(urldefrag(url).url).stem[:64]}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    try:
        folder = cached_assets_path("spotlight", "weights", "zerocomp") / name
        if not folder.is_dir():
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():  # another process may have fetched it while this one waited
                    _install(url, folder)
    except (OSError, HTTPException, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot fetch {url}: {error}. Try again, or unpack it by hand and pass its folder."
        ) from error
    return folder


def _install(url: str, folder: Path) -> None:
    staging = Path(f"{folder}.partial")
    shutil.rmtree(staging, ignore_errors=True)  # what a killed download left
    staging.mkdir()
    try:
        address, fragment = urldefrag(url)
        _download(address, staging / "archive.zip")
        for expected in parse_qs(fragment).get("sha256", []):
            with (staging / "archive.zip").open("rb") as file:
                if (found := hashlib.file_digest(file, "sha256").hexdigest()) != expected.lower():
                    raise InputError(f"{address} has the SHA-256 {found}, not {expected}. Check both, and try again.")
        with zipfile.ZipFile(staging / "archive.zip") as archive:
            members = [name for name in archive.namelist() if name.endswith(WANTED)]
            if not all(any(name.endswith(wanted) for name in members) for wanted in WANTED):
                raise InputError(f"{url} lacks {' or '.join(WANTED)}. Pass a ZeroComp archive.")
            archive.extractall(staging / "unpacked", members)  # zipfile drops "..", roots and drives from names
        (staging / "unpacked").rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _download(url: str, path: Path) -> None:
    with (
        urlopen(url, timeout=TIMEOUT_SECONDS) as response,
        path.open("wb") as file,
        tqdm.wrapattr(response, "read", total=response.length, desc=PurePosixPath(url).name) as source,
    ):
        shutil.copyfileobj(source, file)
        if response.length:  # http.client counts it down, and takes a dropped connection for the end
            raise ConnectionError(f"the connection closed {response.length} bytes early")
