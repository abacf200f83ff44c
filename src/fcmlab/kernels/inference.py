"""How a map turns one state into the next, as the plain float64 formula."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fcmlab.errors import InputError, check_choice

Rule = Literal["kosko", "modified", "rescaled"]
SmoothTransfer = Literal["sigmoid", "tanh"]
Transfer = Literal[SmoothTransfer, "bivalent", "trivalent"]
Loss = Literal["squared", "absolute"]


@dataclass(frozen=True)
class Inference:
    """`kosko` is f(x W), `modified` is f(x + x W), and `rescaled` is f(z + z W) with z = 2x - 1."""

    rule: Rule = "kosko"
    transfer: Transfer = "sigmoid"
    steepness: float = 1.0

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, Rule)
        check_choice("transfer", self.transfer, Transfer)
        if not 0 < self.steepness < np.inf:
            raise InputError(f"steepness must be a positive number; got {self.steepness}")

    @property
    def memory(self) -> float:
        """The weight of a concept's own last value, apart from any self-loop."""
        return 0.0 if self.rule == "kosko" else 1.0

    @property
    def floor(self) -> float:
        """The lowest value that a concept can take; the highest is 1."""
        return 0.0 if self.transfer in ("sigmoid", "bivalent") else -1.0

    def signals(self, states: NDArray[np.float64]) -> NDArray[np.float64]:
        """What the concepts send along their edges."""
        return 2 * states - 1 if self.rule == "rescaled" else states

    def step(
        self, states: NDArray[np.float64], weights: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """The next states, for `weights[source, target]`. The last bit may depend on the CPU."""
        net = self.signals(states) @ (weights + self.memory * np.eye(len(weights)))
        match self.transfer:
            case "sigmoid":
                return 0.5 + 0.5 * np.tanh(0.5 * self.steepness * net)
            case "tanh":
                return np.tanh(self.steepness * net)
            case "bivalent":  # rounded, or else 0.1 + 0.2 - 0.3 would fire a concept
                return (net.round(12) > 0).astype(np.float64)
            case "trivalent":
                return np.sign(net.round(12)) + 0.0
