"""Prior knowledge as bounds: an absent edge is pinned to 0, and a known sign is a half range."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit.compiling import Matrix

LARGEST_WEIGHT = 1e6


def prior(
    n_concepts: int,
    inference: Inference,
    lower: ArrayLike = -1.0,
    upper: ArrayLike = 1.0,
    start: ArrayLike | None = None,
    *,
    order: int = 1,
    bias: bool = False,
) -> dict[str, Any]:
    """Check bounds and a start, and return them as the `lower`, `upper` and `start` of a `Problem`.

    Each is given as a number, a square matrix or a (feature, target) matrix, and comes back as the
    last; a start of None stays None. Square bounds hold at every lag and leave the bias within ±1,
    and a square start is the first lag. Under a rule with memory (any but `kosko`), the first lag's
    self-loops are pinned to 0.
    """
    n_features = order * n_concepts + int(bias)
    shape = n_features, n_concepts
    lower, upper = _checked_matrix("lower", lower, shape), _checked_matrix("upper", upper, shape)
    if len(lower) < n_features:
        lower = np.vstack([*[lower] * order, np.full((int(bias), n_concepts), -1.0)])
    if len(upper) < n_features:
        upper = np.vstack([*[upper] * order, np.full((int(bias), n_concepts), 1.0)])
    if inference.memory:
        if start is not None and np.ndim(start) == 2 and np.diagonal(start).any():
            remedy = "remove the self-loops from the starting map, or use the rule 'kosko'"
            raise InputError(f"the rule {inference.rule!r} has no self-loops; {remedy}")
        np.fill_diagonal(lower, 0.0)
        np.fill_diagonal(upper, 0.0)
    _require(lower <= upper, "the lower bound of weight {} is above its upper bound; swap them")
    if start is not None:
        is_number = np.ndim(start) == 0
        start = _checked_matrix("start", start, shape)
        if is_number and inference.memory:
            np.fill_diagonal(start, 0.0)
        start = np.vstack([start, np.clip(0.0, lower, upper)[len(start) :]])
        inside = (lower <= start) & (start <= upper)
        _require(inside, "the starting map's weight {} is outside its bounds; move it or them")
    return {"lower": lower, "upper": upper, "start": start}


def sign_bounds(weights: Matrix, smallest: float = 0.0) -> tuple[Matrix, Matrix]:
    """Lower and upper bounds that keep a map's edges and signs, and pin absent edges to 0.

    An edge's absolute value may range from `smallest`, or from its present one if that is less, up
    to 1. A weight beyond ±1 is refused.
    """
    _require(np.abs(weights) <= 1, "the map's weight {} is beyond ±1; scale the map")
    near = np.sign(weights) * np.minimum(smallest, np.abs(weights))
    far = np.sign(weights)
    return np.minimum(near, far), np.maximum(near, far)


def _checked_matrix(name: str, values: ArrayLike, shape: tuple[int, int]) -> Matrix:
    """A float64 copy of the argument `name`, which must be a number, square or of `shape`.

    A number is repeated to fill `shape`.
    """
    values = np.asarray(values)
    square = (shape[1], shape[1])
    if values.dtype.kind not in "biuf":
        raise InputError(f"`{name}` must be a number or a matrix of numbers")
    if values.shape not in ((), shape, square):
        sizes = " or ".join(f"{rows} × {columns}" for rows, columns in sorted({square, shape}))
        raise InputError(f"`{name}` must be a number or {sizes}; got shape {values.shape}")
    matrix = np.broadcast_to(values, values.shape or shape).astype(float) + 0.0  # no -0.0
    _require(np.abs(matrix) <= LARGEST_WEIGHT, f"`{name}`{{}} must be a number within ±1e6")
    return np.ascontiguousarray(matrix)


def _require(holds: Any, message: str) -> None:
    """Raise `InputError` unless all of `holds` is true. The first false index fills `message`."""
    if not holds.all():
        raise InputError(message.format(np.argwhere(~holds)[0].tolist()))
