"""The entries of a study file that name an expert's map."""

from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from fcmlab.errors import InputError, unknown
from fcmlab.tables.limits import check_file
from fcmlab.validation import File, Settings


class MapFile(Settings):
    """A map that is read from a file."""

    path: File
    sheet: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def credit(self) -> str:
        return f"the file {self.path.name}"

    def files(self) -> list[Path]:
        check_file(self.path)
        return [self.path]


class ControlSource(Settings):
    """The built-in `tank`, or an expert's map with a start state and target ranges."""

    name: str
    path: File | None = None
    sheet: str | None = None
    start: dict[str, float] | list[float] | None = None
    ranges: dict[str, tuple[float, float]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("path"), str):
            return {"name": Path(given["path"]).stem} | given
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.path is None and self.name != "tank":
            raise unknown("data set", self.name, ["tank"])
        for key in ("start", "ranges"):
            if self.path and getattr(self, key) is None:
                raise InputError("a map of your own needs this key; add it", (key,))
        return self

    @property
    def credit(self) -> str:
        tank = "Ren's tank (after Parsopoulos et al.), with the numbers of FCMpy's examples"
        return f"the file {self.path.name}" if self.path else tank

    def files(self) -> list[Path]:
        return MapFile(path=self.path).files() if self.path else []
