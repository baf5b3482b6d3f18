"""Loading a model without its library's progress bars and advice."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_LIBRARIES = ("huggingface_hub", "transformers", "diffusers")


@contextmanager
def quietly() -> Iterator[None]:
    """For the libraries that are imported. A download keeps its bar, which shows only on a terminal."""
    from huggingface_hub import utils as hub

    def set_download_bars(shown: bool) -> None:
        if shown == hub.are_progress_bars_disabled():
            (hub.enable_progress_bars if shown else hub.disable_progress_bars)()

    shown = not hub.are_progress_bars_disabled()
    with ExitStack() as restore, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="|".join(_LIBRARIES))
        restore.callback(set_download_bars, shown)
        for name in _LIBRARIES:
            if not (switches := sys.modules.get(f"{name}.utils.logging")):
                continue
            if switches.get_verbosity() == logging.WARNING:  # any other level is the user's choice
                restore.callback(switches.set_verbosity, logging.WARNING)
                switches.set_verbosity(logging.CRITICAL)
            if name != "huggingface_hub" and switches.is_progress_bar_enabled():
                restore.callback(switches.enable_progress_bar)
                switches.disable_progress_bar()
        set_download_bars(shown)  # transformers switches them with its own
        yield
