"""The built-in data sets, and how their files are found or downloaded."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from fcmlab.errors import InputError
from fcmlab.files import cache_folder, checksum


@dataclass(frozen=True)
class Download:
    """A file at a pinned address. It is looked for in `FCMLAB_DATA`, then in the cache."""

    url: str
    sha256: str

    def locate(self) -> Path:
        name = self.url.rpartition("/")[2]
        mirror = os.environ.get("FCMLAB_DATA")
        if mirror and (path := Path(mirror, name).expanduser().absolute()).is_file():
            if checksum(path) != self.sha256:
                raise InputError(f"{path} has the wrong checksum; replace it with {self.url}")
            return path
        path = cache_folder("data") / name
        if not (path.is_file() and checksum(path) == self.sha256):
            self._fetch(path, mirror)
        return path

    def _fetch(self, path: Path, mirror: str | None) -> None:
        import pooch

        try:
            downloader = pooch.HTTPDownloader(timeout=15)
            pooch.retrieve(self.url, self.sha256, path.name, path.parent, downloader=downloader)
        except (OSError, ValueError) as error:
            cause = "wrong checksum" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"could not download {path.name} ({cause}). Save {self.url} as {path.name} in "
                f"{mirror or path.parent}, or in any folder that FCMLAB_DATA then names"
            ) from None


@dataclass(frozen=True)
class Shipped:
    """A file inside an installed package, found without importing the package."""

    package: str
    path: str

    def locate(self) -> Path:
        spec = find_spec(self.package)
        if spec is None or spec.origin is None:
            raise InputError(f"this data set comes with {self.package}; install that package")
        return Path(spec.origin).parent / self.path


@dataclass(frozen=True)
class DataSet:
    summary: str
    credit: str
    files: tuple[Download | Shipped, ...] = ()
    """The data, then the true network if there is one. None: `synthetic` generates it."""


_GITHUB = "https://raw.githubusercontent.com"
_TSDL = f"{_GITHUB}/FinYang/tsdl/56e091544cb81e573ee6db20c6f9cd39c70e6243/data-raw/data"
_RUNS = f"{_GITHUB}/stewarthkerr/CS760_project/1dfc74b8a4dafa1eed3ab7bb3738845386926305/data"
_GOLD = f"{_GITHUB}/dreamtools/dreamtools/250bf595f64a7508d3e98f31e5d28acf65e0f6e6/dreamtools"
_LIBRARY = "through Hyndman and Yang's Time Series Data Library (GPL-3)"
_PAPER = "generated after Cisłak, Homenda and Jastrzębska, Appendix A"

SERIES = {
    "synth3": DataSet("a noisy cycle of 3 levels", _PAPER),
    "synth10": DataSet("a noisy cycle of 10 levels", _PAPER),
    "bicup": DataSet(
        "passengers at a Santiago bus terminal, every 15 minutes (downloaded)",
        f"Richard Weber, {_LIBRARY}",
        (
            Download(
                f"{_TSDL}/bicup2006.dat",
                "e89ed49de331a4d6eef08a7689c78cd4d2cc9a8ce2a69e14503af36524642aaf",
            ),
        ),
    ),
    "rainfall": DataSet(
        "daily rainfall in Melbourne, 1981-1990 (downloaded)",
        f"Australian Bureau of Meteorology, {_LIBRARY}",
        (
            Download(
                f"{_TSDL}/rainfall.dat",
                "f639f6b6a240129d03cc85cb55cebab2baefe9d36680f20107f25ace6897f7d9",
            ),
        ),
    ),
    "sunspots": DataSet(
        "yearly sunspot numbers, 1700-2008",
        "National Geophysical Data Center (public domain), through statsmodels",
        (Shipped("statsmodels", "datasets/sunspots/sunspots.csv"),),
    ),
}

_DREAM4_CHECKSUMS = [  # the runs, the true network
    (
        "36a0a2d17cf5bae3b850fc52f81f955781a01b960e433f2f6498191d3c9bce3a",
        "cf569f66794490eb68b50c85397dead8aa39d95899eafd75522b62b269565fd4",
    ),
    (
        "66cc07691892f6a834f19d178d4dcee4e03898979ef4c10cc6db9784f0d0992c",
        "9eed1d9baf9bc9bdea17328ae0af5a65c5086288522d2e2fb928ac64c3d7c7f5",
    ),
    (
        "919c2dae7b342fe7631624b1ec6c3b13a3592e5843d221ee348bf43c4ef9ad65",
        "0f4c113f5f1d229a70fc5bb9d116cec651c1bdd98b511fc324d392ad58fdb2e2",
    ),
    (
        "450f0c5814bad65a1abef347575002e45f8fef33685ace9d2a336ac4d4138dc0",
        "ca7609d8c12a15eb88e8af0e6eb939234be4b41eebadbf48cf9b4196f5a2ab54",
    ),
    (
        "c7df51822da6cb075189b080e4a8b75081ba8f4b19f4628d89d3615a79d6b9fa",
        "c13d6a16a47f0ef8aa6c07cea7d5507e88833cfcfa7bd9e3603822d0b3169d3d",
    ),
]


def _dream4(number: int, runs: str, network: str) -> DataSet:
    name = f"insilico_size10_{number}"
    gold = f"DREAM4_GoldStandard_InSilico_Size10_{number}.tsv"
    return DataSet(
        f"DREAM4 network {number}: 10 genes, 5 runs, and the true edges (downloaded)",
        "the DREAM4 in-silico network challenge",
        (
            Download(f"{_RUNS}/DREAM4_InSilico_Size10/{name}/{name}_timeseries.tsv", runs),
            Download(f"{_GOLD}/dream4/D4C2/goldstandard/10/{gold}", network),
        ),
    )


TABLES = {f"dream4_{n}": _dream4(n, *sums) for n, sums in enumerate(_DREAM4_CHECKSUMS, 1)}
