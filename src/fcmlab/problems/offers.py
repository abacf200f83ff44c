"""What a problem can offer a learner, beyond the error of a candidate."""

MEANINGS = {
    "transitions": "recorded transitions",
    "columns": "error as one term per concept (a one-step loss, which per_column needs too)",
    "gradient": "gradient of the error",
    "least change": "least change to an expert's map as its goal (a control problem)",
}


def offers_of(free_run: int = 1) -> frozenset[str]:
    """The offers of a problem that is made of recorded transitions."""
    offers = {"transitions", "gradient"}
    if free_run == 1:
        offers.add("columns")
    return frozenset(offers)


# The offers of a control problem, without and with `least_change`.
RANGES_ONLY = frozenset[str]()
LEAST_CHANGE = RANGES_ONLY | {"least change"}
