"""An entry of a study file that names an expert's map."""

from pathlib import Path
from typing import Any

from pydantic import model_validator

from fcmlab.tables.limits import check_file
from fcmlab.validation import File, Settings


class MapFile(Settings):
    """A map that is read from a file."""

    path: File
    sheet: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        """Let a plain path stand for a mapping with the key `path`."""
        return {"path": given} if isinstance(given, str) else given

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return self.path.name

    @property
    def credit(self) -> str:
        """Words for the report that name the file."""
        return f"the file {self.path.name}"

    def files(self) -> list[Path]:
        """The map's path in a list of one. A missing, empty or oversized file is refused."""
        check_file(self.path)
        return [self.path]
