"""HTML pages from the package's templates. Every value is escaped, so a file's name stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(loader=PackageLoader("spotlight.sheets"), autoescape=True, undefined=StrictUndefined)


def page(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode("utf-8", "backslashreplace")
