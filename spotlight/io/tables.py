"""Configs and manifests as people and spreadsheets save them, and reports that spreadsheets open safely."""

from __future__ import annotations

import csv
import difflib
import io
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import yaml

from shadows.errors import InputError
from shadows.files import PathLike, as_path, existing_file, one_line
from spotlight.io.cells import text
from spotlight.io.destination import atomic_write

# Names alone, or each with a converter: one from `cells`, `Path` for a file relative to the table, or None.
KnownKeys = Collection[str] | Mapping[str, Callable[[Any], Any] | None]

MANIFEST_SUFFIXES = (".csv", ".tsv", ".yaml", ".yml")
NEAR_MISS = 0.75  # difflib's likeness; one wrong letter in four
# With its aliases written out, a YAML file may hold so many values, and so many more for each of its bytes.
MOST_VALUES, VALUES_A_BYTE = 10_000, 10

# Text that a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@'].*|[\t\r].*|[\s$€£(]*[.,]?\d[\d\s.,:/%)-]*(e[+-]?\d+|[ap]m)?|true|false"
    r"|(?=.*\d)[\d\s/-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s/-]*\d*",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    values: dict[str, Any]  # by the spelling in `known_keys`; empty cells are left out

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"


def read_config(path: PathLike, known_keys: KnownKeys) -> dict[str, Any]:
    """A YAML mapping. Keys match in any case, with spaces or hyphens for underscores."""
    path = existing_file(path)
    with _yaml(path) as (loader, root):
        return {} if root is None else _mapping(loader, root, path, known_keys)


def read_manifest(path: PathLike, known_keys: KnownKeys, remarks: bool = False) -> list[Row]:
    """A CSV table, or a YAML list of mappings. A CSV value with no converter stays text.

    With `remarks`, keys that are like no known one are the user's own, and are passed over.
    """
    path, passed = existing_file(path), list[str]() if remarks else None
    if path.suffix.lower() not in MANIFEST_SUFFIXES:
        raise InputError(f"{path} is not a manifest. Save it as CSV UTF-8 (.csv) or as YAML (.yaml).")
    if path.suffix.lower() in (".csv", ".tsv"):
        rows = _csv_rows(path, known_keys, passed)
    else:
        with _yaml(path) as (loader, root):
            if not isinstance(root, yaml.SequenceNode):
                raise InputError(f"{path} is not a list. Start each entry with a dash, as in '- image: a.png'.")
            rows = [Row(path, _line(node), _mapping(loader, node, path, known_keys, passed)) for node in root.value]
    if not rows:
        raise InputError(f"{path} has no entries. Add one for each picture.")
    if passed:
        logging.getLogger(__name__).warning(
            "%s: these name no option, and are passed over: %s.", path, ", ".join(passed)
        )
    return rows


def write_csv(path: PathLike, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> Path:
    """Text that a spreadsheet would evaluate gets a leading apostrophe, which `read_manifest` removes."""

    def cell(value: Any) -> Any:
        if value is None or isinstance(value, Real):
            return value
        return f"'{value}" if _NOT_TEXT.fullmatch(str(value)) else value

    rows = list(rows)
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    stream = io.StringIO()
    csv.writer(stream).writerows([map(cell, columns), *([cell(row.get(key)) for key in columns] for row in rows)])
    # Without the byte-order mark, Excel misreads accents.
    return atomic_write(path, stream.getvalue().encode("utf-8-sig", "backslashreplace"))


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]+", "_", key.strip().lstrip("-").casefold())


def _known(
    written: str, known_keys: KnownKeys, seen: Collection[str], where: str, passed: list[str] | None
) -> str | None:
    """None for a remark, which is added to `passed`. Without that list there are no remarks."""
    spellings = {_plain(key): key for key in known_keys}
    key = spellings.get(_plain(written))
    if key is None:
        missed = _near_misses(_plain(written), tuple(spellings))
        if passed is not None and (written.startswith("#") or not missed):
            passed += {repr(written[:60])} - {*passed}
            return None
        nearest = missed or difflib.get_close_matches(_plain(written), spellings, n=1)
        fix = f"Did you mean {spellings[nearest[0]]!r}?" if nearest else f"Use one of: {', '.join(sorted(known_keys))}."
        own = "" if passed is None else f" Or name it {'#' + written[:60]!r} to keep it as a remark."
        raise InputError(f"{where}: {written[:60]!r} is not a known key. {fix}{own}")
    if key in seen:
        raise InputError(f"{where}: {key!r} is given twice. Remove one.")
    return key


@cache
def _near_misses(key: str, known: tuple[str, ...]) -> list[str]:
    """Misspelt, with its letters swapped, or with more words, as in "softness (degrees)" or "mask file"."""
    longer = [each for each in known if re.match(rf"{re.escape(each)}(?![a-z])", key) or sorted(each) == sorted(key)]
    return difflib.get_close_matches(key, known, n=1, cutoff=NEAR_MISS) or longer


def _converter(key: str, known_keys: KnownKeys) -> Callable[[Any], Any] | None:
    return known_keys[key] if isinstance(known_keys, Mapping) else None


def _converted(key: str, value: Any, known_keys: KnownKeys, path: Path, line: int) -> Any:
    convert = _converter(key, known_keys)
    try:
        if convert is Path:
            return path.parent / as_path(text(value).replace("\\", "/"))
        return convert(value) if convert else value
    except ValueError as error:
        raise InputError(f"{path}, line {line}: {key} cannot be {value!r}. {one_line(error)}.") from None


def _csv_rows(path: Path, known_keys: KnownKeys, passed: list[str] | None) -> list[Row]:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    lines = io.StringIO(content).readlines()
    start, delimiter = _find_header(lines, known_keys)
    records = _records(lines, start, delimiter, path)
    _, titles = next(records, (0, []))
    keys: list[str | None] = []  # None for a column of remarks
    for title in titles:
        keys.append(title and _known(title, known_keys, [*filter(None, keys)], f"{path}, line {start + 1}", passed))

    rows = []
    for line, cells in records:
        if cells in (titles, ["```"]):
            continue  # repeated where two tables were joined, or copied with a code block's end
        values = {}
        for column, cell in enumerate(cells):
            key = keys[column] if column < len(keys) else ""
            if not cell or key is None:
                continue
            if not key:
                raise InputError(
                    f"{path}, line {line}: {cell!r} is in a column with no heading. "
                    f"Add the heading, or put quotes round a value that contains {delimiter!r}."
                )
            value = cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell[1:]) else cell
            values[key] = _converted(key, value, known_keys, path, line)
        if values:
            rows.append(Row(path, line, values))
    return rows


def _find_header(lines: list[str], known_keys: KnownKeys) -> tuple[int, str]:
    """The line and the delimiter that show the most known keys; whatever is above is a title."""
    known = {_plain(key) for key in known_keys}

    def score(candidate: tuple[int, str]) -> tuple[int, bool]:
        cells = [_plain(cell.strip().strip('"')) for cell in lines[candidate[0]].split(candidate[1])]
        return len(known.intersection(cells)), any(cells)

    candidates = [(number, delimiter) for number in range(min(len(lines), 50)) for delimiter in ",;\t|"]
    return max(candidates, key=score, default=(0, ","))


def _records(lines: list[str], start: int, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line on which each row begins, and its cells. Blank rows are skipped."""
    # Stripped, because strict parsing refuses spaces after a closing quote.
    body = (line.rstrip(" \n") + "\n" for line in lines[start:])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line} is not valid CSV ({error}). Check its quotes.") from None


class _Loader(yaml.SafeLoader):
    """Reads numbers as YAML 1.2 does: 1e-3 is a number, 010 is ten, and 60:35 and dates are text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        if kind is not yaml.ScalarNode or not implicit[0]:
            return tag
        if re.fullmatch(r"[+-]?\d[\d_]*", value):
            return "tag:yaml.org,2002:int"
        if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", value):
            return "tag:yaml.org,2002:float"
        return self.DEFAULT_SCALAR_TAG if re.match(r"[+-]?\d", value) else tag


_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value.replace("_", "")))


@contextmanager
def _yaml(path: Path) -> Iterator[tuple[_Loader, yaml.Node | None]]:
    content = path.read_bytes()
    try:
        loader = _Loader(content)
        root, most = loader.get_single_node(), MOST_VALUES + VALUES_A_BYTE * len(content)
        if root is not None and _written_out(root, {}) > most:
            raise InputError(f"{path} has aliases that stand for over {most:,} values. Nest fewer of them.")
        yield loader, root
    except yaml.MarkedYAMLError as error:
        where = f"{path}, line {error.problem_mark.line + 1}" if error.problem_mark else path
        pasted = "\N{NO-BREAK SPACE}".encode() in content
        fix = "Replace its no-break spaces with plain ones" if pasted else "Check its quotes; indent with spaces"
        raise InputError(f"{where} is not valid YAML ({error.problem}). {fix}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path} has a value that contains itself. Remove the alias.") from None


def _written_out(node: yaml.Node, counted: dict[yaml.Node, int]) -> int:
    """How many values it holds, with each alias counted wherever it is used."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if node not in counted:
        parts = node.value if isinstance(node, yaml.SequenceNode) else [each for pair in node.value for each in pair]
        counted[node] = 1 + sum(_written_out(part, counted) for part in parts)
    return counted[node]


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _mapping(
    loader: _Loader, node: yaml.Node, path: Path, known_keys: KnownKeys, passed: list[str] | None = None
) -> dict[str, Any]:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{path}, line {_line(node)}: expected 'key: value' lines, with a space after each colon.")
    own = {id(key) for key, _ in node.value}
    loader.flatten_mapping(node)  # entries merged in by "<<" come first, and may be overridden
    values: dict[str, Any] = {}
    seen: set[str] = set()
    for key_node, value_node in node.value:
        key = _known(str(_as_written(key_node)), known_keys, seen, f"{path}, line {_line(key_node)}", passed)
        if key is None:
            continue
        if id(key_node) in own:
            seen.add(key)
        if value_node.tag.endswith(":null"):
            values.pop(key, None)
        elif _converter(key, known_keys):
            values[key] = _converted(key, _as_written(value_node), known_keys, path, _line(key_node))
        else:
            values[key] = loader.construct_object(value_node, deep=True)
    return values


def _as_written(node: yaml.Node) -> Any:
    """Scalars as their text, so that a converter treats YAML and CSV alike, and a file named 007 keeps its zeros."""
    if isinstance(node, yaml.MappingNode):
        return {str(_as_written(key)): _as_written(value) for key, value in node.value}
    return [_as_written(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else node.value
