"""Small files that once gave a wrong forecast."""

from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from fcmlab import InputError
from fcmlab.cli import app

CASES = Path(__file__).with_name("cases")


def run(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def fit(name, folder, *options):
    run("fit", CASES / f"{name}.csv", "--out", folder / name, "--no-plots", *options)
    return pd.read_csv(folder / name / "forecast.csv")


@pytest.mark.parametrize("name", ["monthly", "monthly_hole"])
def test_a_hole_near_the_end(name, tmp_path):
    assert fit(name, tmp_path)["forecast"][:3].tolist() == pytest.approx(
        [10.2, 11.4, 12.5], abs=0.3
    )


def test_after_with_an_overlap(tmp_path):
    fit("monthly", tmp_path)
    for name in ("after_new", "after_overlap"):
        out = tmp_path / f"{name}.csv"
        run("forecast", tmp_path / "monthly", "--after", CASES / out.name, "--out", out)
    assert out.read_text() == (tmp_path / "after_new.csv").read_text()
    assert pd.read_csv(out)["forecast"][:3].tolist() == pytest.approx(
        [11.42, 12.46, 13.16], abs=0.3
    )


def test_ragged_columns(tmp_path):
    assert fit("ragged", tmp_path, "--all-columns")["forecast"][0] == pytest.approx(15.9, abs=0.3)


def test_a_growing_series_has_intervals_that_hold(tmp_path):
    fit("growth", tmp_path)
    assert 0.85 <= pd.read_csv(tmp_path / "growth/steps.csv")["coverage"].mean() < 1


def test_business_month_ends(tmp_path):
    assert fit("business_month_end", tmp_path).iloc[0, 0] == "2024-01-31"


def test_a_mistyped_year(tmp_path):
    with pytest.raises(InputError, match="line 102"):
        fit("typo_year", tmp_path)
