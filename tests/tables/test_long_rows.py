"""However long a row is, and wherever it stands, all its values are read or the file is refused."""

import numpy as np
import pandas as pd
import pytest

from fcmlab import InputError, read_series, read_table
from fcmlab.tables import limits


def row(label, cells):
    return ",".join(map(str, [label, *cells])) + "\n"


def values(count):
    return (np.arange(count) + 0.5).tolist()


@pytest.mark.parametrize("counts", [(20_000, 20_000), (15_000, 20_000), (150_000, 12_000)])
def test_long_series(saved, counts):
    path = saved(row("a", values(counts[0])) + row("b", values(counts[1])))
    table = read_table(path, transpose=True)
    assert [table[name].dropna().tolist() for name in "ab"] == [*map(values, counts)]


@pytest.mark.parametrize("count", [12_000, 60_000])
def test_a_long_header_of_times(saved, count):
    times = pd.date_range("2000-01-01", periods=count, freq="h")
    series = read_series(saved(row("name", times) + row("a", values(count))))
    assert (series.tolist(), series.index.tolist()) == (values(count), times.tolist())


@pytest.mark.parametrize("count", [12_000, 70_000])
def test_long_wrapped_rows(saved, count):
    text = "".join(row(year, values(count)) for year in (2001, 2002, 2003))
    assert read_series(saved(text), wrapped=True).tolist() == 3 * values(count)


@pytest.mark.parametrize("count", [4, 5])
def test_a_longer_wrapped_row_far_down(saved, count):
    text = "".join(row(year, values(count)) for year in range(1001, 2020)) + row(2020, values(7))
    series = read_series(saved(text), wrapped=True)
    assert series.dropna().tolist() == 1019 * values(count) + values(7)


def test_values_beyond_the_header_of_times_are_refused(saved):
    path = saved(row("name", range(2001, 2006)) + row("a", values(5)) + row("b", values(7)))
    with pytest.raises(InputError, match="line 3 has more values than the header has times"):
        read_table(path)


@pytest.mark.parametrize("count", [20_000, 40_000])
def test_long_rows_count_towards_the_limit(saved, monkeypatch, count):
    monkeypatch.setattr(limits, "MAX_VALUES", 30_000)
    with pytest.raises(InputError, match="values are over the limit"):
        read_series(saved(row("a", values(count)) + row("b", values(count))), "a", transpose=True)


def test_wide_frames_and_workbooks_are_refused(tmp_path):
    frame = pd.DataFrame([values(10_001)] * 2, ["a", "b"])
    frame.to_excel(path := tmp_path / "a.xlsx", header=False)
    for source in (frame, path):
        with pytest.raises(InputError, match="columns are over the limit"):
            read_table(source, transpose=True)
