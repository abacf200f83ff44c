"""`transition_problem` matches DataFrames by their labels."""

import numpy as np
import pandas as pd
import pytest

import fcmlab

NAMES, SHUFFLED = ["rain", "crop", "price"], ["price", "rain", "crop"]
RNG = np.random.default_rng(0)
X, T, TEST_X, TEST_T = (pd.DataFrame(RNG.uniform(size=(9, 3)), columns=NAMES) for _ in range(4))
START = pd.DataFrame(RNG.uniform(-0.5, 0.5, (3, 3)), NAMES, NAMES)


def build(inputs=X, targets=T, start=START, test=(TEST_X, TEST_T), **settings):
    bounds = {"lower": start - 0.25, "upper": start + 0.25, "start": start}
    return fcmlab.transition_problem(inputs, targets, "kosko", test=test, **bounds | settings)


def content(problem):
    return problem.digest, problem.test.inputs.tolist(), problem.test.targets.tolist()


@pytest.mark.parametrize(
    "changes",
    [
        {"targets": T[SHUFFLED]},
        {"targets": T[SHUFFLED].rename(columns=str.upper)},
        {"targets": T.add_suffix(" tomorrow")},
        {"test": (TEST_X[SHUFFLED], TEST_T[NAMES[::-1]])},
        {"start": START.loc[SHUFFLED, NAMES[::-1]]},
        {"start": pd.DataFrame(START.to_numpy())},
        {"inputs": X[SHUFFLED], "concepts": NAMES},
        {"targets": T[SHUFFLED], "start": START.loc[SHUFFLED], "concepts": ["a", "b", "c"]},
    ],
)
def test_the_order_of_labels_does_not_matter(changes):
    arrays = X.to_numpy(), T.to_numpy(), START.to_numpy(), (TEST_X.to_numpy(), TEST_T.to_numpy())
    problem = build(**changes)
    assert content(problem) == content(build(*arrays))
    assert list(problem.concepts) == changes.get("concepts", NAMES)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"targets": T.rename(columns={"crop": "crops"})}, "`targets`.*did you mean 'crop'"),
        ({"test": (TEST_X.add_prefix("x"), TEST_T)}, "`test`: `inputs`: there is no concept"),
        ({"start": START.rename(index={"crop": "rain"})}, "given twice"),
        ({"inputs": X.assign(rain="wet")}, "numbers alone"),
    ],
)
def test_labels_that_do_not_match_are_named(changes, complaint):
    with pytest.raises(fcmlab.InputError, match=complaint):
        build(**changes)


def test_a_number_as_the_start_leaves_the_pinned_self_loops_at_0():
    problem = fcmlab.transition_problem([[0.0, 1.0]], [[0.5, 0.5]], start=0.1)
    assert problem.start.tolist() == [[0, 0.1], [0.1, 0]]
