"""`manifest.json` and `study.yaml`: what a study was made from, in a form safe to publish."""

import io
import platform
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML

from fcmlab.datasets.downloads import Download
from fcmlab.files import checksum
from fcmlab.study.config.extending import Parent
from fcmlab.study.config.paths import paths_in, public_path, with_paths
from fcmlab.study.config.study_file import Study
from fcmlab.study.provenance import environment
from fcmlab.study.storage.manifest_file import FORMAT_VERSION

if TYPE_CHECKING:
    from fcmlab.study.storage.results import Results


def resolved(study: Study) -> dict[str, Any]:
    """The study file with every default spelled out, and with no absolute path."""
    design = study.design.model_dump(exclude={"claims"}, exclude_none=True)
    if study.design.tune:
        tuning = study.for_tuning().kind.model_dump(exclude_none=True)
        design["tune"]["problems"] = {key: tuning.get(key) for key in study.design.tune.problems}
    settings = {
        "name": design.pop("name"),
        "kind": study.kind_name,
        **study.kind.model_dump(exclude_none=True),
        **design,
        "algorithms": study.design.algorithms,
        "claims": [claim.model_dump(exclude_unset=True) for claim in study.design.claims],
    }
    if study.parent:
        settings["extends"] = study.parent.path
    return dict(_public(settings, study))


def public_entries(study: Study) -> list[dict[str, Any]]:
    """The entries of the algorithms that are computed, with no absolute path."""
    return list(_public([algorithm.entry for algorithm in study.algorithms], study))


def _public(settings: Any, study: Study) -> Any:
    """`settings` as plain JSON values, with each path made safe to publish."""
    plain = to_jsonable_python(settings, inf_nan_mode="strings")
    return with_paths(plain, lambda path: public_path(Path(path), study.folder))


def study_file(study: Study, out: Path) -> bytes:
    """A study file that repeats the study from within its folder of results, `out`."""
    settings = with_paths(resolved(study), lambda path: public_path(study.folder / path, out))
    writer, text = YAML(typ="safe", pure=True), io.BytesIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = 100
    writer.dump(settings, text)
    return b"# The study as it was run, with every default spelled out.\n" + text.getvalue()


def data_files(study: Study) -> list[dict[str, Any]]:
    """Each source's credit and checksums. A built-in file is known by its name alone."""
    kinds = study.kinds
    own = paths_in([kind.model_dump(mode="json") for kind in kinds])

    def listed(file: Path) -> dict[str, Any]:
        if str(file) not in own:
            return {"path": file.name, "sha256": checksum(file)}
        return {"path": public_path(file, study.folder), "sha256": checksum(file), "own": True}

    def files_of(source: Any) -> list[dict[str, Any]]:
        """Each file of a source. A download's checksum is pinned, so nothing is fetched."""
        known = source.data_set.files if hasattr(source, "data_set") else ()
        if known and all(isinstance(file, Download) for file in known):
            return [{"path": file.url.rpartition("/")[2], "sha256": file.sha256} for file in known]
        return [listed(file) for file in source.files()]

    return [
        {"name": source.name, "credit": source.credit, "files": files_of(source)}
        for kind in kinds
        for source in kind.sources()
    ]


def described_algorithms(study: Study) -> dict[str, dict[str, Any]]:
    """What identifies each algorithm. An inherited one also says where its runs came from."""
    inherited = {}
    if study.parent:
        origin = {"inherited_from": _described_parent(study.parent, study.folder)}
        inherited = {
            name: origin | one for name, one in study.parent.manifest["algorithms"].items()
        }
    return inherited | {
        algorithm.name: {
            "digest": algorithm.digest,
            "revision": study.kind.revision(algorithm),
            "portable": algorithm.portable,
            "summary": re.sub(r"\S*/(?=[^/\s]+\.py)", "", algorithm.summary),
        }
        for algorithm in study.algorithms
    }


def _described_parent(parent: Parent, folder: Path) -> dict[str, Any]:
    """What the manifest says of the study that this one extends."""
    keys = ("name", "fcmlab", "git", "results_digest", "cpus", "platforms")
    described = {key: parent.manifest.get(key) for key in keys}
    return described | {"path": public_path(parent.path, folder)}


def user_code(study: Study) -> dict[str, str]:
    """The checksums of the user's learners, kind and helper modules, by path from the study."""
    plugins = [study.kind_source] if study.kind_source else []
    for algorithm in study.algorithms:
        plugins += study.kind.plugins(algorithm)
    return {
        public_path(file, study.folder): checksum(file)
        for plugin in plugins
        for file in plugin.local_files()
    }


def inputs(study: Study) -> dict[str, Any]:
    """The part of the manifest that is known before any run, and decides every number."""
    search = study.parent.manifest.get("search_revision", 1) if study.parent else None
    return {
        "format_version": FORMAT_VERSION,
        "name": study.design.name,
        "fcmlab": environment.version(),
        "study": resolved(study),
        "study_file": study.file and {"path": study.file.name, "sha256": checksum(study.file)},
        "data": data_files(study),
        "code": user_code(study),
        "algorithms": described_algorithms(study),
        "search_revision": search or study.kind.revision(None),
        "python": platform.python_version(),
        "packages": environment.packages(),
        "sources": {
            name: sha
            for name, sha in environment.sources().items()
            if name.partition("/")[0] not in environment.PRESENTING_LAYERS
        },
    }


def outcome(
    algorithms: dict[str, Any], results: "Results", platforms: Collection[str]
) -> dict[str, Any]:
    """The part of the manifest that is known once the results are gathered.

    `algorithms` is as from `described_algorithms`. A failed search for a best known error counts
    as a failed run.
    """
    failures = [
        results.runs[name] for name in ("failure", "best_known_failure") if name in results.runs
    ]
    return {
        "algorithms": algorithms,
        "cpus": sorted({platform.rpartition(" #")[0] for platform in platforms}),
        "platforms": sorted(platforms),
        "runs": {
            "total": results.runs["failure"].size,
            "failed": sum(int((texts != "").sum()) for texts in failures),
        },
        "results_digest": results.digest,
    }
