"""The audit of a folder, from its checksums to reruns of its runs."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fcmlab.audit.findings import Findings
from fcmlab.audit.origins import check_data, note_changes, recover_study
from fcmlab.audit.reruns import rerun
from fcmlab.audit.scores import rescore
from fcmlab.audit.tables import check_tables
from fcmlab.errors import InputError
from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.study.execution.plan import Plan
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.provenance.environment import COMPUTING_LIBRARIES, packages
from fcmlab.study.provenance.manifest import altered_outputs, read_manifest
from fcmlab.study.storage.results import Results, open_results, results_digest


def verify(
    folder: Path,
    sample: int | None = 20,
    data: Path | None = None,
    foreign: bool = False,
    workers: int | None = None,
) -> Findings:
    """Audit `folder`. A `sample` of None reruns every run; `foreign` lets outside code run."""
    manifest, findings = read_manifest(folder), Findings()
    for name in altered_outputs(folder, manifest):
        fault = "differs from its checksum" if (folder / name).exists() else "is missing"
        findings.add_altered(f"{name} {fault}")
    findings.coverage.append(f"the checksums of {len(manifest['outputs'])} outputs")
    try:
        _examine(folder, manifest, sample, data, foreign, workers or granted_cores(), findings)
    except InputError as error:
        if not findings.mismatches:
            raise
        findings.mismatches.append(f"the audit stopped: {error}")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        findings.mismatches.append(f"the results or the manifest are malformed: {error!r}")
    return findings


def _examine(
    folder: Path,
    manifest: dict[str, Any],
    sample: int | None,
    data: Path | None,
    foreign: bool,
    cores: int,
    findings: Findings,
) -> None:
    results = open_results(folder)
    for group in results.groups.values():
        group.load()
    if results_digest(results) != manifest["results_digest"]:
        findings.add_altered("the contents of results.nc differ from their digest")
    study = recover_study(folder, manifest, data, foreign)
    note_changes(study, manifest, findings)
    check_data(study, manifest, findings)

    with TemporaryDirectory(prefix="fcmlab-") as name:
        scratch = Path(name)
        plan = prepare(study, scratch / "problems", cores)
        _check_grid(plan, results, manifest)
        rescore(plan, results, sample is None, findings)
        check_tables(results, folder, list(manifest["outputs"]), scratch / "tables", findings)
        exempt = {
            index for index, algorithm in enumerate(study.algorithms) if not algorithm.portable
        }
        platforms = manifest["platforms"] if _same_libraries(manifest) else []
        rerun(plan, results, sample, exempt, platforms, cores, scratch, findings)
    if skipped := [name for name in manifest["algorithms"] if name not in plan.axes["algorithm"]]:
        findings.coverage.append(
            f"no rerun of {', '.join(skipped)}, whose code is from outside fcmlab; "
            "if you trust it, add --run-foreign-code"
        )


def _check_grid(plan: Plan, results: Results, manifest: dict[str, Any]) -> None:
    names = [entry["name"] for entry in manifest["study"]["algorithms"]]
    axes = plan.axes | {"algorithm": names}
    stored = {axis: results.runs[axis].data.tolist() for axis in results.runs["failure"].dims}
    if results.study != manifest["study"] or list(stored.items()) != list(axes.items()):
        raise ValueError("results.nc does not hold the study that manifest.json describes")


def _same_libraries(manifest: dict[str, Any]) -> bool:
    now = packages()
    return all(manifest["packages"].get(name) == now[name] for name in COMPUTING_LIBRARIES)
