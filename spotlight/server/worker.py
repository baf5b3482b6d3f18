"""What the service does for one request, and once at its start."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from fastapi import Response

from shadows.errors import InputError
from spotlight import check_options, relight, sample
from spotlight.io import Picture, read_picture
from spotlight.serving.output import as_file
from spotlight.serving.scenes import Scenes
from spotlight.text.options import Values, keywords, split_keywords

WARM_UP_WIDTH, ON_THE_TEAPOT = 192, (0.5, 0.6)
# What a reply says besides the picture.
HEADERS = {
    "X-SpotLight-Lights": "A JSON list of the lights used: azimuth, elevation, softness, strength and color.",
    "X-SpotLight-Doubts": "A JSON list of short sentences on what may be wrong with the picture.",
    "X-SpotLight-Scene": "'prepared'; 'furnished' if the background was kept; 'reused' if its objects were too.",
}


class Worker:
    """For one thread at a time. `defaults` are the owner's options, which a request's own replace."""

    def __init__(self, defaults: Values, megapixels: float) -> None:
        self.defaults, self.megapixels = defaults, megapixels
        self.scenes = Scenes()

    def warm_up(self) -> None:
        """Loads each model and kernel, by relighting the sample. On flat ground nothing is downloaded."""
        options = keywords(self.defaults)
        check_options(**options)
        photo, mask = sample.sample_photo(WARM_UP_WIDTH)
        picked: Values = {"mask": mask} if options.get("flat_ground") else {"point": ON_THE_TEAPOT}
        as_file(relight(photo, (45, 35), **options | picked), {})
        placed: Values = {"insert": sample.sample_model(), "at": sample.AT, "estimator": None}
        as_file(relight(sample.sample_room(WARM_UP_WIDTH).image, (45, 35), **options | placed), {"format": "jpg"})

    def answer(self, image: Path, values: Values) -> Response:
        once, each = split_keywords(keywords(self.defaults | values))

        def read(path: Path) -> Picture:
            picture = read_picture(path)
            self._check_size(path, picture.width, picture.height)
            margins = 2 * round(
                max(picture.width, picture.height) * (0 if once.get("pad") == "auto" else once.get("pad", 0))
            )
            self._check_size("The result", *once.get("canvas", (picture.width + margins, picture.height + margins)))
            return picture

        result = relight(self.scenes.prepared(image, read, **once), **each)
        # The frame may have grown round the shadow. Nothing is painted yet.
        self._check_size("The result", result.picture.width, result.picture.height)
        lights = json.dumps([asdict(light) for light in result.lights])
        facts = lights, json.dumps(result.doubts), self.scenes.last_work
        data, kind = as_file(result, values)
        return Response(data, media_type=kind, headers=dict(zip(HEADERS, facts, strict=True)))

    def _check_size(self, label: object, width: int, height: int) -> None:
        if width * height > 1e6 * self.megapixels:
            raise InputError(
                f"{label} is {width}×{height}, over this service's {self.megapixels:g} MP. Make it smaller."
            )
