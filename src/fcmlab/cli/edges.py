"""The command `fcmlab edges`, which ranks the possible edges among the columns of a table."""

from math import isnan
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli.option_groups import with_option_groups
from fcmlab.cli.output import Overwrite
from fcmlab.cli.reading import Columns, TableOptions, read_values
from fcmlab.tables.writing import format_table, table_bytes

commands = typer.Typer()

LIST = "edges.csv"
SCORES = "scores.csv"
PICTURE = "edges.png"
SCORE_LABELS = {
    "auroc": "AUROC",
    "aupr": "AUPR",
    "density": "AUPR of guessing",
    "precision": "precision at probability 0.5",
    "recall": "recall at probability 0.5",
    "sign_accuracy": "right signs, of all true edges",
    "found_sign_accuracy": "right signs, of the true edges found",
}


@commands.command()
@with_option_groups
def edges(
    file: Annotated[
        str, Argument(metavar="FILE", help="A table with a column for each concept; or a built-in.")
    ],
    truth: Annotated[
        str | None, Option(metavar="MAP", help="A known map to score against; or a built-in.")
    ] = None,
    perturbed: Annotated[
        int, Option(min=0, metavar="N", help="The first N steps of each run are perturbed.")
    ] = 0,
    order: Annotated[int, Option(min=1, help="Over how many steps an edge may act.")] = 1,
    column: Columns = None,
    algorithm: Annotated[
        str, Option(metavar="NAME", help="sparse_bayes or forest.")
    ] = "sparse_bayes",
    seed: Annotated[int, Option(help="The seed of the learner.")] = 0,
    top: Annotated[int, Option(min=1, help="How many edges to print.")] = 20,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder to write. [default: FILE's name with -edges]"),
    ] = None,
    plots: Annotated[bool, Option(help="Draw the edges.")] = True,
    overwrite: Overwrite = False,
    *,
    reading: TableOptions,
) -> None:
    """Rank the possible edges among a table's columns by their probability, with their signs."""
    from fcmlab.files import RECORD, OutputFolder
    from fcmlab.learners.edges import LIKELY, find_edges, score_edges, true_weights

    out = out or Path(f"{Path(file).stem}-edges")
    folder = OutputFolder(out, out / RECORD)
    if not overwrite:
        folder.check([LIST, SCORES, PICTURE])
    values = read_values(file, column, not column, reading)
    names = list(map(str, getattr(values, "columns", ())))
    known = _read_truth(truth) if truth else None
    # A true map that does not match the columns is refused before the slow search.
    true = true_weights(known, tuple(names)) if known and names else None

    found = find_edges(values, perturbed=perturbed, order=order, algorithm=algorithm, seed=seed)
    if true is not None:
        position = {name: i for i, name in enumerate(names)}
        found["true_weight"] = true[found["source"].map(position), found["target"].map(position)]
    rows = [list(found.columns), *found.to_numpy().tolist()]
    likely = f"{(found['probability'] >= LIKELY).sum():,} of {len(found):,} possible edges"
    typer.echo(f"\n{likely} have a probability of at least {LIKELY}. The likeliest:")
    typer.echo(format_table(rows[: top + 1]))
    files = {LIST: table_bytes({"edges": rows}, ".csv")}

    if known:
        scores = score_edges(found, known)
        shown: list[list[Any]] = [["score", "value"]]
        shown += [[SCORE_LABELS[name], value] for name, value in scores.items() if not isnan(value)]
        typer.echo(f"\nAgainst {truth}:\n{format_table(shown)}")
        if isnan(scores["sign_accuracy"]):
            typer.echo("Signs are not scored, as the true map has none.")
        files[SCORES] = table_bytes({"scores": [list(scores), list(scores.values())]}, ".csv")
    if plots:
        from fcmlab.learners.edge_picture import edge_picture
        from fcmlab.plotting.saving import figure_bytes

        files[PICTURE] = figure_bytes(edge_picture(found), ".png")
    folder.replace(files, overwrite)
    typer.echo(f"\nWrote {out}: {', '.join(files)}")


def _read_truth(name: str) -> Any:
    """The `FuzzyMap` in the file `name`, or else the true network of that built-in data set."""
    from fcmlab.datasets.sources import TableSource
    from fcmlab.maps.files import read_map
    from fcmlab.validation import validated

    if name in TableSource.built_in and not Path(name).is_file():
        return read_map(validated(TableSource, name).network_file() or name)
    return read_map(name)
