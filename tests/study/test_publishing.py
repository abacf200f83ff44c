"""Copying a study's outputs to its folder without harming the user's files."""

from pathlib import Path

import pytest

from fcmlab.errors import InputError
from fcmlab.files import files_under
from fcmlab.pipeline.publishing import output_folder, publish
from fcmlab.study.storage.manifest_file import altered_outputs, read_manifest

MANIFEST = {"format_version": 1, "fcmlab": "1", "runs": {"failed": 0}}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def put(tmp_path, out):
    """A function that publishes files of the given names, each holding `text`, to `out`."""

    def put(text, *names, overwrite=False):
        (tmp_path / "source").write_text(text)
        files = dict.fromkeys(names, tmp_path / "source")
        publish(files, MANIFEST, output_folder(out, tmp_path / "work"), overwrite)

    return put


def contents(folder):
    """The text of each of a folder's files but the manifest, by name."""
    files = files_under(folder).items()
    return {name: path.read_text() for name, path in files if name != "manifest.json"}


def test_new_outputs_replace_old_ones_and_spare_the_users_files(put, out):
    put("old", "index.html", "figures/a.svg")
    (out / "figures/mine.svg").write_text("mine")
    put("new", "index.html", "figures/b.svg")
    expected = {"index.html": "new", "figures/b.svg": "new", "figures/mine.svg": "mine"}
    assert contents(out) == expected
    with pytest.raises(InputError, match="not as fcmlab left it"):
        put("newer", "index.html", "figures/mine.svg")
    assert contents(out) == expected


@pytest.mark.parametrize("name", ["README.md", "manifest.json"])
def test_a_folder_of_someone_elses_is_refused(put, out, name):
    out.mkdir()
    (out / name).write_text("{}")
    with pytest.raises(InputError, match="fcmlab"):
        put("new", "index.html")
    assert [path.name for path in out.iterdir()] == [name]


@pytest.mark.parametrize("step", range(5))
def test_an_interruption_at_any_step_is_mended_by_a_rerun(put, out, monkeypatch, step):
    put("old", "a", "b")
    steps, replace = iter(range(99)), Path.replace

    def faltering(path, target):
        if next(steps) == step:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", faltering)
    with pytest.raises(KeyboardInterrupt):
        put("new", "b", "c")
    if step < 2:  # nothing has moved yet
        assert contents(out) == {"a": "old", "b": "old"}
    put("new", "b", "c")
    assert contents(out) == {"b": "new", "c": "new"}
    assert not altered_outputs(out, read_manifest(out))


def test_edited_files_are_replaced_only_on_request_and_never_removed(put, out):
    put("old", "README.md", "figures/a.svg")
    for name in ("README.md", "figures/a.svg"):
        (out / name).write_text("edited")
    with pytest.raises(InputError, match=r"README\.md is not as fcmlab left it.*--overwrite"):
        put("new", "README.md")
    assert contents(out) == {"README.md": "edited", "figures/a.svg": "edited"}
    put("new", "README.md", overwrite=True)
    assert contents(out) == {"README.md": "new", "figures/a.svg": "edited"}
