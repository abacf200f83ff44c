"""The entries of a study file's `datasets`, each a built-in set or a file of the user's."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import NonNegativeInt, model_validator

from fcmlab.datasets.built_in import SERIES, TABLES, DataSet
from fcmlab.errors import InputError, unknown_word_error
from fcmlab.tables.limits import check_file
from fcmlab.tables.options import Column, Columns, ReadOptions
from fcmlab.tables.recording import Recording, as_recording
from fcmlab.validation import File

BUILT_IN = {name: data_set.summary for name, data_set in (SERIES | TABLES).items()}


class DataEntry(ReadOptions):
    """One entry of `datasets`: a built-in set by its name, or a user's file by its path."""

    built_in: ClassVar[dict[str, DataSet]]

    name: str
    path: File | None = None
    """The file, relative to the study file."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        """Turn text into a mapping: a `path` if it has a file extension, and otherwise a `name`.

        A file's name defaults to its stem, such as `a` for `a.csv.gz`.
        """
        if isinstance(given, str):
            given = {"path": given} if Path(given).suffix else {"name": given}
        if isinstance(given, dict) and isinstance(given.get("path"), str | Path):
            unpacked = re.sub(r"\.(gz|bz2|xz|zip)$", "", str(given["path"]))
            given = {"name": Path(unpacked).stem} | given
        if isinstance(given, dict) and type(given.get("name")) is int:
            given = given | {"name": str(given["name"])}
        return given

    @model_validator(mode="after")
    def _check_built_in(self) -> Self:
        """Without a path, require a built-in name, and no option but `columns` and `perturbed`."""
        if self.path is None:
            if self.name not in self.built_in:
                raise unknown_word_error("data set", self.name, self.built_in)
            keys = [*self.model_dump(exclude={"name", "columns", "perturbed"}, exclude_none=True)]
            if keys:
                raise InputError("this key is for a file of your own; add `path`", (keys[0],))
        return self

    @property
    def data_set(self) -> DataSet:
        """The built-in `DataSet`, or for a user's file a new one that credits that file."""
        if self.path is None:
            return self.built_in[self.name]
        return DataSet(self.name, f"the file {self.path.name}")

    @property
    def credit(self) -> str:
        """Where the data come from, for a report."""
        return self.data_set.credit

    def files(self) -> list[Path]:
        """The files that the data come from, downloaded if need be."""
        if self.path is None:
            return [file.locate() for file in self.data_set.files]
        check_file(self.path)
        return [self.path]

    def values(self) -> Any:
        """Read the data as a Series or a DataFrame, or generate a synthetic series as an array."""
        if files := self.files():
            return self.model_copy(update=self.data_set.reading)._read(files[0])
        from fcmlab.datasets import synthetic

        return getattr(synthetic, self.name)()

    def load(self) -> Recording:
        """Read the data as a `Recording`, without the rows that have a missing value.

        It is an error if that removes over half of the transitions.
        """
        return as_recording(self.values())

    def _read(self, path: Path) -> Any:
        """Read the file with this entry's options, as a Series or a DataFrame."""
        raise NotImplementedError


class SeriesSource(DataEntry):
    """One column of numbers over time."""

    built_in = SERIES

    column: Column | None = None
    """The column's name, or its position from 1."""

    def load(self) -> Recording:
        """As `DataEntry.load`, but the series last read is cached until its file changes."""
        stats = (file.stat() for file in self.files())
        return _load_cached(self, tuple((stat.st_mtime_ns, stat.st_size) for stat in stats))

    def _read(self, path: Path) -> Any:
        from fcmlab.tables.frames import parse_series

        return parse_series(path, self.column, self)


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
        """The file of data, and then that of the true network if there is one."""
        if self.network is None:
            return super().files()
        check_file(self.network)
        return [*super().files(), self.network]

    def network_file(self) -> Path | None:
        """The map file with the true network, if there is one."""
        return self.network if self.path else self.files()[1]

    def _read(self, path: Path) -> Any:
        from fcmlab.tables.frames import parse_table

        return parse_table(path, self.columns, self)


@lru_cache(maxsize=1)
def _load_cached(source: SeriesSource, stamps: object) -> Recording:
    """Load a series. `stamps`, its files' times and sizes, makes a changed file load again."""
    return DataEntry.load(source)
