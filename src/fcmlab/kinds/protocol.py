"""What the runner knows of a study kind: its axes, and the case at each point of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from fcmlab.kernels.inference import Rule, SmoothTransfer
from fcmlab.problems.offers import ONE_STEP
from fcmlab.validation import Positive, Settings

if TYPE_CHECKING:
    from fcmlab.kinds.case import Case


class Source(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def credit(self) -> str: ...
    def files(self) -> list[Path]: ...


class Kind(Settings):
    """The keys of a study file that say what is to be learned."""

    offers: ClassVar[frozenset[str]] = ONE_STEP
    unpooled: ClassVar[tuple[str, ...]] = ()

    rule: Rule = "kosko"
    transfer: SmoothTransfer = "sigmoid"
    steepness: Positive = 5.0

    def axes(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def case(self, **point: Any) -> "Case":
        raise NotImplementedError

    def sources(self) -> Sequence[Source]:
        return []

    def learning(self) -> dict[str, Any]:
        """The inference and the loss, as the functions that build problems take them."""
        return self.model_dump(include={"rule", "transfer", "steepness", "loss"})
