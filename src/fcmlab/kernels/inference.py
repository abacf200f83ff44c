"""How a map turns one state into the next, as the plain float64 formula."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, check_choice

Rule = Literal["kosko", "modified", "rescaled"]
SmoothTransfer = Literal["sigmoid", "tanh"]
Transfer = Literal[SmoothTransfer, "bivalent", "trivalent"]
Loss = Literal["squared", "absolute"]


@dataclass(frozen=True)
class Inference:
    """The formula by which a map with weights W turns a state x into the next.

    Parameters
    ----------
    rule : {"kosko", "modified", "rescaled"}
        `kosko` is f(x W), `modified` is f(x + x W), and `rescaled` is f(z + z W) with z = 2x - 1.
    transfer : {"sigmoid", "tanh", "bivalent", "trivalent"}
        The function f.
    steepness : float
        The factor on the input of `sigmoid` and `tanh`.
    normalize : bool
        Whether a simulation divides each new state by its sum, as fuzzy memberships need.

    Examples
    --------
    >>> weights = np.array([[0.0, 0.5], [0.0, 0.0]])
    >>> Inference("modified", "tanh").step(np.array([1.0, 0.0]), weights).round(2)
    array([0.76, 0.46])
    """

    rule: Rule = "kosko"
    transfer: Transfer = "sigmoid"
    steepness: float = 1.0
    normalize: bool = False

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, Rule)
        check_choice("transfer", self.transfer, Transfer)
        if not 0 < self.steepness < np.inf:
            raise InputError(f"steepness must be a positive number; got {self.steepness}")
        if self.normalize and self.transfer != "sigmoid":
            raise InputError(
                f"states that are to sum to 1 need the transfer sigmoid; got {self.transfer}"
            )

    @property
    def memory(self) -> float:
        """The weight that the rule gives a concept's own last value: 0 under `kosko`, else 1.

        Any self-loop in the weights adds to it.
        """
        return 0.0 if self.rule == "kosko" else 1.0

    @property
    def floor(self) -> float:
        """The lowest value that a concept can take; the highest is 1."""
        return 0.0 if self.transfer in ("sigmoid", "bivalent") else -1.0

    @property
    def is_smooth(self) -> bool:
        """Whether the transfer has a steepness and a derivative."""
        return self.transfer in ("sigmoid", "tanh")

    def signals(self, states: Floats) -> Floats:
        """The values that the weights multiply: 2x - 1 under `rescaled`, and else the states x.

        A bias's constant 1 stays 1 under every rule.
        """
        return 2 * states - 1 if self.rule == "rescaled" else states

    def activate(self, net_input: Floats) -> Floats:
        """The transfer function, with its steepness, applied to each net input."""
        match self.transfer:
            case "sigmoid":
                return 0.5 + 0.5 * np.tanh(0.5 * self.steepness * net_input)
            case "tanh":
                return np.tanh(self.steepness * net_input)
            case "bivalent":  # rounded, or else 0.1 + 0.2 - 0.3 would fire a concept
                return (net_input.round(12) > 0).astype(np.float64)
            case "trivalent":
                return np.sign(net_input.round(12)) + 0.0

    def step(self, features: Floats, weights: Floats) -> Floats:
        """The next state for each row of `features`, given `weights[feature, target]`.

        A row starts with the latest state; earlier states and a bias's 1 may follow. `normalize` is
        not applied, and the last bit may depend on the CPU.
        """
        own_values = self.memory * np.eye(*weights.shape)
        return self.activate(self.signals(features) @ (weights + own_values))
