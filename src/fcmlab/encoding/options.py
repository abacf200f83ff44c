"""The choices of an encoding, apart from its code so that a study file validates quickly."""

from typing import Literal

MAX_DIMENSIONALITY = 100

Embedding = Literal["differences", "lags"]
Membership = Literal["fcm", "gaussian"]
Scaling = Literal["range", "mean", "none"]
