import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Hypothesis also draws the literals of every module imported so far, which ties its examples to the
# order of the tests. It has no setting for that.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", providers.Constants)


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's files, with mirror/, series/ and maps/."""
    folder = os.environ.get("FCMLAB_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FCMLAB_TEST_DATA names no folder of real data files")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def scratch_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FCMLAB_CACHE", str(tmp_path_factory.mktemp("store")))
        yield
