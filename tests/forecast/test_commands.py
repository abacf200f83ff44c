import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from fcmlab import Forecaster, InputError, read_map
from fcmlab.cli import app
from fcmlab.forecast import history


def run(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, chaos):
    monkeypatch.chdir(tmp_path)
    chaos.to_csv("load.csv")
    return tmp_path / "load-fit"


def test_fit_reports_saves_and_draws(folder, chaos):
    assert "forecasts use the map" in run("fit", "load.csv", "--horizon", 5)
    errors = pd.read_csv(folder / "errors.csv").iloc[0]
    values = chaos.to_numpy()
    assert errors["naive"] == pytest.approx(np.sqrt(np.mean(np.diff(values)[629:] ** 2)))
    assert errors["forecast"] == errors["map"] < 0.5 * errors["linear"]
    steps = pd.read_csv(folder / "steps.csv").set_index("step")
    assert steps["naive"][5] == pytest.approx(
        np.sqrt(np.mean((values[634:] - values[629:-5]) ** 2))
    )
    model = Forecaster.load(folder / "model.json")
    assert read_map(folder / "map.csv") == model.map_
    saved = pd.read_csv(folder / "forecast.csv", dtype=str)
    assert list(map(float, saved["forecast"])) == model.predict(5).tolist()
    assert pd.Timestamp(saved["time"][0]) == chaos.index[-1] + pd.Timedelta(hours=1)
    assert all((folder / n).read_bytes()[1:4] == b"PNG" for n in ("map.png", "forecast.png"))

    run("forecast", folder, "--horizon", 5, "--out", "again.csv")
    assert (folder / "forecast.csv").read_bytes() == folder.with_name("again.csv").read_bytes()


def test_the_verdict_is_that_of_the_printed_table(folder):
    steps = np.arange(240)
    values = np.sin(steps * np.pi / 6) + np.random.default_rng(0).normal(0, 0.2, 240)
    pd.Series(values, name="v").to_csv("load.csv", index=False)
    told = run("fit", "load.csv", "--horizon", 6, "--no-plots")
    assert "seasonal naive (12 steps back)" in told and "at step 6" in told
    table = pd.read_csv(folder / "steps.csv")
    assert table["seasonal naive"][0] == pytest.approx(
        np.std(values[168:] - values[156:-12]), rel=0.01
    )
    ratio = np.sqrt(np.mean((table["map"] / table["linear"]) ** 2))
    assert f"{ratio:.3f}" in told and f"{abs(1 - ratio):.1%}" in told


def test_forecast_goes_on_after_newer_data(folder, chaos):
    chaos[:800].to_csv("early.csv")
    run("fit", "early.csv", "--out", folder, "--no-plots")
    run("forecast", folder, "--after", "load.csv", "--horizon", 1, "--out", "next.csv")
    expected = Forecaster.load(folder / "model.json").predict(1, after=chaos[800:])
    assert pd.read_csv("next.csv")["forecast"][0] == pytest.approx(expected.iloc[0])


def test_forecast_says_what_is_odd_about_newer_data(folder, chaos):
    chaos[:800].to_csv("early.csv")
    run("fit", "early.csv", "--out", folder, "--no-plots")
    for newer, note in ((chaos[:500], "end before"), (chaos[800:] + 5, "baseline stands in")):
        newer.to_csv("newer.csv")
        told = CliRunner().invoke(app, ["forecast", str(folder), "--after", "newer.csv"]).stderr
        assert note in told and told.count("note:") == 1


def test_fit_says_which_run_it_forecasts():
    walks = np.random.default_rng(0).normal(1, 2, (3, 50)).cumsum(axis=1).round(1)
    pd.DataFrame({"year": [*range(1970, 2020)] * 3, "gdp": walks.ravel()}).to_csv(
        "load.csv", index=False
    )
    told = run("fit", "load.csv", "--no-plots")
    assert "last of the 3 runs is forecast, which is rows 101 to 150" in told
    assert "season" not in told


def test_fit_replaces_its_own_files_alone(folder):
    run("fit", "load.csv", "--no-plots")
    run("fit", "load.csv", "--no-plots", "--map-size", 3)
    assert len(read_map(folder / "map.csv").concepts) == 3
    (folder / "map.csv").write_text("edited by hand")
    with pytest.raises(InputError, match=r"map\.csv is not as fcmlab left it"):
        run("fit", "load.csv")
    assert (folder / "map.csv").read_text() == "edited by hand"


def test_several_columns_whose_names_stay_text(folder, coupled):
    coupled.set_axis(["=1+1", r"$\bad$"], axis=1).to_csv("load.csv")
    with pytest.raises(InputError, match="--all-columns"):
        run("fit", "load.csv")
    run("fit", "load.csv", "--all-columns")
    for name in ("errors.csv", "forecast.csv"):
        assert set(pd.read_csv(folder / name)["column"]) == {"'=1+1", r"$\bad$"}


def test_options_reach_the_reader(chaos):
    rows = [f"{value:.3f}" for value in chaos[:90]]
    rows[40] = "-999"
    pd.DataFrame(np.reshape(rows, (9, 10))).to_csv("load.csv", index=False, header=False)
    told = run("fit", "load.csv", "--wrapped", "--missing=-999", "--no-plots")
    assert "Read 90 rows" in told and "1 missing value" in told


def test_the_picture_may_show_more_rows_than_were_fitted(folder, monkeypatch):
    monkeypatch.setattr(history, "FITTED_ROWS", 300)
    run("fit", "load.csv", "--horizon", 110)
    assert (folder / "forecast.png").exists()
