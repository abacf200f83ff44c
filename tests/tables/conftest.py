import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text to a file, byte for byte."""

    def save(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return save
