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
        """The `checkpoint` axis: the counts of evaluations at which a run's trace is recorded."""
        return {"checkpoint": checkpoints(evaluations).tolist()}

    def attributes(self, case: Case) -> dict[str, Any]:
        """The loss, rule, transfer and steepness of the case's problem."""
        problem = case.task.problem
        inference = problem.inference
        return {
            "loss": problem.loss,
            "rule": inference.rule,
            "transfer": inference.transfer,
            "steepness": float(inference.steepness),
        }

    def measures(self) -> dict[str, Measure]:
        """Describe what every learning run reports: evaluations, CPU time and saturation."""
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
        """The name of the default learner for this kind's `capabilities`."""
        return registry.default_for(self.capabilities())

    def methods(self, entry: Any, folder: Path) -> list[Algorithm]:
        """The algorithms of an entry. One that needs more than `capabilities` is refused."""
        algorithms = algorithm.resolve(entry, folder)
        for one in algorithms:
            one.check(self.capabilities())
        return algorithms

    @classmethod
    def is_foreign(cls, entry: Any) -> bool:
        """Whether the entry, or any link of its chain, names a learner that is not built in."""
        return algorithm.is_foreign(entry)

    def plugins(self, method: Algorithm) -> list[Plugin]:
        """The user's own learners among the algorithm's links."""
        return [link.learner for link in method.links if isinstance(link.learner, Plugin)]

    def revision(self, method: Algorithm | None) -> int:
        """A number that rises with any link's revision; for None, the default learner's."""
        if method is None:  # the default learner also searches for the best known error
            return registry.LEARNERS[self.default_method()].revision
        # Every link starts at revision 1, so a chain's rises whenever that of any link does.
        return 1 + sum(link.built_in.revision - 1 for link in method.links if link.built_in)

    def ranges(self, method: Algorithm) -> dict[str, Range]:
        """The tuning ranges of all links, by parameter. In a chain, names are like `de.delta`."""
        prefixes = _links_by_prefix(method.entry)
        return {
            prefix + name: ends
            for prefix, link in zip(prefixes, method.links, strict=True)
            for name, ends in ranges_of(link.function).items()
        }

    def parameters(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters that the entry spells out. In a chain, names are like `de.delta`."""
        return {
            prefix + name: value
            for prefix, link in _links_by_prefix(entry).items()
            for name, value in link.items()
            if name not in RESERVED
        }

    def with_parameters(self, entry: Mapping[str, Any], values: Mapping[str, Any]) -> Any:
        """A deep copy of `entry` with `values` put in. Names that the entry lacks are ignored."""
        changed = deepcopy(dict(entry))
        for prefix, link in _links_by_prefix(changed).items():
            link.update({name: values[prefix + name] for name in link if prefix + name in values})
        return changed


def _links_by_prefix(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Each learner's own mapping within `entry`, keyed by the prefix of its parameters' names.

    A single learner's prefix is empty. In a chain it is like `de.`, or `de3.` for a second `de` at
    link 3. The mappings are not copies, so changing one changes `entry`.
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
        """The map's settings at one point of the grid, as keywords for building a `Problem`.

        They are `rule`, `transfer`, `steepness`, `loss`, `order`, `bias` and `free_run`.
        """
        keys = ("rule", "transfer", "steepness", "loss", *MODEL_KEYS)
        return {key: point.get(key, getattr(self, key)) for key in keys}

    def capabilities(self) -> frozenset[str]:
        """What recorded transitions offer a learner, under the study's longest `free_run`."""
        return transition_capabilities(
            max(self.free_run) if isinstance(self.free_run, list) else self.free_run
        )

    def measures(self) -> dict[str, Measure]:
        """Describe the training and test errors, and the measures of every learning run."""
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
        """Describe the baselines: the errors of predicting the mean, and no change."""
        mean = "the mean predictor", "The error of predicting the mean training target."
        persistence = "persistence", "The error of predicting no change."
        return {
            "mean_train_error": Fact(*mean, "train_error", "train_skill"),
            "mean_test_error": Fact(*mean, "test_error", "test_skill"),
            "persistence_train_error": Fact(*persistence, "train_error"),
            "persistence_test_error": Fact(*persistence, "test_error", "persistence_skill"),
        }
