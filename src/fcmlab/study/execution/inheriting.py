"""Checking the results of a finished study before another, which `extends` it, takes its runs."""

from fcmlab.errors import InputError
from fcmlab.kinds.task import Layout, Task
from fcmlab.study.config.study_file import Study
from fcmlab.study.storage.manifest_file import has_checksum
from fcmlab.study.storage.results import FILE_NAME, Results, open_results

REMEDY = "get an unchanged copy, or run its algorithms again in place of `extends`"


def open_parent(study: Study) -> Results | None:
    """Open the results that `study` extends; None if it extends none.

    Raises an InputError if those results or their data differ from what their manifest says.
    """
    if study.parent is None:
        return None
    folder, manifest = study.parent.folder, study.parent.manifest
    results = open_results(folder)
    intact = has_checksum(folder / FILE_NAME, manifest["outputs"].get(FILE_NAME, ""))
    if not intact or results.digest != manifest["results_digest"]:
        raise InputError(f"{folder / FILE_NAME} differs from its digests; {REMEDY}")
    if list(results.grid.items()) != list((study.axes | {"algorithm": study.inherited}).items()):
        raise InputError(f"{folder} does not hold the study that its manifest describes; {REMEDY}")
    files = (file for source in study.kind.sources() for file in source.files())
    listed = (file for source in manifest["data"] for file in source["files"])
    for file, entry in zip(files, listed, strict=False):
        if not has_checksum(file, entry["sha256"]):
            raise InputError(f"{file} is not the file that the extended study used; {REMEDY}")
    return results


def check_inherited_runs(
    parent: Results, problem: int, task: Task, outputs: Layout, label: str
) -> None:
    """Raise an InputError if `task` finds a fault in any of the parent's runs of one problem.

    `problem` is that problem's position, and `label` names it in the message. `outputs` has the
    names and shapes of a run's outputs.
    """
    algorithms, seeds = parent.runs["algorithm"].data, parent.runs["seed"].data
    for batch in parent.finished_runs(problem, outputs):
        found = task.faults_of_many(batch.outputs)
        for (algorithm, seed), faults in zip(batch.cells, found, strict=True):
            if faults:
                place = f"{label}, algorithm={algorithms[algorithm]}, seed={seeds[seed]}"
                raise InputError(f"in the extended study, at {place}: {faults[0]}; {REMEDY}")
