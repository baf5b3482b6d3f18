"""Profiles for the files that name their colour space and embed none."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Interop
from PIL.ExifTags import Base as Tag

from shadows.errors import InputError
from spotlight.io.spaces import DISPLAY_P3, REC709, REC2020, adobe_rgb_profile, profile

_D65 = REC709[6:]
_SMPTE_170 = (0.630, 0.340, 0.310, 0.595, 0.155, 0.070, *_D65)
# ITU-T H.273, table 2. Codes 0 to 3 are Rec. 709, unspecified or reserved.
_PRIMARIES = {
    **dict.fromkeys(range(4), REC709),
    4: (0.67, 0.33, 0.21, 0.71, 0.14, 0.08, 0.310, 0.316),
    5: (0.64, 0.33, 0.29, 0.60, 0.15, 0.06, *_D65),
    6: _SMPTE_170,
    7: _SMPTE_170,
    8: (0.681, 0.319, 0.243, 0.692, 0.145, 0.049, 0.310, 0.316),
    9: REC2020,
    11: (*DISPLAY_P3[:6], 0.314, 0.351),
    12: DISPLAY_P3,
    22: (0.630, 0.340, 0.295, 0.605, 0.155, 0.077, *_D65),
}
# Table 3. The video curves are shown as sRGB, as browsers show them.
_GAMMAS = {**dict.fromkeys((0, 1, 2, 3, 6, 7, 11, 12, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0}


def coded_profile(primaries: int, transfer: int, label: object) -> bytes | None:
    """For the code points of AVIF, HEIC and PNG. None is sRGB."""
    if transfer in (16, 18):
        raise InputError(f"{label} is PQ or HLG video HDR, which is not supported. Export it as EXR or as an SDR file.")
    if primaries not in _PRIMARIES or transfer not in _GAMMAS:
        raise InputError(
            f"{label} has colour primaries {primaries} and transfer curve {transfer}, which are not supported. "
            "Export it as sRGB, or with an ICC profile."
        )
    chromaticities, gamma = _PRIMARIES[primaries], _GAMMAS[transfer]
    return None if chromaticities == REC709 and gamma is None else profile(chromaticities, gamma)


def png_profile(info: Mapping[str, Any]) -> bytes | None:
    """From the gAMA and cHRM chunks, under Pillow's names."""
    white_first = info.get("chromaticity")
    primaries = (*white_first[2:], *white_first[:2]) if white_first and all(white_first[1::2]) else REC709
    gamma = info.get("gamma")
    # Many writers tag sRGB pixels with gamma 1/2.2.
    curve = 1 / gamma if gamma and abs(gamma - 1 / 2.2) > 0.005 else None
    return None if curve is None and np.allclose(primaries, REC709, atol=1e-3) else profile(primaries, curve)


def camera_profile(exif: Image.Exif) -> bytes | None:
    """A camera set to Adobe RGB marks the file "uncalibrated", under the DCF rule "R03". Some write a 2 instead."""
    shot = exif.get_ifd(IFD.Exif)
    rule = exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) if IFD.Interop in shot else None
    space = shot.get(Tag.ColorSpace)
    return adobe_rgb_profile() if space == 2 or (space != 1 and rule == "R03") else None
