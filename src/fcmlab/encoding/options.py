"""The settings that an encoding accepts, kept apart so that validating them needs no numba."""

from typing import Literal

MAX_DIMENSIONALITY = 100

Embedding = Literal["differences", "lags"]
Membership = Literal["fcm", "gaussian"]
Scaling = Literal["range", "mean", "none"]
