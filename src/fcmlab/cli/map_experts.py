"""`fcmlab map combine` and `fcmlab map compare`, the commands for several participants' maps."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from fcmlab.cli import map_options as options
from fcmlab.cli.option_groups import with_option_groups
from fcmlab.cli.output import Overwrite, save_figure, save_tables

if TYPE_CHECKING:
    from fcmlab.maps.fuzzy_map import FuzzyMap

commands = typer.Typer()


@dataclass(frozen=True)
class CombiningOptions:
    """The options that say how several participants' maps become one."""

    method: Annotated[str, Option(help="How to average several maps: mean, median or fuzzy.")] = (
        "mean"
    )
    among: Annotated[
        str,
        Option(
            help="Who votes on an edge: all (everyone), concepts (whoever has both of its "
            "concepts) or edge (whoever drew it)."
        ),
    ] = "all"
    credibility: Annotated[
        list[str] | None,
        options.repeatable_option("NAME=NUMBER", "How much a participant counts; by default 1."),
    ] = None

    def combine(self, maps: dict[str, "FuzzyMap"]) -> "FuzzyMap":
        """Combine `maps`, which are by participant. Prints the names, and any disagreements."""
        from fcmlab.maps.experts.combining import Panel
        from fcmlab.maps.experts.votes import Votes

        method: Any = self.method.lower()
        among: Any = self.among.lower()
        credibilities = options.parse_named_numbers(self.credibility, "--credibility")
        panel = Panel(Votes(maps), method, among, credibilities)
        group = panel.group_map()
        typer.echo("\n".join([f"Combined {', '.join(maps)}", *panel.votes.notes()]))
        return group


@commands.command()
@with_option_groups
def combine(
    *,
    files: options.Files,
    out: Annotated[Path, Option(help="The file for the combined map.")],
    combining: CombiningOptions,
    edge_list: options.EdgeList = False,
    inference: options.InferenceOptions,
    words: options.Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Make one map from several participants' maps, and name the contested edges."""
    maps = options.ReadingOptions(words=words).read_all(files)
    group = combining.combine(inference.apply_to_all(maps))
    options.save_maps({"combined": group}, out, edge_list, overwrite)


@commands.command()
def compare(
    files: options.Files,
    words: options.Words = None,
    out: Annotated[
        Path | None, Option(help="Save the edges as .csv or .tsv, or all three tables as .xlsx.")
    ] = None,
    picture: options.Picture = None,
    overwrite: Overwrite = False,
) -> None:
    """Show where participants agree: votes on each edge, similarity, groups and indices."""
    from fcmlab.cli.map_tables import SHOWN_ROWS, frame_table, print_frame, print_notes
    from fcmlab.maps.experts.agreement import compare_maps

    comparison = compare_maps(options.ReadingOptions(words=words).read_all(files))
    participants = comparison.indices.assign(group=comparison.groups)
    print_frame(f"{len(participants)} participants", participants, max_rows=None)
    if len(participants) <= SHOWN_ROWS:
        similarity = comparison.similarity.map("{:z.2f}".format)
        print_frame("\nSimilarity (the cosine between their weights)", similarity)
    edges, contested = comparison.edges, comparison.contested
    summary = f"\n{len(edges):,} edges; {len(contested):,} contested, with votes of both signs"
    print_frame(summary, contested if len(contested) else edges.drop(columns="contested"))
    print_notes([note for note in comparison.notes if "no concept" in note])
    if out:
        frames = {"edges": edges, "participants": participants, "similarity": comparison.similarity}
        save_tables({name: frame_table(frame) for name, frame in frames.items()}, out, overwrite)
    if picture:
        save_figure(comparison.draw(), picture, overwrite)
