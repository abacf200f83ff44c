"""A file as people save it reads like a clean one."""

import numpy as np
import pandas as pd
import pytest

from fcmlab import InputError, read_series, read_table

DAYS = pd.date_range("2021-03-10", periods=8)
VALUES = [1.5, -2.25, 3.0, 1234.5, 0.1, 6.75, 7.5, 8.125]


def body(form="{day:%Y-%m-%d},{value}\n", spell=str):
    pairs = zip(DAYS, VALUES, strict=True)
    return "".join(form.format(day=day, value=spell(value)) for day, value in pairs)


def comma(value):
    return str(value).replace(".", ",")


CLEAN = "date,load\n" + body()
LINES = CLEAN.splitlines(keepends=True)
DATED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "no header": body(),
    "title with numbers": "Load, Jan 1, 1980 to Oct. 8, 1992\n\n" + CLEAN,
    "details above": "Station,12\nLatitude,52.3\nExported,2024-01-05\n\n" + CLEAN,
    "comments": "# by a logger\n" + "".join(LINES[:4]) + "# restarted\n" + "".join(LINES[4:]),
    "units": "date,load\n(day),(MW)\n" + body(),
    "header on two lines": 'date,"load\nin MW"\n' + body(),
    "footer": CLEAN + "\nLoad in Melbourne, Australia, 1981-1990\n",
    "total": CLEAN + "Total,1259.225\n",
    "total without a label": "date,load\n" + body() + f",{sum(VALUES)}\n",
    "joined files": "".join([*LINES[:4], LINES[0], *LINES[4:]]),
    "empty rows and columns": ",,,\n,date,load,\n" + body(",{day:%Y-%m-%d},{value},\n,,,\n"),
    "some trailing commas": CLEAN.replace(".5\n", ".5,\n"),
    "newest first": "".join([LINES[0], *LINES[:0:-1]]),
    "shuffled": "".join(LINES[i] for i in (0, 5, 6, 1, 2, 8, 3, 4, 7)),
    "semicolons": "date;load\n" + body("{day:%d.%m.%Y};{value}\n", comma),
    "declared separator": "sep=|\ndate|load\n" + body("{day:%Y-%m-%d}|{value}\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": " date   load (MW)\n" + body("  {day:%d-%b-%y}  \t {value:>8} \n"),
    "blanks and decimal commas": "date load\n" + body("{day:%Y-%m-%d} {value}\n", comma),
    "quoted": '"date", "load"\n' + body('"{day:%b %d, %Y}", "{value}"\n'),
    "thousands": "date,load\n" + body('{day:%Y-%m-%d},"{value}"\n', "{:,}".format),
    "remarks": "date,load,remark\n" + body('{day:%Y-%m-%d},{value},"one,\ntwo"\n'),
    "row numbers": ",date,load\n" + body("{day:%j},{day:%Y-%m-%d},{value}\n"),
    "date parts": "Year,Month,Day,load\n" + body("{day:%Y,%m,%d},{value}\n"),
    "date parts without names": body("{day:%Y;%m;%d};  {value}\n"),
    "date and time apart": "date time load\n" + body("{day:%Y-%m-%d %H:%M:%S} {value}\n"),
}


@pytest.mark.parametrize("text", DATED.values(), ids=DATED)
def test_dated(saved, text):
    series = read_series(saved(text))
    assert (series.tolist(), series.index.tolist()) == (VALUES, DAYS.tolist())


UNDATED = {
    "bare": body("{value}\n"),
    "title": "Price, Jan 1, 1980 to Oct. 8, 1992\n" + body("{value}\n"),
    "decimal commas": "load\n" + body("{value}\n", comma),
    "empty row": "load\n" + body("{value}\n").replace("3.0\n", "3.0\n\n"),
    "labels like totals": "who,load\n" + body("Max,{value}\n"),
    "labels like comments": "tag,load\n" + body("a,{value}\n").replace("a,3", "#b,3"),
    "double spaced": body("{value}\n\n"),
    "pandas": pd.Series(VALUES).to_csv(),
    "R": '"x"\n' + "".join(f'"{i}" {value}\n' for i, value in enumerate(VALUES, 1)),
    "numpy": "# load\n" + body("{value}\n", "{:.18e}".format),
    "total": "load\n" + body("{value}\n") + "Sum 1259.225\n",
}


@pytest.mark.parametrize("text", UNDATED.values(), ids=UNDATED)
def test_undated(saved, text):
    assert read_series(saved(text)).tolist() == VALUES


@pytest.mark.parametrize("name", ["€", "→", "±", "CO₂", "降水量"])
def test_a_lone_symbol_stays_utf_8(saved, name):
    assert read_series(saved(f"year,{name}\n2001,1\n2002,2\n")).name == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    assert read_series(saved("date,Größe °C\n" + body(), encoding=encoding)).name == "Größe °C"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Group,Values,\ndate,a,b\n,-,-\n", ["a", "b"]),
        ("date,a,b\nday,m/s,kg\n", ["a", "b"]),
        ("date,2019,2020\n", ["2019", "2020"]),
        ("date,a,a\n", ["a", "a (column 3)"]),
        ("Date,T,RH\n", ["T", "RH"]),
    ],
)
def test_names(saved, text, names):
    assert list(read_table(saved(text + body("{day:%Y-%m-%d},{value},2.5\n")))) == names


def test_names_with_blanks_over_padded_columns(saved):
    path = saved("air temp   wind speed\n" + body("{value}   2.5\n"))
    assert list(read_table(path)) == ["air temp", "wind speed"]


def test_a_rising_temperature_is_no_time(saved):
    rows = "".join(f"{20 + i * i / 10},2.5\n" for i in range(12))
    assert list(read_table(saved("T,RH\n" + rows))) == ["T", "RH"]


def test_a_column_is_found_by_name_in_any_case_or_by_position(saved):
    path = saved("date,a,Load\n" + body("{day:%Y-%m-%d},2.5,{value}\n"))
    assert read_series(path, "load").tolist() == read_series(path, 3).tolist() == VALUES
    with pytest.raises(InputError, match="did you mean 'Load'"):
        read_series(path, "lood")
    with pytest.raises(InputError, match=r"'a', 'Load' hold numbers.*--column=a"):
        read_series(path)


def test_a_wrapped_series_needs_its_option(saved):
    path = saved("Flow, Jan 1, 1915\n1.5 2 3\n4 5 6\n7\n8 9 10\n11 12 13\n")
    with pytest.raises(InputError, match=r"line 4.*--wrapped"):
        read_series(path)
    assert read_series(path, wrapped=True).tolist() == [1.5, *range(2, 14)]


def test_leading_missing_values_are_rows(saved):
    table = read_table(saved("a,b\nNA,NA\n,1.5\n" + body("{value},2.5\n")))
    assert np.array_equal(table["b"], [np.nan, 1.5] + [2.5] * 8, equal_nan=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("date,load\n", "no rows of numbers"),
        ("\0\1\2\3" * 50, "not text"),
        (CLEAN.replace("3.0", "3,0"), "line 4 has 3 cell"),
        ("a b c\n1.5 2 3\n4.5 6\n7.5 8 9\n1.5 1 1\n", "line 3 has 2 cell"),
        ("load\nabout 4.5\n" + body("{value}\n"), "line 2"),
        ("date,load\nyesterday,3\n" + body(), "line 2.*not a time"),
        ("date,load\n" + body("{day:%d} März 2021,{value}\n"), "line 2.*--dates"),
        ("?0.2\n" + body("{value}\n"), "line 1"),
        ("load\n" + body("{value}\n") + "?0.2\n", "line 10"),
        (
            "load,remark\n" + body("{value},ok\n") + '1.5,"5 inch\n2.5,ok\n3.5,ok\n',
            "line 10.*quote",
        ),
        (DATED["remarks"].replace("3.0", "x3"), "line 6"),
    ],
)
def test_faults_name_their_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text))


def test_what_was_skipped_is_told(saved, caplog):
    read_series(saved("A title\n" + DATED["newest first"] + "The end\n"))
    assert all(words in caplog.text for words in ("above the data", "line 11", "time order"))
