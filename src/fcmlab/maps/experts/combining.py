"""Combine the maps of several participants into one, by averaging each edge."""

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
from fcmlab.maps.wording import describe_inference, semicolon_list
from fcmlab.tables.names import Names

CombiningMethod = Literal["mean", "median", "fuzzy"]
Among = Literal["all", "concepts", "edge"]
Credibility: TypeAlias = Mapping[str, float] | Sequence[float] | None

AVERAGES = {"mean": averages.mean, "median": averages.median, "fuzzy": averages.fuzzy}


def combine_maps(
    maps: Maps,
    method: CombiningMethod = "mean",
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
        The combined map's inference. It is needed only if the maps' inferences differ.

    Returns
    -------
    FuzzyMap
        It remembers the participants, so its `what_if` and `levers` come with intervals if at
        least two have a credibility above 0. It has no positions or saved scenarios.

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
    """Participants' votes, and how to average them. The arguments are as for `combine_maps`.

    A panel is also the combined map's `Uncertainty`, which resamples the participants.
    """

    def __init__(
        self, votes: Votes, method: CombiningMethod, among: Among, credibility: Credibility
    ) -> None:
        check_choice("method", method, CombiningMethod)
        check_choice("value of among", among, Among)
        self.votes = votes
        self.method = method
        credibilities = _credibility_array(credibility, list(votes.maps))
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
        """The combined map, under `inference`; without that, all maps must share an inference.

        The panel becomes the map's `uncertainty`, unless only one participant counts.
        """
        inferences = {each.inference for each in self.votes.maps.values()}
        if inference is None and len(inferences) > 1:
            kinds = semicolon_list(sorted(map(describe_inference, inferences)))
            raise InputError(
                f"the maps differ in their inference ({kinds}); "
                "give the rule, transfer and steepness"
            )
        stack = self._combine(np.ones((1, len(self._vote_counts))))[0]
        order = max(each.order for each in self.votes.maps.values())
        inference = inference or inferences.pop()
        group = FuzzyMap.from_features(stack, self.votes.concepts, inference, order=order)
        group.uncertainty = self if len(self._vote_counts) > 1 else None
        return group

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """The combined stacked weights of `count` bootstrap resamples of the participants."""
        size = len(self._vote_counts)
        return self._combine(random.multinomial(size, np.full(size, 1 / size), count))

    def tail_probability(self, confidence: float) -> float:
        """The fraction of the samples that an interval at `confidence` leaves out on each side.

        It is Hesterberg's expanded percentile, since plain percentile intervals are too narrow for
        a small panel.
        """
        from scipy.special import ndtr, stdtrit

        # Kish's effective sample size.
        size = max(self._credibilities.sum() ** 2 / np.sum(self._credibilities**2), 2)
        return float(ndtr(np.sqrt(size / (size - 1)) * stdtrit(size - 1, (1 - confidence) / 2)))

    def _combine(self, counts: np.ndarray) -> Floats:
        """Combined stacked weights for each row of `counts`, over (row, feature, target).

        `counts` is over (row, participant), and says how many times each participant votes. It
        omits the participants of credibility 0.
        """
        votes = self.votes
        average = AVERAGES[self.method]
        stacks = np.zeros((len(counts), *votes.shape))
        for stack, count in zip(stacks, counts, strict=True):
            stack[votes.rows, votes.targets] = average(
                self._weights, self._vote_counts * count[:, None]
            )
        return stacks


def _credibility_array(given: Credibility, participants: list[str]) -> Floats:
    """The credibilities as an array in the order of `participants`, with 1 where none is given."""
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
