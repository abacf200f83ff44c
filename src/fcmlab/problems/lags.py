"""From states in time order to transitions, whose features are earlier states and a constant."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.encoding.splits import split_origins
from fcmlab.errors import InputError, whole_number
from fcmlab.problems.losses import Transitions
from fcmlab.tables.limits import check_count

MAX_FEATURES = 10_000
MAX_FEATURE_VALUES = 1_000_000_000  # 8 GB


@dataclass(frozen=True)
class Lags:
    """The settings `order`, `bias` and `free_run` of a problem, and the transitions they give.

    `Transitions` describes the three.
    """

    order: int = 1
    bias: bool = False
    free_run: int = 1

    @classmethod
    def checked(cls, order: Any, bias: Any, free_run: Any) -> Self:
        """Build the settings from a user's arguments, refusing any that are not valid."""
        order, free_run = whole_number("order", order), whole_number("free_run", free_run)
        if order < 1:
            raise InputError(f"order must be at least 1; got {order}")
        if free_run < 1:
            raise InputError(f"free_run must be at least 1, the one-step loss; got {free_run}")
        if np.ndim(bias) or bias not in (True, False):
            raise InputError(f"bias must be True or False; got {bias!r:.80}")
        return cls(order, bool(bias), free_run)

    def with_history(self, rows: Integers, stretch: Integers) -> Integers:
        """The row numbers in `rows` whose `order` - 1 preceding rows lie in the same stretch.

        `stretch` labels every row of the data with the unbroken part that it lies in.
        """
        if self.order > len(stretch):
            return rows[:0]
        rows = rows[rows >= self.order - 1]
        return rows.compress(stretch[rows - (self.order - 1)] == stretch[rows])

    def split(self, stretch: Integers, n_training: int) -> tuple[Integers, Integers]:
        """The numbers of the rows that transitions start from, as (training, test).

        `stretch` is as in `with_history`, and rows without a full history are left out. A
        transition is for training if it ends within the first `n_training` rows.
        """
        train, test = split_origins(stretch, n_training)
        return self.with_history(train, stretch), self.with_history(test, stretch)

    def earlier_states(self, states: Floats, rows: Integers) -> Floats:
        """For each of `rows`, the `order` states up to that row side by side, the latest first."""
        if self.order == 1:
            return _take(states, rows)
        n_features = self.order * states.shape[1] + int(self.bias)
        check_count(n_features, MAX_FEATURES, "features", "use a lower order")
        check_count(
            len(rows) * n_features, MAX_FEATURE_VALUES, "lagged values", "use a lower order"
        )
        return np.hstack([_take(states, rows - lag) for lag in range(self.order)])

    def transitions(
        self, earlier: Floats, targets: Floats, follows: Flags, perturbed: Integers | None = None
    ) -> Transitions:
        """`Transitions` with these settings, from the result of `earlier_states` and its targets.

        A column of ones is appended for a bias. `follows` and `perturbed` are as in `Transitions`.
        """
        inputs = np.column_stack([earlier, np.ones(len(earlier))]) if self.bias else earlier
        settings = self.order, self.bias, self.free_run
        return Transitions(np.ascontiguousarray(inputs), targets, follows, *settings, perturbed)

    def transitions_from(
        self, states: Floats, origins: Integers, perturbed: Integers | None = None
    ) -> Transitions:
        """The transitions from `states[origins]` to the states one row later.

        `origins` come from `split` or `with_history`. `perturbed` is as in `Transitions`, but has
        an entry for every row of `states`.
        """
        follows = np.zeros(len(origins), bool)
        follows[1:] = origins[1:] == origins[:-1] + 1
        return self.transitions(
            self.earlier_states(states, origins),
            _take(states, origins + 1),
            follows=follows,
            perturbed=None if perturbed is None else perturbed[origins],
        )


def _take(states: Floats, rows: Integers) -> Floats:
    """`states[rows]` for increasing `rows`, without a copy if they are consecutive."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return states[rows[0] : rows[-1] + 1]
    return states[rows]
