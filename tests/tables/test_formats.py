"""Workbooks, Parquet, NetCDF and objects in memory; and the limits on all files."""

import gc
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fcmlab import InputError, read_series, read_table
from fcmlab.tables import limits

DAYS = pd.date_range("2020-01-01", periods=20, name="time")
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)).round(9), DAYS, ["a", "b"])
WRITERS = {
    "data.XLSX": lambda path: TABLE.to_excel(path, startrow=2, startcol=1, engine="openpyxl"),
    "index.parquet": TABLE[::-1].to_parquet,
    "column.parquet": TABLE.reset_index().to_parquet,
    "variables.nc": lambda path: TABLE.to_xarray().to_netcdf(path, engine="h5netcdf"),
    "classic.nc": lambda path: TABLE.to_xarray().to_netcdf(path, engine="scipy"),
    "stations.nc": lambda path: xr.DataArray(TABLE.T).to_netcdf(path, engine="h5netcdf"),
}


def assert_same(read):
    assert read.index.tolist() == DAYS.tolist()
    assert read.to_dict("list") == TABLE.to_dict("list")


@pytest.mark.parametrize("name", WRITERS)
def test_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_same(read_table(tmp_path / name))


def test_objects_in_memory():
    as_text = TABLE.reset_index().astype({"time": str})
    for given in (TABLE, TABLE.sample(frac=1, random_state=0), as_text, as_text.set_index("time")):
        assert_same(read_table(given))
    assert read_series([3.5, 1, 2]).tolist() == [3.5, 1, 2]
    assert read_series(TABLE.to_numpy(), 2).tolist() == TABLE["b"].tolist()


def test_several_sheets_are_asked_about(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        (TABLE + 1).to_excel(book, sheet_name="Old")
        TABLE.to_excel(book, sheet_name="New")
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        read_table(path)
    assert_same(read_table(path, sheet="new"))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.nc", "a.xls"])
def test_damaged_files(saved, name):
    with pytest.raises(InputError, match=name):
        read_series(saved("1\n2\n3\n", name))
    assert gc.isenabled()


def test_a_series_wrapped_along_the_rows_of_a_workbook(tmp_path):
    rows = pd.DataFrame([[1.5, 2.5, 3.5], [4.5, None, 6.5], [7.5, 8.5, None]])
    rows.to_excel(path := tmp_path / "a.xlsx", header=False, index=False)
    expected = [1.5, 2.5, 3.5, 4.5, np.nan, 6.5, 7.5, 8.5]
    np.testing.assert_array_equal(read_series(path, wrapped=True), expected)


def test_a_workbook_that_expands_without_bound(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, True, 1) as book:
        book.writestr("xl/sharedStrings.xml", bytes(limits.MAX_DOCUMENT_BYTES + 1))
    with pytest.raises(InputError, match="unzipped bytes"):
        read_series(path)


def test_a_netcdf_file_that_declares_a_vast_variable(tmp_path):
    import h5netcdf

    with h5netcdf.File(path := tmp_path / "a.nc", "w") as file:
        file.dimensions = {"time": 10**11}
        for name in ("time", "x"):
            file.create_variable(name, ("time",), float, chunks=(1000,))
    with pytest.raises(InputError, match="over the limit"):
        read_series(path)


def test_a_netcdf_file_with_a_single_time(tmp_path):
    import xarray as xr

    levels = xr.DataArray(
        [[1.5, 2.5]], {"time": pd.to_datetime(["2020-01-01"]), "station": ["a", "b"]}, name="level"
    )
    levels.to_netcdf(path := tmp_path / "a.nc")
    assert read_table(path).to_dict("list") == {"a": [1.5], "b": [2.5]}


def test_too_large_a_file(tmp_path):
    with (path := tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"bytes in a\.csv are over the limit"):
        read_series(path)


def test_too_many_values_or_columns(saved):
    with pytest.raises(InputError, match="over the limit of 10,000,000"):
        read_series(saved("1\n" * (limits.MAX_VALUES + 5000)))
    with pytest.raises(InputError, match="1,001 columns are over the limit"):
        read_table(saved(("1.5," * 1000 + "2.5\n") * 3))


@pytest.mark.parametrize("sheet", [0, "", 3])
def test_a_file_that_a_zip_file_lacks(tmp_path, sheet):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        for name in "ab":
            archive.writestr(f"{name}.csv", TABLE[name].to_csv())
    assert read_series(path, sheet=2).name == "b"
    with pytest.raises(InputError, match="there is no file"):
        read_series(path, sheet=sheet)
