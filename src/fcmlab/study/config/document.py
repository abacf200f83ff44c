"""A YAML file of settings, read safely, whose faults name their line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from fcmlab.errors import InputError, Place
from fcmlab.tables.cells import read_text
from fcmlab.tables.limits import check_count, check_file

MAX_BYTES = 200_000
MAX_ITEMS = 100_000
MAX_DEPTH = 50
PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)  # no-break, from a web page


class _Constructor(SafeConstructor):
    """YAML 1.2, in which `1e-3` is a number and `no` is text. Here a date is text too."""


for _tag in ("timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_yaml_str)


class Document:
    """A YAML file of settings. `values` holds the keys that have a value."""

    def __init__(self, path: Path) -> None:
        check_file(path, MAX_BYTES)
        self.path = path
        reader = YAML(typ="safe", pure=True)
        reader.Constructor, reader.max_depth = _Constructor, MAX_DEPTH
        try:
            text = PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), read_text(path))
            root = reader.compose(text)
            if not isinstance(root, MappingNode):
                raise InputError("expected lines of `key: value`")
            self.root = root
            check_count(_size(root, {}), MAX_ITEMS, "items, with aliases", "use fewer aliases")
            given: dict[str, Any] = reader.constructor.construct_document(root)
        except (MaxDepthExceededError, RecursionError):
            raise InputError(f"{path}: nested too deeply, or an alias holds itself") from None
        except MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = "; indent with spaces" if r"'\t'" in str(error.problem) else ""
            raise InputError(
                f"{path}, line {line}: not valid YAML: {error.problem}{advice}"
            ) from None
        except (YAMLError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None
        self.values = {key: value for key, value in given.items() if value is not None}

    @contextmanager
    def placing(self) -> Iterator[None]:
        """An `InputError` in the block names the file, and the line that its place leads to."""
        try:
            yield
        except InputError as error:
            line = self._line(error.place)
            where = f"{self.path}, line {line}" if line else self.path
            raise InputError(f"{where}: {error}") from None

    def _line(self, place: Place) -> int | None:
        """The line of the deepest part of `place` that the file holds."""
        node: Node = self.root
        line = None
        for key in place:
            if found := _children(node).get(key):
                start, node = found
                line = start.start_mark.line + 1
        return line


def _children(node: Node) -> dict[str | int, tuple[Node, Node]]:
    """For each key or position, the node that starts it and the node of its value."""
    if isinstance(node, MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return {index: (item, item) for index, item in enumerate(node.value)}
    return {}


def _size(node: Node, sizes: dict[int, int]) -> int:
    """How many items `node` expands to, found without expanding it. Refuses a repeated key."""
    if id(node) not in sizes:
        if isinstance(node, MappingNode):
            _check_keys(node)
        sizes[id(node)] = 1 + sum(_size(child, sizes) for _, child in _children(node).values())
    return sizes[id(node)]


def _check_keys(mapping: MappingNode) -> None:
    """Refuse a key that is repeated, or that is itself a list or a mapping."""
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, ScalarNode):
            raise MarkedYAMLError(problem="a key must be a word", problem_mark=key.start_mark)
        if key.value in seen:
            problem = f"the key {key.value!r} is repeated"
            raise MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        seen.add(key.value)
