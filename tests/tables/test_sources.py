import hashlib
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from fcmlab import InputError
from fcmlab.datasets.downloads import Download
from fcmlab.datasets.sources import SeriesSource, TableSource
from fcmlab.validation import validated

CONTENT = b"1\n2\n3\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def address(tmp_path, monkeypatch):
    """Of a server on loopback that holds series.dat."""
    monkeypatch.delenv("FCMLAB_DATA", raising=False)
    monkeypatch.setenv("FCMLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "series.dat").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(address, tmp_path):
    download = Download(f"{address}/series.dat", CHECKSUM)
    assert download.locate().read_bytes() == CONTENT
    (tmp_path / "series.dat").unlink()
    assert download.locate().read_bytes() == CONTENT


def test_a_changed_download_is_not_kept(address, tmp_path):
    with pytest.raises(InputError, match="wrong checksum"):
        Download(f"{address}/series.dat", "0" * 64).locate()
    assert not list((tmp_path / "cache").rglob("*.dat"))


def test_a_failed_download_says_which_file_to_put_where(address, tmp_path, monkeypatch):
    download = Download(f"{address}/absent.dat", CHECKSUM)
    monkeypatch.setenv("FCMLAB_DATA", str(mirror := tmp_path / "mirror"))
    with pytest.raises(InputError, match=f"Save {download.url} as absent.dat in {mirror}"):
        download.locate()
    mirror.mkdir()
    (mirror / "absent.dat").write_bytes(CONTENT)
    assert download.locate() == mirror / "absent.dat"
    (mirror / "absent.dat").write_bytes(b"changed")
    with pytest.raises(InputError, match="wrong checksum"):
        download.locate()


@pytest.mark.parametrize(
    ("name", "genes", "runs", "edges"),
    [
        *[(f"dream4_{i}", 10, 5, n) for i, n in enumerate([15, 16, 15, 13, 12], 1)],
        *[(f"dream4_100_{i}", 100, 10, n) for i, n in enumerate([176, 249, 195, 211, 193], 1)],
        *[(f"dream3_100_ecoli{i}", 100, 46, n) for i, n in enumerate([125, 119], 1)],
        *[(f"dream3_100_yeast{i}", 100, 46, n) for i, n in enumerate([166, 389, 551], 1)],
    ],
)
def test_dream(real_data, monkeypatch, name, genes, runs, edges):
    monkeypatch.setenv("FCMLAB_DATA", str(real_data / "mirror"))
    source = validated(TableSource, {"name": name, "perturbed": 10})
    recording = source.load()
    assert recording.values.shape == (21 * runs, genes)
    assert np.bincount(recording.run).tolist() == [21] * runs
    assert np.bincount(recording.stretch).tolist() == [21] * runs
    assert np.loadtxt(source.network_file(), usecols=2).sum() == edges


@pytest.mark.parametrize(
    ("name", "length", "first"),
    [
        ("sunspots_yearly", 289, 5),
        ("sp500", 251, 2038.199951),
        ("milk", 168, 589),
        ("dow_jones", 291, 3645),
        ("radio", 240, 5.4),
        ("co2", 192, 319.32),
        ("lake_erie", 600, 14.763),
    ],
)
def test_the_forecasting_series_have_no_holes(real_data, monkeypatch, name, length, first):
    monkeypatch.setenv("FCMLAB_DATA", str(real_data / "mirror"))
    recording = validated(SeriesSource, name).load()
    assert (recording.values.shape, recording.values[0, 0]) == ((length, 1), first)
    assert not recording.stretch.any()


def test_mackey_glass_solves_its_equation_with_fixed_bits():
    x = validated(SeriesSource, "mackey_glass").values()
    slope = (x[19:] - x[17:-2]) / 2
    delayed = x[1:-18]
    assert slope == pytest.approx(0.2 * delayed / (1 + delayed**10) - 0.1 * x[18:-1], abs=0.003)
    assert hashlib.sha256(x.tobytes()).hexdigest()[:16] == "bcf27e84388d7d8b"


def test_sunspots_match_statsmodels():
    from statsmodels.datasets import sunspots

    values = validated(SeriesSource, "sunspots").load().values[:, 0]
    assert values.tolist() == sunspots.load_pandas().endog.tolist()


def test_a_path_is_relative_to_the_study(saved, tmp_path):
    saved("a,b\n1.5,-999\n2.5,4\n3.5,5\n", "load.csv")
    entry = {"path": "load.csv", "column": "b", "missing": -999}
    source = validated(SeriesSource, entry, folder=tmp_path)
    assert (source.name, source.load().values.tolist()) == ("load", [[4], [5]])
    assert validated(SeriesSource, source.model_dump(mode="json", exclude_none=True)) == source


def test_a_misspelt_name():
    with pytest.raises(InputError, match="did you mean 'bicup'"):
        validated(SeriesSource, "bicop")


def test_finding_files_imports_nothing_heavy():
    code = (
        "import sys; from fcmlab.datasets.sources import SeriesSource;"
        "SeriesSource(name='sunspots').files();"
        "print(*{'pandas', 'pooch', 'statsmodels', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
