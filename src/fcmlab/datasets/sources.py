"""One entry of a study's `datasets`: a built-in set, or a file of the user's."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import NonNegativeInt, model_validator

from fcmlab.datasets.built_in import SERIES, TABLES, DataSet
from fcmlab.errors import InputError, unknown
from fcmlab.tables.limits import check_file
from fcmlab.tables.options import Column, Columns, ReadOptions
from fcmlab.tables.recording import Recording, as_recording
from fcmlab.validation import File

BUILT_IN = {name: data_set.summary for name, data_set in (SERIES | TABLES).items()}


class DataEntry(ReadOptions):
    """A bare word names a built-in set. A file's name defaults to its stem."""

    built_in: ClassVar[dict[str, DataSet]]

    name: str
    path: File | None = None
    """The file, relative to the study file."""

    @model_validator(mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        """Expand a bare word or path, and name a file after its stem."""
        if isinstance(given, str):
            given = {"path": given} if Path(given).suffix else {"name": given}
        if isinstance(given, dict) and isinstance(given.get("path"), str | Path):
            unpacked = re.sub(r"\.(gz|bz2|xz|zip)$", "", str(given["path"]))
            given = {"name": Path(unpacked).stem} | given
        if isinstance(given, dict) and type(given.get("name")) is int:
            given = given | {"name": str(given["name"])}
        return given

    @model_validator(mode="after")
    def _known(self) -> Self:
        """Without a path, the name must be built in and reading options make no sense."""
        if self.path is None:
            if self.name not in self.built_in:
                raise unknown("data set", self.name, self.built_in)
            for key in self.model_dump(exclude={"name", "columns", "perturbed"}, exclude_none=True):
                raise InputError("this key is for a file of your own; add `path`", (key,))
        return self

    @property
    def data_set(self) -> DataSet:
        """What is known about the data: of a user's file, only its name."""
        if self.path is None:
            return self.built_in[self.name]
        return DataSet(self.name, f"the file {self.path.name}")

    @property
    def credit(self) -> str:
        return self.data_set.credit

    def files(self) -> list[Path]:
        """The files that the data come from, downloaded if need be."""
        if self.path is None:
            return [file.locate() for file in self.data_set.files]
        check_file(self.path)
        return [self.path]

    def values(self) -> Any:
        """As `read_series` or `read_table` gives them; an array for a synthetic series."""
        if files := self.files():
            return self.model_copy(update=self.data_set.reading)._read(files[0])
        from fcmlab.datasets import synthetic

        return getattr(synthetic, self.name)()

    def load(self) -> Recording:
        return as_recording(self.values())

    def _read(self, path: Path) -> Any:
        raise NotImplementedError


class SeriesSource(DataEntry):
    """One scalar series."""

    built_in = SERIES

    column: Column | None = None
    """The column's name, or its position from 1."""

    def load(self) -> Recording:
        """The last series stays loaded until its file changes; many cases in a row share it."""
        stats = (file.stat() for file in self.files())
        return _loaded(self, tuple((stat.st_mtime_ns, stat.st_size) for stat in stats))

    def _read(self, path: Path) -> Any:
        from fcmlab.tables.frames import series_of

        return series_of(path, self.column, self)


class TableSource(DataEntry):
    """A table whose columns are concepts."""

    built_in = TABLES

    columns: Columns | None = None
    """Names, or positions from 1; by default, every column of numbers that is not a time."""
    network: File | None = None
    """A map file with the true network, to score against."""
    perturbed: NonNegativeInt | None = None
    """The number of steps at the start of each run during which the system is perturbed."""

    def files(self) -> list[Path]:
        if self.network is None:
            return super().files()
        check_file(self.network)
        return [*super().files(), self.network]

    def network_file(self) -> Path | None:
        """The map file with the true network, if there is one."""
        return self.network if self.path else self.files()[1]

    def _read(self, path: Path) -> Any:
        from fcmlab.tables.frames import table_of

        return table_of(path, self.columns, self)


@lru_cache(maxsize=1)
def _loaded(source: SeriesSource, stamps: object) -> Recording:
    """Cached by `stamps`, the times and sizes of the files."""
    return DataEntry.load(source)
