"""One map from the maps of several participants."""

import logging
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, check_choice
from fcmlab.kernels.inference import Inference
from fcmlab.maps.experts import averages
from fcmlab.maps.experts.votes import Maps, Votes
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.maps.wording import about_inference, listed
from fcmlab.tables.names import Names

Method = Literal["mean", "median", "fuzzy"]
Among = Literal["all", "concepts", "edge"]
Credibility: TypeAlias = Mapping[str, float] | Sequence[float] | None

AVERAGES = {"mean": averages.mean, "median": averages.median, "fuzzy": averages.fuzzy}


def combine_maps(
    maps: Maps,
    method: Method = "mean",
    among: Among = "all",
    credibility: Credibility = None,
    inference: Inference | None = None,
) -> FuzzyMap:
    """Average each edge over the participants, on the union of their concepts, matched by name.

    Edges whose sign is contested, and maps that share no concept, are logged as warnings.

    Parameters
    ----------
    maps : dict of FuzzyMap by participant, or list of FuzzyMap
    method : {"mean", "median", "fuzzy"}
        `fuzzy` is Mamdani inference on five linguistic terms for each sign, as in FCMpy.
    among : {"all", "concepts", "edge"}
        Who votes on an edge: everyone (leaving it out is a vote for 0), those whose maps have
        both of its concepts, or those who drew it.
    credibility : dict or list of float, optional
        How much each participant's vote counts, in order or by name (the others count 1).
    inference : Inference, optional
        Needed if the maps differ in theirs.

    Returns
    -------
    FuzzyMap
        It remembers the participants, so its `what_if` and `levers` come with intervals.

    Examples
    --------
    >>> maps = [FuzzyMap([[0, weight], [0, 0]], ["Rain", "Crop"]) for weight in (0.5, 1)]
    >>> combine_maps(maps).weights.tolist()
    [[0.0, 0.75], [0.0, 0.0]]
    """
    panel = Panel(Votes(maps), method, among, credibility)
    group = panel.group_map(inference)
    for note in panel.votes.notes():
        logging.getLogger(__name__).warning("%s", note)
    return group


class Panel:
    """Participants' votes and the way to combine them. As an `Uncertainty`, it resamples them."""

    def __init__(
        self, votes: Votes, method: Method, among: Among, credibility: Credibility
    ) -> None:
        check_choice("method", method, Method)
        check_choice("value of among", among, Among)
        self.votes, self.method = votes, method
        credibilities = _credibilities(credibility, list(votes.maps))
        self._credibilities = credibilities[credibilities > 0]
        self._weights = votes.weights[credibilities > 0]
        may_vote = {
            "all": np.ones_like(votes.weights),
            "concepts": votes.has_concept[:, votes.sources] & votes.has_concept[:, votes.targets],
            "edge": votes.weights != 0,
        }
        self._vote_counts = may_vote[among][credibilities > 0] * self._credibilities[:, None]
        self.description = f"resampling {len(self._vote_counts)} participants"

    def group_map(self, inference: Inference | None = None) -> FuzzyMap:
        """The combined map."""
        inferences = {each.inference for each in self.votes.maps.values()}
        if inference is None and len(inferences) > 1:
            kinds = listed(sorted(map(about_inference, inferences)))
            raise InputError(
                f"the maps differ in their inference ({kinds}); "
                "give the rule, transfer and steepness"
            )
        stack = self._combine(np.ones((1, len(self._vote_counts))))[0]
        size = len(self.votes.concepts)
        group = FuzzyMap(
            stack[:-1].reshape(-1, size, size),
            self.votes.concepts,
            inference or inferences.pop(),
            bias=stack[-1],
        )
        group.uncertainty = self if len(self._vote_counts) > 1 else None
        return group

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """The combined weights of panels that are drawn from this one with replacement."""
        size = len(self._vote_counts)
        return self._combine(random.multinomial(size, np.full(size, 1 / size), count))

    def tail(self, confidence: float) -> float:
        """The fraction of the samples that an interval leaves out on each side.

        It is Hesterberg's expanded percentile, since plain ones are too narrow for a small panel.
        """
        from scipy.special import ndtr, stdtrit

        size = self._credibilities.sum() ** 2 / np.sum(self._credibilities**2)  # Kish's effective
        size = max(size, 2)
        return float(ndtr(np.sqrt(size / (size - 1)) * stdtrit(size - 1, (1 - confidence) / 2)))

    def _combine(self, counts: np.ndarray) -> Floats:
        """Stacked weights for each row of `counts`, which says how often each participant votes."""
        votes, average = self.votes, AVERAGES[self.method]
        stacks = np.zeros((len(counts), *votes.shape))
        for stack, count in zip(stacks, counts, strict=True):
            stack[votes.rows, votes.targets] = average(
                self._weights, self._vote_counts * count[:, None]
            )
        return stacks


def _credibilities(given: Credibility, participants: list[str]) -> Floats:
    """Each participant's credibility, in order and checked."""
    values = np.ones(len(participants))
    if hasattr(given, "items"):
        for name, value in given.items():  # type: ignore[union-attr]
            values[Names(participants).position(name, "participant")] = value
    elif given is not None:
        values = np.array(given, dtype=np.float64)
    if values.shape != (len(participants),) or values.min() < 0 or not 0 < values.sum() < np.inf:
        raise InputError(
            f"credibility needs {len(participants)} numbers, none negative and not all 0"
        )
    return values
