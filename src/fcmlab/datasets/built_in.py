"""The catalogue of built-in data sets: `SERIES` of one column, and `TABLES` of gene networks."""

from dataclasses import dataclass, field
from typing import Any

from fcmlab.datasets.downloads import Download, Shipped


@dataclass(frozen=True)
class DataSet:
    """What is known about a set of data, and where its files are."""

    summary: str
    credit: str
    files: tuple[Download | Shipped, ...] = ()
    """The data file, then the true network if any; empty for a series that `synthetic` makes."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options with which the data are read."""
    season: int | None = None
    """The steps in one cycle of the calendar, if the series follows one."""
    train_fraction: float | None = None
    """The fraction on which Yang and Liu train their Wavelet-HFCM, if they use this series."""


_LIBRARY = "Hyndman and Yang's Time Series Data Library (GPL-3)"
_PAPER = "generated after Cisłak, Homenda and Jastrzębska, Appendix A"


def _downloaded_set(summary: str, credit: str, *names: str, **fields: Any) -> DataSet:
    """A data set whose files have these `names` in `downloads.txt`; `fields` go to `DataSet`."""
    return DataSet(
        f"{summary} (downloaded)", credit, tuple(map(Download.from_name, names)), **fields
    )


def _yang_liu_set(summary: str, name: str, origin: str = _LIBRARY, **fields: Any) -> DataSet:
    """A series in the file `name` of Yang and Liu's repository, which took it from `origin`."""
    return _downloaded_set(
        summary, f"{origin}, through Yang and Liu's Wavelet-HFCM", name, **fields
    )


SERIES = {
    "synth3": DataSet("a noisy cycle of 3 levels", _PAPER, season=3),
    "synth10": DataSet("a noisy cycle of 10 levels", _PAPER, season=10),
    "mackey_glass": DataSet(
        "a chaotic series without noise", "generated from Mackey and Glass's delay equation"
    ),
    "bicup": _downloaded_set(
        "passengers at a Santiago bus terminal, every 15 minutes",
        f"Richard Weber, through {_LIBRARY}",
        "bicup2006.dat",
        season=63,
    ),
    "rainfall": _downloaded_set(
        "daily rainfall in Melbourne, 1981-1990",
        f"Australian Bureau of Meteorology, through {_LIBRARY}",
        "rainfall.dat",
    ),
    "sunspots": DataSet(
        "yearly sunspot numbers, 1700-2008",
        "National Geophysical Data Center (public domain), through statsmodels",
        (Shipped("statsmodels", "datasets/sunspots/sunspots.csv"),),
    ),
    "sunspots_yearly": _yang_liu_set(
        "Wolf's yearly sunspot numbers, 1700-1988", "sunspot.csv", train_fraction=0.7674
    ),
    "sp500": _yang_liu_set(
        "the S&P 500 at the opening of each trading day of 2016",
        "sp500.csv",
        "Yahoo Finance",
        reading={"column": "Open", "time": ("none",)},  # so that a holiday is no hole
        train_fraction=0.6,
    ),
    "milk": _yang_liu_set(
        "monthly milk production per cow, 1962-1975",
        "monthly-milk-production-pounds-p.csv",
        season=12,
        train_fraction=0.8,
    ),
    "dow_jones": _yang_liu_set(
        "monthly closings of the Dow Jones index, from 1968",
        "monthly-closings-of-the-dowjones.csv",
        train_fraction=0.75,
    ),
    "radio": _yang_liu_set(
        "monthly critical radio frequencies in Washington, 1934-1954",
        "monthly-critical-radio-frequenci.csv",
        season=12,
        train_fraction=0.75,
    ),
    "co2": _yang_liu_set(
        "monthly CO2 at Mauna Loa, 1965-1980",
        "co2-ppm-mauna-loa-19651980.csv",
        season=12,
        train_fraction=0.85,
    ),
    "lake_erie": _yang_liu_set(
        "monthly levels of Lake Erie, 1921-1970",
        "monthly-lake-erie-levels-1921-19.csv",
        season=12,
        train_fraction=0.7674,
    ),
}


def _dream4(number: int, genes: int, runs: int) -> DataSet:
    """The data set of one DREAM4 network, with its true edges. `runs` is only for the summary."""
    return _downloaded_set(
        f"DREAM4 network {number}: {genes} genes, {runs} runs, and the true edges",
        "the DREAM4 in-silico network challenge",
        f"insilico_size{genes}_{number}_timeseries.tsv",
        f"DREAM4_GoldStandard_InSilico_Size{genes}_{number}.tsv",
    )


def _dream3(position: int, network: str) -> DataSet:
    """The data set of one 100-gene network of DREAM3; `position` numbers its files from 0."""
    return _downloaded_set(
        f"DREAM3 network {network}: 100 genes, 46 runs, and the true edges",
        "the DREAM3 in-silico network challenge",
        f"dream3_100_{position}.tsv",
        f"dream3_100_{position}_true.txt",
    )


TABLES = {
    **{f"dream4_{number}": _dream4(number, genes=10, runs=5) for number in range(1, 6)},
    **{f"dream4_100_{number}": _dream4(number, genes=100, runs=10) for number in range(1, 6)},
    **{
        f"dream3_100_{network}": _dream3(position, network)
        for position, network in enumerate(["ecoli1", "ecoli2", "yeast1", "yeast2", "yeast3"])
    },
}
