"""Every public name is typed and documented, and the examples in the docstrings run."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import fcmlab

SOURCE = Path(fcmlab.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in SOURCE.rglob("*.py")
    if ">>> " in path.read_text()
)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.testmod(import_module(module), optionflags=flags)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("name", fcmlab.__all__)
def test_public_names_are_documented(name):
    public = getattr(fcmlab, name)
    assert inspect.getdoc(public)
    if inspect.isfunction(public):
        for section in ("Parameters", "Examples"):
            assert f"{section}\n---" in inspect.getdoc(public)
        assert "return" in public.__annotations__
