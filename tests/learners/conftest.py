import pytest

import fcmlab
from fcmlab.datasets.synthetic import synth10


@pytest.fixture(scope="session")
def problem():
    return fcmlab.series_problem(synth10()[:400], 5, 2)
