"""The subcommand that answers HTTP requests."""

import os
from importlib.util import find_spec

from shadows.errors import InputError
from spotlight.cli.flags import table_command
from spotlight.io import cells
from spotlight.io.checks import checked_integer, checked_number
from spotlight.options import Option
from spotlight.serving.fields import OWNERS
from spotlight.text.options import OPTIONS, Values

_SERVICE = {
    "host": Option(cells.text, "ADDRESS", "Any but loopback needs a token.", default="127.0.0.1"),
    "port": Option(cells.integer, "NUMBER", "0 takes any free port.", default=8000),
    "token": Option(
        cells.text, "TEXT", "What clients must send. Better set as SPOTLIGHT_TOKEN, which ps does not show."
    ),
    "queue": Option(cells.integer, "COUNT", "How many requests may wait. Further ones get 503.", default=16),
    "megapixels": Option(cells.number, "NUMBER", "The largest picture taken.", default=50),
}


@table_command(groups={"Service": _SERVICE, "Models": {"flat_ground": OPTIONS["flat_ground"], **OWNERS}})
def serve(values: Values) -> None:
    """Answer POST /relight over HTTP, for back ends."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise InputError("The service is an extra. Install it with: pip install 'spotlight-relight[serve]'")
    host, port, token, queue, megapixels = (values.pop(name, option.default) for name, option in _SERVICE.items())
    port, queue = checked_integer("--port", port, 0, 65535), checked_integer("--queue", queue, 0, 1000)
    megapixels = checked_number("--megapixels", megapixels, 0.001, 200)
    from spotlight.server import app, worker

    app.serve(worker.Worker(values, megapixels), port, queue, host, token or os.environ.get("SPOTLIGHT_TOKEN"))
