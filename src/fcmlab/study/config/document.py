"""A YAML file of settings, read safely, whose faults name their line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import yaml

from fcmlab.errors import InputError, Place
from fcmlab.tables.cells import read_text
from fcmlab.tables.limits import check_count, check_file

MAX_BYTES = 200_000
MAX_ITEMS = 100_000
PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)  # no-break, from a web page
TAG = "tag:yaml.org,2002:"


class Loader(yaml.SafeLoader):
    """Reads words as YAML 1.2 does: `1e-3` is a number, and `no` and `12:00:00` are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?",
    "merge": r"<<",
}.items():
    Loader.add_implicit_resolver(TAG + _kind, re.compile(f"(?:{_pattern})$", re.ASCII), None)
Loader.add_constructor(TAG + "int", lambda _, node: int(node.value))


class Document:
    """`values` holds the keys that have a value. An `InputError` in `placing()` gains its line."""

    def __init__(self, path: Path) -> None:
        check_file(path, MAX_BYTES)
        self.path = path
        try:
            loader = Loader(PASTED_SPACES.sub(lambda run: " " * len(run[0]), read_text(path)))
            root = loader.get_single_node()
            if not isinstance(root, yaml.MappingNode):
                raise InputError("expected lines of `key: value`")
            self.root = root
            check_count(_size(root, {}), MAX_ITEMS, "items, with aliases", "use fewer aliases")
            given: dict[str, Any] = loader.construct_document(root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = "; indent with spaces" if r"'\t'" in str(error.problem) else ""
            raise InputError(
                f"{path}, line {line}: not valid YAML: {error.problem}{advice}"
            ) from None
        except RecursionError:
            raise InputError(f"{path}: nested too deeply, or an alias holds itself") from None
        except (yaml.YAMLError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None
        self.values = {key: value for key, value in given.items() if value is not None}

    @contextmanager
    def placing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            line = self._line(error.place)
            raise InputError(f"{self.path}{f', line {line}' if line else ''}: {error}") from None

    def _line(self, place: Place) -> int | None:
        """The line of the deepest part of `place` that the file holds."""
        node: yaml.Node = self.root
        line = None
        for key in place:
            if found := _children(node).get(key):
                start, node = found
                line = start.start_mark.line + 1
        return line


def _children(node: yaml.Node) -> dict[str | int, tuple[yaml.Node, yaml.Node]]:
    """For each key or position, the node that starts it and the node of its value."""
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {index: (item, item) for index, item in enumerate(node.value)}
    return {}


def _size(node: yaml.Node, sizes: dict[int, int]) -> int:
    """How many items `node` expands to, found without expanding it. Refuses a repeated key."""
    if id(node) not in sizes:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            plain = isinstance(key, yaml.ScalarNode)
            if not plain or key.value in seen:
                problem = f"the key {key.value!r} is repeated" if plain else "a key must be a word"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        sizes[id(node)] = 1 + sum(_size(child, sizes) for _, child in _children(node).values())
    return sizes[id(node)]
