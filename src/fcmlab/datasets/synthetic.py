"""The built-in synthetic series, each of `LENGTH` values with the same bits on every CPU."""

import math

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.random import Random

LENGTH = 3000
NOISE = 0.7


def synth3() -> Floats:
    """The values 2, 6, 8 repeated, plus noise."""
    return _noisy_cycle([2, 6, 8])


def synth10() -> Floats:
    """A pattern of 10 values repeated, plus noise."""
    return _noisy_cycle([1, 5, 7, 3, 9, 9, 3, 7, 5, 1])


def mackey_glass() -> Floats:
    """The Mackey-Glass series at t = 501, 502, ..., by Heun's method in steps of 0.1.

    It solves x' = 0.2 x(t - 17) / (1 + x(t - 17)¹⁰) - 0.1 x, with x = 1.2 for t ≤ 0.
    """
    steps_per_value = 10
    delay = 17 * steps_per_value
    transient = 500
    step = 1 / steps_per_value

    def slope(current: float, delayed: float) -> float:
        """The derivative x', given x(t) and x(t - 17)."""
        power = math.prod([delayed] * 10)  # `**` may round differently on another system
        return 0.2 * delayed / (1 + power) - 0.1 * current

    x = [1.2] * (delay + 1)
    for _ in range((transient + LENGTH) * steps_per_value):
        first = slope(x[-1], x[-1 - delay])
        second = slope(x[-1] + step * first, x[-delay])
        x.append(x[-1] + step * (first + second) / 2)
    return np.array(x[delay::steps_per_value][-LENGTH:])


def _noisy_cycle(cycle: list[int]) -> Floats:
    """The `cycle` of levels repeated, plus Gaussian noise of standard deviation `NOISE`.

    The noise is seeded by `cycle`. This follows Appendix A of Cisłak, Homenda and Jastrzębska.
    """
    levels = np.resize(np.array(cycle, np.float64), LENGTH)
    return levels + NOISE * Random.seeded(cycle).normals(LENGTH)
