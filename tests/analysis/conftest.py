import numpy as np
import pytest

from benchmarks.reporting import invented_results


@pytest.fixture
def invent():
    """Results on 12 problems, in which a beats b and b beats c by about 5%."""

    def results(algorithms=("a", "b", "c"), seeds=5, claims=(), unpooled="", **axes):
        grid = {"dataset": ["x", "y", "z"], "map_size": [4, 12], "dimensionality": [2, 3]} | axes
        return invented_results(grid, algorithms, seeds, claims, unpooled)

    return results


@pytest.fixture
def fail():
    def mark(results, **runs):
        for variable in results.runs.data_vars.values():
            if "seed" in variable.dims:
                variable.loc[runs] = "it broke" if variable.dtype == object else np.nan

    return mark
