"""Tables as the World Bank, Eurostat, NASA, FRED, yfinance and the M4 competition lay them out."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fcmlab import InputError, read_series, read_table
from fcmlab.tables import limits
from fcmlab.tables.recording import as_recording_with_missing

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    ("name", "options", "count", "total"),
    [
        ("years_across.csv", {"column": "Arvenia"}, 30, 4462.7),
        ("series_in_rows.csv", {"column": "S1"}, 40, 4026),
        ("year_by_month.csv", {}, 96, 967.9),
        ("year_by_month.csv", {"wrapped": True}, 96, 967.9),
        ("two_tickers.csv", {"column": "Close AAAA"}, 40, 862.21),
        ("flagged_values.csv", {"column": "a"}, 24, 2312.1),
        ("first_of_month.csv", {}, 36, 1776.7),
        ("series.csv.gz", {}, 36, 1776.7),
    ],
)
def test_saved_files(name, options, count, total):
    series = read_series(CASES / name, **options)
    assert (len(series), series.count(), series.sum()) == (count, count, pytest.approx(total))


def test_their_names_and_times():
    assert read_table(CASES / "years_across.csv").index.tolist() == list(range(1991, 2021))
    assert read_table(CASES / "series_in_rows.csv").count().to_dict() == {
        "S1": 40,
        "S2": 32,
        "S3": 36,
    }
    assert len(read_series(CASES / "series_in_rows.csv", "S2")) == 32
    assert read_series(CASES / "year_by_month.csv").index[13] == pd.Timestamp("2002-02-01")
    assert read_series(CASES / "first_of_month.csv").index[1] == pd.Timestamp("2015-02-01")
    prices = read_table(CASES / "two_tickers.csv")
    assert list(prices) == ["Close AAAA", "Close BBBB", "Open AAAA", "Open BBBB"]
    assert prices.index.name == "Date"


@pytest.mark.parametrize("column", ["BBBB", "Close"])
def test_a_part_of_a_name_takes_no_column_in_silence(column):
    with pytest.raises(InputError, match=r"fits the columns .*'Close BBBB'"):
        read_series(CASES / "two_tickers.csv", column)


def test_business_month_ends_go_on_and_a_slip_is_named():
    rows = as_recording_with_missing(read_series(CASES / "business_month_end.csv"))
    assert rows.calendar.following(rows.index[-1], 1)[0] == pd.Timestamp("2024-01-31")
    with pytest.raises(InputError, match="line 102"):
        read_series(CASES / "typo_year.csv")


def test_the_table_as_it_stands_is_still_to_be_had():
    assert read_table(CASES / "year_by_month.csv", transpose=False).shape == (8, 12)
    assert read_series(CASES / "year_by_month.csv", "Feb").index[0] == 2001


TWO = {"Ax": [1.5, 2.5, np.nan, 4.5], "By": [5.0, 6.5, 7.5, 8.5]}
ACROSS = {
    "DataBank": "Series Name,Country Name,2001 [YR2001],2002 [YR2002],2003 [YR2003],2004 [YR2004]\n"
    "GDP,Ax,1.5,2.5,..,4.5\nGDP,By,5,6.5,7.5,8.5\n,,,,,\nData from database: WDI,,,,,\n",
    "empty years at the ends": "Name,2000,2001,2002,2003,2004,2005,\n"
    "Ax,,1.5,2.5,,4.5,,\nBy,,5,6.5,7.5,8.5,,\nCz,,,,,,,\n",
    "names last": "2004,2003,2002,2001,Name\n4.5,,2.5,1.5,Ax\n8.5,7.5,6.5,5,By\n",
    "total": "Name,2001,2002,2003,2004\nAx,1.5,2.5,,4.5\nBy,5,6.5,7.5,8.5\nTotal,6.5,9,7.5,13\n",
    "newest first": "geo\\time\t2004 \t2003 \t2002 \t2001\n"
    "Ax\t4.5 p\t: c\t2.5 \t1.5 be\nBy\t8.5 \t7.5 e\t6.5 \t5 b\n",
    "flags in columns of their own": "Dataset:;GDP\nLast updated:;01/02/2024 23:00\n\n"
    "TIME;2001;;2002;;2003;;2004;\nGEO (Labels);;;;;;;;\nAx;1,5;;2,5;p;:;;4,5;\n"
    "By;5;;6,5;;7,5;;8,5;e\n\nSpecial value\n:;not available\n",
    "R": '"","name","X2001","X2002","X2003","X2004"\n'
    '"1","Ax",1.5,2.5,NA,4.5\n"2","By",5,6.5,7.5,8.5\n',
}


@pytest.mark.parametrize("text", ACROSS.values(), ids=ACROSS)
def test_years_across(saved, text):
    pd.testing.assert_frame_equal(
        read_table(saved(text)), pd.DataFrame(TWO, pd.Index(range(2001, 2005), name="time"))
    )


@pytest.mark.parametrize(
    "titles",
    [
        ["2020-Q1", "2020-Q2", "2020-Q3", "2020-Q4"],
        ["2020M01", "2020M04", "2020M07", "2020M10"],
        ["2020-01-01", "2020-04-01", "2020-07-01", "2020-10-01"],
    ],
)
def test_dates_across_in_any_container(tmp_path, titles):
    wide = pd.DataFrame(TWO, titles).T
    wide.to_excel(tmp_path / "a.xlsx")
    wide.rename(index="A,NR,{}".format).to_csv(tmp_path / "a.tsv", sep="\t", index_label="f,u,geo")
    wide.to_parquet(tmp_path / "a.parquet")
    for source in (wide, wide.reset_index(), *tmp_path.iterdir()):
        table = read_table(source)
        assert table.index.month.tolist() == [1, 4, 7, 10]
        np.testing.assert_array_equal(table, pd.DataFrame(TWO))


def test_a_bad_cell_in_a_turned_table_names_its_place(saved):
    with pytest.raises(InputError, match="column 4, row 'By': 'x7'"):
        read_table(saved("Name,2001,2002,2003\nAx,1,2,3\nBy,5,6,x7\n"))


def test_names_come_from_several_columns_if_need_be(saved):
    rows = "".join(f"{c},{c}X,{i},1.5,2,3\n" for c in ("Ax", "By") for i in ("GDP", "CO2"))
    table = read_table(saved("Country,Code,Indicator,2001,2002,2003\n" + rows))
    assert list(table) == ["Ax GDP", "Ax CO2", "By GDP", "By CO2"]


def test_series_of_one_length_in_rows_are_asked_about(saved):
    values = np.random.default_rng(0).normal(size=(3, 12)).round(3)
    wide = pd.DataFrame(values, list("abc"), [f"d_{day}" for day in range(1, 13)]).iloc[:, :11]
    for header in (True, False):
        path = saved(wide.to_csv(header=header))
        with pytest.raises(InputError, match=r"--transpose.*--no-transpose"):
            read_table(path)
        assert read_table(path, transpose=True).to_dict("list") == wide.T.to_dict("list")
        assert read_table(path, transpose=False).shape == (3, 11)


def test_rows_of_several_lengths_lose_no_value(saved):
    rows = [",".join([f"S{n}", *(f"{i}.5" for i in range(n))]) for n in (10, 14, 10, 12)]
    rows[2] = rows[2].replace("S10", "T10")
    assert read_table(saved("\n".join(rows))).count().tolist() == [10, 14, 10, 12]


def test_times_of_any_unit_across(saved):
    path = saved("gene,0,15,30,45\nA,1.5,2,3,4\nB,5,6.5,7,8\n")
    assert read_table(path, transpose=True).loc[15].tolist() == [2, 6.5]


MONTHLY = pd.Series(np.arange(34) + 0.5, pd.date_range("2001-01-01", periods=34, freq="MS"))
GRID = MONTHLY.groupby([MONTHLY.index.year, MONTHLY.index.month]).first().unstack()
NAMED = GRID.set_axis(MONTHLY.index.strftime("%b")[:12], axis=1)
FOLDED = {
    "NASA": "Land-Ocean: Global Means\n"
    + NAMED.assign(**{"J-D": 1.5, "DJF": 2.5}).to_csv(index_label="Year", na_rep="***"),
    "numbered months": GRID.to_csv(index_label="Year"),
    "padded": NAMED.rename(columns=str.upper).to_string(na_rep="---"),
    "German": NAMED.rename(
        columns={"Mar": "Mär", "May": "Mai", "Oct": "Okt", "Dec": "Dez"}
    ).to_csv(),
    "footer": NAMED.to_csv(index_label="Year") + "Example,--,value,:,40\n",
    "long": "Year,Period,Value\n" + "".join(f"{t:%Y,M%m},{x}\n" for t, x in MONTHLY.items()),
    "years over months": "\n".join(
        ",".join([first, *map(str, row)])
        for first, row in [
            ("", [time.year if time.month == 1 else "" for time in MONTHLY.index]),
            ("", MONTHLY.index.strftime("%b")),
            ("Sales", MONTHLY),
        ]
    ),
    "months down": NAMED.T.to_csv(index_label="Month"),
}


@pytest.mark.parametrize("text", FOLDED.values(), ids=FOLDED)
def test_years_by_months(saved, text):
    assert read_series(saved(text)).to_dict() == MONTHLY.to_dict()


def test_wrapped_years_are_no_values(saved):
    path = saved(GRID.to_csv(header=False, sep=" ", na_rep="-99.9"))
    assert read_series(path, wrapped=True, missing=-99.9).to_dict() == MONTHLY.to_dict()


@pytest.mark.parametrize("title", ["{:02}:00", "H{}", "{}"])
def test_days_by_hours(saved, title):
    days = pd.date_range("2020-01-01", periods=3)
    grid = pd.DataFrame(np.arange(72).reshape(3, 24) + 0.5, days, map(title.format, range(24)))
    series = read_series(saved(grid.to_csv(index_label="date")))
    assert series.index.tolist() == pd.date_range(days[0], periods=72, freq="h").tolist()
    assert series.tolist() == grid.to_numpy().ravel().tolist()


def test_months_by_days(saved):
    rows = [f"2001,{m}" + ",1.5" * n + ",-999" * (31 - n) for m, n in [(1, 31), (2, 28), (3, 31)]]
    path = saved("\n".join(["year,month," + ",".join(map(str, range(1, 32))), *rows]))
    days = pd.date_range("2001-01-01", "2001-03-31")
    assert read_series(path, missing=-999).index.tolist() == days.tolist()


def test_years_over_rows_without_names(saved):
    years, values = ",".join(map(str, range(2001, 2007))), "1.5,2,3,4,5,6"
    assert read_table(saved(f"{years}\n{values}\n{values}\n")).shape == (6, 2)
    with pytest.raises(InputError, match="--transpose"):
        read_table(saved(f"id,{years}\n7,{values}\n9,{values}\n"))


def test_eurostats_codes_choose_a_series(saved):
    path = saved("unit,geo\\time\t2001\t2002\t2003\nNR,AT\t1.5\t2\t3\nNR,BE\t4.5\t5\t6\n")
    assert read_series(path, "BE").tolist() == [4.5, 5, 6]


def test_eurostats_long_table(saved):
    rows = "".join(f"ESTAT:X(1.0),01/02/24 23:00:00,A,AT,{2000 + i},{i}.5,\n" for i in (2, 0, 1, 3))
    path = saved("DATAFLOW,LAST UPDATE,freq,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n" + rows)
    assert read_series(path).to_dict() == {2000 + i: i + 0.5 for i in range(4)}


@pytest.mark.parametrize("cell", ["5 k", "5 bn", "5 M", "5 kg"])
def test_a_unit_is_no_flag(saved, cell):
    with pytest.raises(InputError, match="line 4"):
        read_series(saved(f"x\n1.5\n2.5\n{cell}\n3.5\n4.5\n"))


def test_merged_cells_and_levels_of_names(tmp_path):
    names = pd.MultiIndex.from_product([["Close", "Open"], ["A", "B"]])
    days = pd.date_range("2020-01-01", periods=5, name="Date")
    frame = pd.DataFrame(np.arange(20).reshape(5, 4) + 0.5, days, names)
    frame.to_excel(tmp_path / "a.xlsx")
    for source in (frame, tmp_path / "a.xlsx"):
        assert list(read_table(source)) == ["Close A", "Close B", "Open A", "Open B"]


def test_compressed_files(tmp_path, monkeypatch):
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (path := tmp_path / f"a.csv.{suffix}").write_bytes(module.compress(b"1.5\n2\n" * 500))
        assert read_series(path).sum() == 1750
    with zipfile.ZipFile(book := tmp_path / "a.zip", "w") as archive:
        archive.writestr("Metadata.csv", "about")
        archive.writestr("API.csv", "x\n1.5\n2\n")
    with pytest.raises(InputError, match=r"'API.csv'.*--sheet"):
        read_series(book)
    assert read_series(book, sheet="api.csv").tolist() == [1.5, 2]
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_series(path)
    path.write_bytes(path.read_bytes()[:30])
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_series(path)


@pytest.mark.parametrize(
    ("units", "calendar", "step", "second"),
    [
        ("days since 2000-01-30", "360_day", 30, pd.Timestamp("2000-02-28")),
        ("days since 2000-01-01", "360_day", 1, 1),
        ("days since 2000-01-01", "noleap", 1, 1),
        ("days since 2001-01-01", "noleap", 1, pd.Timestamp("2001-01-02")),
        ("days since 0001-01-01", "noleap", 365, pd.Timestamp("0002-01-01")),
        ("months since 1960-01-01", "standard", 1, pd.Timestamp("1960-02-01")),
        ("months since 1960-1-1", "360", 1, pd.Timestamp("1960-02-01")),
        ("years since 1960-01-01", "standard", 1, pd.Timestamp("1961-01-01")),
    ],
)
def test_netcdf_calendars_leave_no_holes(tmp_path, units, calendar, step, second):
    time = ("time", step * np.arange(100), {"units": units, "calendar": calendar})
    xr.Dataset({"x": ("time", np.arange(100) + 0.5)}, {"time": time}).to_netcdf(tmp_path / "a.nc")
    rows = as_recording_with_missing(read_series(tmp_path / "a.nc"))
    assert (rows.index[1], rows.step.tolist()) == (second, list(range(100)))


def years_by_months(end=""):
    """The numbers 0 to 35 in three rows, each after its year."""
    months = np.arange(36).reshape(3, 12)
    return "".join(f"{2000 + i} {' '.join(map(str, row))}{end}\n" for i, row in enumerate(months))


def test_titles_with_numbers_above_years_by_months(saved):
    header = "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec J-D\n"
    title = "Notes: 1950 DJF = Dec 1949 - Feb 1950 ; ***** = missing\n\n"
    footer = "\nDivide by 100 to get degrees\nExample -- Table Value : 40\n"
    series = read_series(saved(title + header + years_by_months(" ***") + header + footer))
    assert series.tolist() == [*range(36)]


def test_wrapped_years_between_their_range_and_a_footer(saved):
    text = f" 2000 2002\n{years_by_months()} -99.99\n Nino 3.4 Index\n"
    series = read_series(saved(text), wrapped=True)
    assert (series.tolist(), str(series.index[-1].date())) == ([*range(36)], "2002-12-01")


def test_countries_without_values_below_the_header(saved):
    header = "Country," + ",".join(f"{year} [YR{year}]" for year in range(2000, 2005))
    empty = "".join(f"\nLand {letter},..,..,..,..,.." for letter in "ABCDEF")
    series = read_series(saved(f"{header}{empty}\nArvenia,3,1,4,1,5"), "Arvenia")
    assert series.to_dict() == {2000: 3, 2001: 1, 2002: 4, 2003: 1, 2004: 5}


def test_a_length_before_numbered_values_is_no_value(saved):
    path = saved("Series,N,V1,V2,V3,V4,V5\na,5,3,1,4,1,5\nb,5,2,7,1,8,2")
    assert read_series(path, "b", transpose=True).tolist() == [2, 7, 1, 8, 2]


def test_dashes_for_units_above_years_by_months(saved):
    header = f"Year,{','.join(f'M{month}' for month in range(1, 13))}\n{',-' * 12}\n"
    assert read_series(saved(header + years_by_months().replace(" ", ","))).tolist() == [*range(36)]
