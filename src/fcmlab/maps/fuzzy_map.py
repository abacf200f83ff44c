"""A fuzzy cognitive map, whether learned or drawn by an expert."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference

USUAL_INFERENCE = Inference("modified")


class FuzzyMap:
    """Named concepts, `weights[source, target]` between them, and the rule that steps a state."""

    def __init__(
        self,
        weights: ArrayLike,
        concepts: Iterable[object] | None = None,
        inference: Inference = USUAL_INFERENCE,
    ) -> None:
        self.weights = np.array(weights, dtype=np.float64)
        size = len(self.weights)
        names = (f"C{n + 1}" for n in range(size)) if concepts is None else concepts
        self.concepts = tuple(map(str, names))
        self.inference = inference
        if self.weights.shape != (len(self.concepts),) * 2:
            raise InputError("the weights must be square, with one row for each concept")
        name, count = Counter(self.concepts).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} concepts are called {name!r}; give each its own name")
