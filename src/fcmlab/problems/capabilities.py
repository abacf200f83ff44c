"""What a problem provides beyond the error of a candidate, such as a gradient.

A problem's `capabilities` is a set of the names in `MEANINGS`. A learner's `needs` is a set of
the same names, and it can run on a problem that has all of them.
"""

MEANINGS = {  # each name, with the words that error messages use for it
    "transitions": "recorded transitions",
    "columns": "error as one term per concept (a one-step loss, which per_column needs too)",
    "gradient": "gradient of the error",
    "least change": "least change to an expert's map as its goal (a control problem)",
}


def transition_capabilities(free_run: int = 1) -> frozenset[str]:
    """The capabilities of a problem with recorded transitions, and a loss over `free_run` steps.

    They are "transitions" and "gradient", and also "columns" if `free_run` is 1.
    """
    capabilities = {"transitions", "gradient"}
    if free_run == 1:
        capabilities.add("columns")
    return frozenset(capabilities)


# The capabilities of a control problem, without and with `least_change`.
RANGES_ONLY = frozenset[str]()
LEAST_CHANGE = RANGES_ONLY | {"least change"}
