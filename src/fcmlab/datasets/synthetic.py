"""The two synthetic series of Cisłak, Homenda and Jastrzębska (their Appendix A)."""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.random import Random

LENGTH = 3000
NOISE = 0.7


def synth3() -> Floats:
    return _noisy_cycle([2, 6, 8])


def synth10() -> Floats:
    return _noisy_cycle([1, 5, 7, 3, 9, 9, 3, 7, 5, 1])


def _noisy_cycle(cycle: list[int]) -> Floats:
    levels = np.resize(np.array(cycle, np.float64), LENGTH)
    return levels + NOISE * Random.seeded(cycle).normals(LENGTH)
