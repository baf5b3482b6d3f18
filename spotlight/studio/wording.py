"""Our messages in the page's terms. They are written for Python and the command, and name keywords and flags."""

import re

from spotlight.serving.fields import FIELDS

# What to say in place of a sentence of advice that matches.
_ADVICE = {
    r"flat[_-]ground": "Switch on Flat ground to work with no download.",
    r"mask=.*no download": "Use a mask to work with no download.",
    r"mask=|point=|pass a point": "Click the object, draw a box round it, or use a mask.",
    r"pass a mask of both": "To relight that too, click it.",
    r"pass a mask": "Check it with the Object tool, or use a mask.",
    r"model's folder": "Drop the model together with its side files, or drop its whole folder.",
    r"RGBA picture": "Insert a picture with transparency, or a 3D model.",
    r"Paint the shadow white": "Paint only where the shadow should fall.",
}
_SUBJECTS = {"shadow": "The drawing", "mask": "The selection", "pad": "The margin", "at": "The place"}
_KEYWORD = re.compile(r"\b[a-z_]+=|(?<!\w)--[a-z]|\w\(\)")
_NAMES = re.compile(rf"(?<![\w/.'])({'|'.join(name for name in FIELDS if '_' in name)})(?![\w/]|\.\w)")


def for_the_page(message: str) -> str:
    message = re.sub(r" \([A-Z]\w*(Error|Exception)\)", "", message)
    cause, *advice = re.split(r"(?<=[.?]) (?=[A-Z])", message)
    # The cause may begin with an option's name, and with its value.
    cause = re.sub(r"^([a-z_]+)(=\S+)? (?=[a-z]+s |cannot )", lambda found: _subject(found[1]) or found[0], cause)
    return _NAMES.sub(lambda found: found[1].replace("_", " "), " ".join([cause, *filter(None, map(_advised, advice))]))


def _subject(name: str) -> str | None:
    return f"{_SUBJECTS.get(name, name.replace('_', ' ').capitalize())} " if name in FIELDS else None


def _advised(sentence: str) -> str | None:
    own = next((words for pattern, words in _ADVICE.items() if re.search(pattern, sentence, re.IGNORECASE)), None)
    return own or (None if _KEYWORD.search(sentence) else sentence)
