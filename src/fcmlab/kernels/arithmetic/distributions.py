"""Single random draws and log Γ, for samplers, with the same bits on every CPU."""

import numpy as np

from fcmlab.kernels.arithmetic.elementary import exp, log, sine
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import jitable

HALF_LOG_TWO_PI = 0.9189385332046727


@jitable
def normal(rng: Random) -> float:
    """A draw from the standard normal distribution, by the Box-Muller transform."""
    radius = np.sqrt(-2 * log(1 - rng.uniform()))
    return float(radius * sine(np.pi * (rng.uniform() - 0.5)))


@jitable
def gamma(rng: Random, shape: float) -> float:
    """A draw from the gamma distribution of this `shape` and scale 1 (Marsaglia and Tsang)."""
    boost = 1.0
    if shape < 1:
        boost = exp(log(1 - rng.uniform()) / shape)
        shape += 1
    d = shape - 1 / 3
    while True:
        z = normal(rng)
        root = 1 + z / np.sqrt(9 * d)
        v = root * root * root
        if v > 0 and log(1 - rng.uniform()) < z * z / 2 + d - d * v + d * log(v):
            return float(boost * d * v)


@jitable
def log_gamma(x: float) -> float:
    """log Γ(x) for a positive `x`, to about 1e-9, by Stirling's series."""
    product = 1.0
    while x < 7:
        product *= x
        x += 1
    square = 1 / (x * x)
    series = (1 / 12 - square * (1 / 360 - square / 1260)) / x
    return (x - 0.5) * log(x) - x + HALF_LOG_TWO_PI + series - log(product)
