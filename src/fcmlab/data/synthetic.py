"""The two synthetic series of Cisłak, Homenda and Jastrzębska (their Appendix A)."""

import numpy as np
from numpy.typing import NDArray

from fcmlab.kernels.random import Random

LENGTH = 3000
NOISE = 0.7


def synth3() -> NDArray[np.float64]:
    return _noisy_cycle([2, 6, 8])


def synth10() -> NDArray[np.float64]:
    return _noisy_cycle([1, 5, 7, 3, 9, 9, 3, 7, 5, 1])


def _noisy_cycle(cycle: list[int]) -> NDArray[np.float64]:
    return np.resize(np.array(cycle, np.float64), LENGTH) + NOISE * Random.seeded(cycle).normals(
        LENGTH
    )
