"""What `results.nc` holds besides the runs: the meaning of each name, and the gaps."""

import xarray as xr

from fcmlab.kinds.descriptions import Description, Fact, Measure
from fcmlab.kinds.protocol import Kind

GAP_FLOOR = 1e-12  # the smallest denominator of a gap, since a best known error can be zero
DERIVED: dict[str, Description] = {
    "gap": Measure(
        "gap to best known",
        "How far the training error is above the best known error, as a fraction of that.",
        resolution=1e-6,
    ),
    "best_known_error": Fact(
        "best known error", "The lowest training error of any run, or of a longer search."
    ),
}


def add_descriptions(runs: xr.Dataset, kind: Kind) -> None:
    """Write the label and definition of each measure, fact and axis into that variable's attrs.

    `runs` itself gets the attrs `about` and `unpooled_axes`, from the kind.
    """
    described = DERIVED | kind.measures() | kind.facts()
    described |= {str(axis): kind.describe_axis(str(axis)) for axis in runs.dims}
    for name in described.keys() & runs.variables.keys():
        runs[name].attrs = described[name].attributes()
    runs.attrs["about"] = kind.about
    runs.attrs["unpooled_axes"] = " ".join(
        axis for axis in runs.attrs["problem_axes"].split() if kind.describe_axis(axis).unpooled
    )


def with_gaps(runs: xr.Dataset) -> xr.Dataset:
    """A copy with each run's `gap`: (training error - best known error) / best known error.

    First, a `best_known_error` that is NaN or above its problem's lowest training error is replaced
    by that error.
    """
    errors, searched = runs["train_error"], runs["best_known_error"]
    lowest = errors.fillna(float("inf")).min(["algorithm", "seed"])
    best = searched.where((searched <= lowest) | (lowest == float("inf")), lowest)
    gap = (errors - best) / best.clip(min=GAP_FLOOR)
    return runs.assign(best_known_error=best, gap=gap.drop_attrs(deep=False))
