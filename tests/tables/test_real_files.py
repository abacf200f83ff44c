import pytest

from fcmlab import InputError, read_series, read_table
from fcmlab.tables.recording import as_recording

TEMPERATURES = "series/daily-minimum-temperatures-in-me.csv"


@pytest.mark.parametrize(
    ("file", "options", "count", "total"),
    [
        ("mirror/bicup2006.dat", {}, 1323, 34_229),
        ("mirror/rainfall.dat", {}, 3653, 61_778),
        ("series/nyc_taxi.csv", {}, 10_320, 156_219_716),
        ("series/dailyibm.dat", {}, 3333, 352_025.95),
        ("series/saugeen.dat", {"wrapped": True}, 23_741, 713_756.3),
        (TEMPERATURES, {"missing": "?*"}, 3647, 40_797.7),
        ("series/SN_d_tot_V2.0.csv", {"column": 5, "missing": -1}, 70_684, 5_845_778),
    ],
)
def test_series(real_data, file, options, count, total):
    series = read_series(real_data / file, **options)
    assert (series.count(), series.sum()) == (count, pytest.approx(total, rel=1e-12))


@pytest.mark.parametrize(
    ("file", "column", "message"),
    [
        ("series/saugeen.dat", None, "--wrapped"),
        (TEMPERATURES, None, r"line 567.*\?0\.2.*--missing"),
        ("series/SN_d_tot_V2.0.csv", None, "--column"),
        ("series/SN_d_tot_V2.0.csv", 5, "--missing=-1"),
        ("series/AirQualityUCI.csv", "CO(GT)", "--missing=-200"),
    ],
)
def test_ambiguities_are_named(real_data, file, column, message):
    with pytest.raises(InputError, match=message):
        read_series(real_data / file, column)


def test_radioactivity_is_put_in_order(real_data):
    series = read_series(real_data / "series/2h_radioactivity.dat")
    assert (len(series), round(series.iloc[0], 6)) == (4370, 0.116438)


def test_air_quality(real_data):
    table = read_table(real_data / "series/AirQualityUCI.csv", missing=-200)
    assert (table.shape, table["CO(GT)"].sum()) == ((9357, 13), pytest.approx(16_520.2))
    with pytest.raises(InputError, match=r"holes remove.*NMHC"):
        as_recording(table)


def test_year_and_quarter_are_no_variables(real_data):
    assert read_table(real_data / "series/macrodata.csv").shape == (203, 12)


def test_the_bus_terminal_closes_at_night_without_a_hole(real_data):
    assert not as_recording(read_series(real_data / "mirror/bicup2006.dat")).stretch.any()
