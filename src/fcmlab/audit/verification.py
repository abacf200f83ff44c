"""`fcmlab verify`: all the checks on a folder of results, from checksums to reruns."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fcmlab.archives import results_folder
from fcmlab.audit import origins, trials
from fcmlab.audit.findings import Findings
from fcmlab.audit.reruns import Rerunner, rerun
from fcmlab.audit.scores import rescore
from fcmlab.audit.tables import check_tables
from fcmlab.errors import InputError
from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.kinds.registry import KINDS
from fcmlab.study.config.paths import FileFinder
from fcmlab.study.config.study_file import Study
from fcmlab.study.execution.cluster.pool import WorkerPool
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.thread_limit import thread_limit
from fcmlab.study.provenance.environment import COMPUTING_LIBRARIES, packages
from fcmlab.study.storage.manifest_file import altered_outputs, read_manifest
from fcmlab.study.storage.results import Results, open_results


def verify(
    folder: Path,
    sample: int | None = 20,
    data: Path | None = None,
    foreign: bool = False,
    workers: int | None = None,
) -> Findings:
    """Check a folder of results or an archive, and return what was found.

    A random `sample` of runs, or all if it is None, is rerun on `workers` cores. `data` is the
    folder of the study's files if they have moved. Code from outside fcmlab runs only if `foreign`
    is set.
    """
    folder = results_folder(folder)
    manifest = read_manifest(folder)
    findings = Findings()
    for name in altered_outputs(folder, manifest):
        fault = "differs from its checksum" if (folder / name).exists() else "is missing"
        findings.add_altered(f"{name} {fault}")
    findings.coverage.append(f"the checksums of {len(manifest['outputs'])} outputs")
    try:
        cores = workers or granted_cores()
        with (
            TemporaryDirectory(prefix="fcmlab-") as scratch,
            WorkerPool(Profile(), min(cores, sample or cores), Path(scratch)) as pool,
        ):
            if sample != 0:
                pool.request(runs=1)  # so that the workers start during the other checks
            rerunner = Rerunner(sample, cores, pool, Path(scratch), findings)
            _check_contents(folder, manifest, FileFinder(folder, manifest, data), foreign, rerunner)
    except InputError as error:
        if not findings.mismatches:
            raise
        findings.mismatches.append(f"the audit stopped: {error}")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        findings.mismatches.append(f"the results or the manifest are malformed: {error!r}")
    return findings


def _check_contents(
    folder: Path, manifest: dict[str, Any], find: FileFinder, foreign: bool, rerunner: Rerunner
) -> None:
    """Check the data, measures, tables, trials and reruns, and add to `rerunner.findings`.

    For a kind of study from outside fcmlab, only the digest is checked unless `foreign` is set.
    """
    findings, scratch = rerunner.findings, rerunner.scratch
    results = open_results(folder)
    if results.digest != manifest["results_digest"]:
        findings.add_altered("the contents of results.nc differ from their digest")
    kind = manifest["study"]["kind"]
    if kind not in KINDS and not foreign:
        findings.add_gap(
            f"the runs and tables: {kind} is from outside fcmlab; {origins.TRUST_ADVICE}"
        )
        return
    study = origins.recover_study(manifest, find)
    _check_same_study(study, results, manifest)
    methods = origins.recover_algorithms(
        study, results.algorithms, manifest, find, foreign, findings
    )
    study = replace(study, algorithms=methods)
    origins.note_changes(study, manifest, findings)
    origins.check_data(study, manifest, findings)

    plan = prepare(study, scratch / "problems", rerunner.cores)
    with thread_limit(rerunner.cores):
        rescore(plan, results, findings)
    check_tables(results, type(study.kind), folder, manifest, findings)
    same_search = study.kind.revision(None) <= manifest.get("search_revision", 1)
    if not same_search and any(problem.search for problem in plan.problems):
        findings.add_gap("no rerun of the best known errors, whose search a later release changed")
    platforms = {one.name: _platforms_of(one.name, manifest) for one in methods if not one.portable}
    by_position = {plan.axes["algorithm"].index(name): own for name, own in platforms.items()}
    rerun(plan, results, by_position, same_search, rerunner)
    if study.design.tune:
        searches = trials.replay_trials(study, results, findings)
        trials.rerun_trials(study, results, searches, find, platforms, rerunner)


def _check_same_study(study: Study, results: Results, manifest: dict[str, Any]) -> None:
    """Raise a ValueError unless results.nc has the settings, axes and algorithms in `manifest`."""
    axes = study.axes | {"algorithm": list(manifest["algorithms"])}
    tuned = study.design.tune.ranges if study.design.tune else {}
    as_listed = all(
        tuned.get(entry["name"]) or results.algorithms[entry["name"]] == entry
        for entry in manifest["study"]["algorithms"]
    )
    same_axes = list(results.grid.items()) == list(axes.items())
    same_names = list(results.algorithms) == axes["algorithm"]
    if not (results.study == manifest["study"] and same_axes and same_names and as_listed):
        raise ValueError("results.nc does not hold the study that manifest.json describes")


def _platforms_of(algorithm: str, manifest: dict[str, Any]) -> list[str]:
    """The platforms on which a rerun of `algorithm` could match the stored runs bit for bit.

    They are those in the manifest. There are none if the runs come from a study that this one
    extends, or were computed with other versions of the libraries than the installed ones.
    """
    now = packages()
    same = all(manifest["packages"].get(name) == now[name] for name in COMPUTING_LIBRARIES)
    inherited = "inherited_from" in manifest["algorithms"][algorithm]
    return list(manifest["platforms"]) if same and not inherited else []
