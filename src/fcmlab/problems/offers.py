"""What a problem provides beyond the error of a candidate, such as a gradient.

A problem's `offers` is a set of the names in `MEANINGS`. A learner's `needs` is a set of the same
names, and it can run on a problem that offers all of them.
"""

MEANINGS = {  # each name, with the words that error messages use for it
    "transitions": "recorded transitions",
    "columns": "error as one term per concept (a one-step loss, which per_column needs too)",
    "gradient": "gradient of the error",
    "least change": "least change to an expert's map as its goal (a control problem)",
}


def offers_of(free_run: int = 1) -> frozenset[str]:
    """What recorded transitions provide to a learner, under a loss over `free_run` steps."""
    offers = {"transitions", "gradient"}
    if free_run == 1:
        offers.add("columns")
    return frozenset(offers)


# The offers of a control problem, without and with `least_change`.
RANGES_ONLY = frozenset[str]()
LEAST_CHANGE = RANGES_ONLY | {"least change"}
