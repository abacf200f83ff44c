"""Prior knowledge as bounds: an absent edge is pinned to 0, and a known sign is a half range."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit.compiling import Matrix

LARGEST_WEIGHT = 1e6


def prior(
    size: int,
    inference: Inference,
    lower: ArrayLike = -1.0,
    upper: ArrayLike = 1.0,
    start: ArrayLike | None = None,
) -> dict[str, Any]:
    """A problem's `lower`, `upper` and `start`, checked. A rule with memory has no loops."""
    lower, upper = _square("lower", lower, size), _square("upper", upper, size)
    if inference.memory:
        if start is not None and np.ndim(start) == 2 and np.diagonal(start).any():
            remedy = "remove the self-loops from the starting map, or use the rule 'kosko'"
            raise InputError(f"the rule {inference.rule!r} has no self-loops; {remedy}")
        np.fill_diagonal(lower, 0.0)
        np.fill_diagonal(upper, 0.0)
    _require(lower <= upper, "the lower bound of weight {} is above its upper bound; swap them")
    if start is not None:
        start = _square("start", start, size)
        inside = (lower <= start) & (start <= upper)
        _require(inside, "the starting map's weight {} is outside its bounds; move it or them")
    return {"lower": lower, "upper": upper, "start": start}


def signs_of(weights: Matrix, least: float = 0.0) -> tuple[Matrix, Matrix]:
    """Bounds that keep a map's edges and their signs, with magnitudes from `least` to 1."""
    _require(np.abs(weights) <= 1, "the map's weight {} is beyond ±1; scale the map")
    near, far = np.sign(weights) * np.minimum(least, np.abs(weights)), np.sign(weights)
    return np.minimum(near, far), np.maximum(near, far)


def _square(name: str, values: ArrayLike, size: int) -> Matrix:
    values = np.asarray(values, np.float64)
    if values.shape not in ((), (size, size)):
        raise InputError(f"`{name}` must be a number or {size} × {size}; got shape {values.shape}")
    square = np.broadcast_to(values, (size, size)) + 0.0  # a copy, without negative zeros
    _require(np.abs(square) <= LARGEST_WEIGHT, f"`{name}`{{}} must be a number within ±1e6")
    return np.ascontiguousarray(square)


def _require(holds: Any, complaint: str) -> None:
    if not holds.all():
        raise InputError(complaint.format(np.argwhere(~holds)[0].tolist()))
