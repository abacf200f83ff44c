"""The study-file keys and the measures of a study that learns maps over a table's columns."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from fcmlab.datasets.sources import TableSource
from fcmlab.encoding.options import Scaling
from fcmlab.errors import prefix_errors
from fcmlab.kinds.descriptions import Fact, Measure
from fcmlab.kinds.edge_scores import RANKING_MEASURES
from fcmlab.kinds.map_file import MapFile
from fcmlab.kinds.map_kind import MapKind
from fcmlab.kinds.protocol import Case, DataSource, Labels, source_named
from fcmlab.kinds.task import Outputs


class MeasuredStudy(MapKind):
    """Learn maps whose concepts are the columns of a table."""

    about: ClassVar[str] = (
        "Each column of a table is a concept, and a map is learned that predicts each row from "
        "the one before. Where the true network is known, a second map is learned from all the "
        "rows, and its edges are scored against the true ones."
    )
    has_tables: ClassVar[bool] = False

    datasets: Labels[TableSource]
    expert: MapFile | None = None
    """A map over the same columns, which gives the edges, their signs and the start."""
    store_networks: bool = True
    """Whether the results hold the true networks. If not, they hold each run's edge curves."""
    scaling: Scaling = "range"
    train_share: Annotated[float, Field(gt=0, le=1)] = 0.7
    """The fraction of the data to train on. At 1 there is no test error, and no second fit."""

    def axes(self) -> dict[str, list[Any]]:
        """The `dataset` axis, then any of `order`, `bias` and `free_run` that is a list."""
        return {"dataset": [source.name for source in self.datasets]} | super().axes()

    def sources(self) -> Sequence[DataSource]:
        """The study's `datasets`, and the expert's map if there is one."""
        return [*self.datasets, self.expert] if self.expert else self.datasets

    def case(self, **point: Any) -> Case:
        """Load one table, with any true network and expert's map, and build its case."""
        from fcmlab.kinds.measured.cases import measured_case
        from fcmlab.maps.files import read_map

        source = source_named(point["dataset"], self.datasets)
        settings = self.model_dump(include={"train_share", "scaling"}) | self.model(**point)
        settings["perturbed"] = source.perturbed or 0
        if self.expert:
            settings["expert"] = read_map(self.expert.path, self.expert.sheet)
        with prefix_errors(f"data set {source.name!r}"):
            recording, network = source.load(), source.network_file()
            truth = read_map(network) if network else None
            return measured_case(recording, truth, self.store_networks, settings)

    def measures(self) -> dict[str, Measure]:
        """Describe the measures of `MapKind`, and the AUROC and AUPR of the ranking of edges."""
        return super().measures() | RANKING_MEASURES

    def facts(self) -> dict[str, Fact]:
        """Describe the baselines of `MapKind`, and the density of the true network."""
        density = Fact("true density", "The fraction of the possible edges that exist.")
        return super().facts() | {"true_density": density}

    def score(self, case: Case, run: Outputs) -> Outputs:
        """Score a run's edges against the true network; empty if none is known."""
        from fcmlab.kinds.measured.cases import score_edges

        return score_edges(case, run)
