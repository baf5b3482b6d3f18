"""One scene under a range of one or two settings."""

from typing import TYPE_CHECKING

from shadows.lazy import lazy_names

if TYPE_CHECKING:
    from spotlight.sweep.formats import Sweep
    from spotlight.sweep.run import sweep

__all__ = ["Sweep", "sweep"]
__getattr__ = lazy_names(__name__, {"Sweep": "formats", "sweep": "run"})
