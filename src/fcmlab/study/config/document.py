"""Reading a YAML file of settings safely, so that errors in it can name their line."""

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
# Indentation and separators, which hold no-break spaces if they were pasted from a web page.
PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)


class _DatesAsText(SafeConstructor):
    """Builds values by YAML 1.2, where `1e-3` is a number and `no` is text; dates stay text."""


for _tag in ("timestamp", "value"):  # `value` is YAML's tag for a bare =
    _DatesAsText.add_constructor(f"tag:yaml.org,2002:{_tag}", _DatesAsText.construct_yaml_str)


class Document:
    """A parsed YAML file. `values` holds its top-level keys, except those that are null."""

    def __init__(self, path: Path) -> None:
        """Read the file. Raises an `InputError` if it is too big, or is no valid YAML mapping."""
        check_file(path, MAX_BYTES)
        self.path = path
        reader = YAML(typ="safe", pure=True)
        reader.Constructor = _DatesAsText
        reader.max_depth = MAX_DEPTH
        try:
            text = PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), read_text(path))
            root = reader.compose(text)
            if not isinstance(root, MappingNode):
                raise InputError("expected lines of `key: value`")
            self.root = root
            items = _count_values(root, {})
            check_count(items, MAX_ITEMS, "items, with aliases", "use fewer aliases")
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
    def locating_errors(self) -> Iterator[None]:
        """Prefix an `InputError` from the block with the path, and the line of its `place`."""
        try:
            yield
        except InputError as error:
            line = self._line_of(error.place)
            where = f"{self.path}, line {line}" if line else self.path
            raise InputError(f"{where}: {error}") from None

    def _line_of(self, place: Place) -> int | None:
        """The line, from 1, of the deepest key of `place` that is in the file; None if none is.

        `place` is a path of keys and list positions, such as `("algorithms", 2, "use")`.
        """
        node: Node = self.root
        line = None
        for key in place:
            if found := _children(node).get(key):
                start, node = found
                line = start.start_mark.line + 1
        return line


def _children(node: Node) -> dict[str | int, tuple[Node, Node]]:
    """For each key or list position in `node`: the node at which it starts, and its value."""
    if isinstance(node, MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return {index: (item, item) for index, item in enumerate(node.value)}
    return {}


def _count_values(node: Node, counts: dict[int, int]) -> int:
    """Count `node` and the values in it, an alias each time it is used. Also checks the keys.

    `counts` remembers each node's count by its id. An alias inside itself raises `RecursionError`.
    """
    if id(node) not in counts:
        if isinstance(node, MappingNode):
            _check_keys(node)
        counts[id(node)] = 1 + sum(
            _count_values(child, counts) for _, child in _children(node).values()
        )
    return counts[id(node)]


def _check_keys(mapping: MappingNode) -> None:
    """Raise a `MarkedYAMLError` if a key is repeated, or is itself a list or a mapping."""
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, ScalarNode):
            raise MarkedYAMLError(problem="a key must be a word", problem_mark=key.start_mark)
        if key.value in seen:
            problem = f"the key {key.value!r} is repeated"
            raise MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        seen.add(key.value)
