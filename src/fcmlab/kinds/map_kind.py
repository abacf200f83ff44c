"""Base classes for the kinds of study that learn maps, with their shared keys and measures."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from fcmlab.kernels.inference import Loss, Rule, SmoothTransfer
from fcmlab.kinds.descriptions import CPU_SECONDS, Axis, Fact, Measure
from fcmlab.kinds.protocol import Case, Kind, Labels
from fcmlab.learners import algorithm, registry
from fcmlab.learners.algorithm import Algorithm
from fcmlab.learners.parameters import RESERVED, Range, ranges_of
from fcmlab.learners.plugins import Plugin
from fcmlab.problems.capabilities import transition_capabilities
from fcmlab.problems.checkpoints import checkpoints
from fcmlab.tables.limits import MAX_CONCEPTS
from fcmlab.validation import Positive

# The smallest differences that a float32 search resolves in an error, and in a squared error.
RESOLUTION = 1e-6
SQUARED_RESOLUTION = 1e-12
MODEL_KEYS = ("order", "bias", "free_run")
MapSize = Annotated[int, Field(ge=2, le=MAX_CONCEPTS)]
Steps = Annotated[int, Field(ge=1, le=1_000)]


class LearnerKind(Kind):
    """A kind whose `algorithms` are learners of maps, and whose cases hold a `MapTask`."""

    def capabilities(self) -> frozenset[str]:
        """The names of what every problem of this kind offers a learner, such as a gradient."""
        raise NotImplementedError

    def run_axes(self, evaluations: int) -> dict[str, list[Any]]:
        return {"checkpoint": checkpoints(evaluations).tolist()}

    def attributes(self, case: Case) -> dict[str, Any]:
        problem = case.task.problem
        inference = problem.inference
        return {
            "loss": problem.loss,
            "rule": inference.rule,
            "transfer": inference.transfer,
            "steepness": float(inference.steepness),
        }

    def measures(self) -> dict[str, Measure]:
        return {
            "evaluations": Measure("evaluations", "How much of its budget a run used."),
            "cpu_seconds": CPU_SECONDS,
            "saturation": Measure(
                "fraction of weights on a bound",
                "The fraction of the free weights that end on their lower or upper bound.",
                direction="none",
            ),
        }

    def default_method(self) -> str:
        return registry.default_for(self.capabilities())

    def methods(self, entry: Any, folder: Path) -> list[Algorithm]:
        algorithms = algorithm.resolve(entry, folder)
        for one in algorithms:
            one.check(self.capabilities())
        return algorithms

    @classmethod
    def is_foreign(cls, entry: Any) -> bool:
        return algorithm.is_foreign(entry)

    def plugins(self, method: Algorithm) -> list[Plugin]:
        return [link.learner for link in method.links if isinstance(link.learner, Plugin)]

    def revision(self, method: Algorithm | None) -> int:
        if method is None:  # the default learner also searches for the best known error
            return registry.LEARNERS[self.default_method()].revision
        # Every link starts at revision 1, so a chain's rises whenever that of any link does.
        return 1 + sum(link.built_in.revision - 1 for link in method.links if link.built_in)

    def ranges(self, method: Algorithm) -> dict[str, Range]:
        prefixes = _links_by_prefix(method.entry)
        return {
            prefix + name: ends
            for prefix, link in zip(prefixes, method.links, strict=True)
            for name, ends in ranges_of(link.function).items()
        }

    def parameters(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        return {
            prefix + name: value
            for prefix, link in _links_by_prefix(entry).items()
            for name, value in link.items()
            if name not in RESERVED
        }

    def with_parameters(self, entry: Mapping[str, Any], values: Mapping[str, Any]) -> Any:
        changed = deepcopy(dict(entry))
        for prefix, link in _links_by_prefix(changed).items():
            link.update({name: values[prefix + name] for name in link if prefix + name in values})
        return changed


def _links_by_prefix(entry: Mapping[str, Any]) -> dict[str, Any]:
    """The links (learners) of an algorithm's entry, by the prefix of their parameters in tuning.

    A single learner has no prefix. In a chain it is `de.`, or `de3.` for a second `de` at link 3.
    """
    named = algorithm.named_links(entry)
    if len(named) == 1 and "chain" not in entry:
        return {"": entry}
    links: dict[str, Any] = {}
    for position, (name, link) in enumerate(named, 1):
        is_repeated = f"{name}." in links
        prefix = f"{name}{position}." if is_repeated else f"{name}."
        links[prefix] = link
    return links


class MapKind(LearnerKind):
    """A kind of study in which maps are learned from recorded states.

    It brings the keys `rule`, `transfer`, `steepness`, `loss`, `order`, `bias` and `free_run`, all
    learners, and the training and test errors. A subclass adds `axes` and `case`, and any measures
    and figures of its own.

    Examples
    --------
    >>> MapKind(order=[1, 2]).axes()
    {'order': [1, 2]}
    >>> MapKind(order=[1, 2]).model(order=2)["order"]
    2
    """

    axis_descriptions: ClassVar[dict[str, Axis]] = {
        "free_run": Axis("free-run steps", "Over how many steps the loss is taken.", unpooled=True)
    }

    rule: Rule = "kosko"
    transfer: SmoothTransfer = "sigmoid"
    steepness: Positive = 5.0
    loss: Loss = "squared"
    order: Steps | Labels[Steps] = 1
    """How many earlier states feed the next one. A list makes an axis."""
    bias: bool | Labels[bool] = False
    """Whether each concept has a constant input. A list makes an axis."""
    free_run: Steps | Labels[Steps] = 1
    """The loss covers this many steps of the map's own predictions. A list makes an axis."""

    def axes(self) -> dict[str, list[Any]]:
        """An axis for each of `order`, `bias` and `free_run` that the study gives as a list."""
        return {
            key: getattr(self, key) for key in MODEL_KEYS if isinstance(getattr(self, key), list)
        }

    def model(self, **point: Any) -> dict[str, Any]:
        """The map's settings at one point of the grid, as keywords for `series_problem` and such.

        They are `rule`, `transfer`, `steepness`, `loss`, `order`, `bias` and `free_run`.
        """
        keys = ("rule", "transfer", "steepness", "loss", *MODEL_KEYS)
        return {key: point.get(key, getattr(self, key)) for key in keys}

    def capabilities(self) -> frozenset[str]:
        return transition_capabilities(
            max(self.free_run) if isinstance(self.free_run, list) else self.free_run
        )

    def measures(self) -> dict[str, Measure]:
        resolution = SQUARED_RESOLUTION if self.loss == "squared" else RESOLUTION
        error = f"The mean {self.loss} difference between the predicted and the recorded states"
        return {
            "train_error": Measure(
                "training error",
                f"{error}, on the data that the learner saw.",
                resolution=resolution,
                ranked=True,
            ),
            "test_error": Measure(
                "test error",
                f"{error}, on data that the learner did not see.",
                resolution=resolution,
                ranked=True,
            ),
        } | super().measures()

    def facts(self) -> dict[str, Fact]:
        mean = "the mean predictor", "The error of predicting the mean training target."
        persistence = "persistence", "The error of predicting no change."
        return {
            "mean_train_error": Fact(*mean, "train_error", "train_skill"),
            "mean_test_error": Fact(*mean, "test_error", "test_skill"),
            "persistence_train_error": Fact(*persistence, "train_error"),
            "persistence_test_error": Fact(*persistence, "test_error", "persistence_skill"),
        }
