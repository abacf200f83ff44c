"""What a problem can offer a learner, beyond the error of a candidate."""

ONE_STEP = frozenset({"transitions", "columns", "gradient"})
STEADY = frozenset[str]()
