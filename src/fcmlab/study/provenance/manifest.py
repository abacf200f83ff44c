"""The contents of a study's `manifest.json` and `study.yaml`, which say what it was made from.

Both are published with the results, so they hold no absolute path.
"""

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
from fcmlab.study.config.paths import map_paths, paths_in, public_path
from fcmlab.study.config.study_file import Study
from fcmlab.study.provenance import environment
from fcmlab.study.storage.manifest_file import FORMAT_VERSION

if TYPE_CHECKING:
    from fcmlab.study.storage.results import Results


def resolved_settings(study: Study) -> dict[str, Any]:
    """The study file's keys and values as plain JSON values, with no absolute path.

    Defaults are filled in, except within `claims` and where the default is None.
    """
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
    return dict(_publishable(settings, study))


def public_entries(study: Study) -> list[dict[str, Any]]:
    """The study-file entry of each algorithm that is not inherited, with no absolute path."""
    return list(_publishable([algorithm.entry for algorithm in study.algorithms], study))


def _publishable(settings: Any, study: Study) -> Any:
    """`settings` as plain JSON values, with each path as a `public_path` from the study folder."""
    plain = to_jsonable_python(settings, inf_nan_mode="strings")
    return map_paths(plain, lambda path: public_path(Path(path), study.folder))


def study_yaml(study: Study, out: Path) -> bytes:
    """The YAML of a study file that repeats the study, with paths relative to the folder `out`."""
    settings = map_paths(
        resolved_settings(study), lambda path: public_path(study.folder / path, out)
    )
    writer = YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = 100
    text = io.BytesIO()
    writer.dump(settings, text)
    return b"# The study as it was run, with every default spelled out.\n" + text.getvalue()


def describe_data(study: Study) -> list[dict[str, Any]]:
    """The `name`, `credit` and `files` of each source of data, including those for tuning."""
    kinds = study.kinds
    own = paths_in([kind.model_dump(mode="json") for kind in kinds])

    def describe_file(file: Path) -> dict[str, Any]:
        """A file's checksum, with its path if it is the user's own, or else just its name."""
        if str(file) not in own:
            return {"path": file.name, "sha256": checksum(file)}
        return {"path": public_path(file, study.folder), "sha256": checksum(file), "own": True}

    def files_of(source: Any) -> list[dict[str, Any]]:
        """The `path` and `sha256` of each file of a source, without fetching a set of downloads."""
        known = source.data_set.files if hasattr(source, "data_set") else ()
        if known and all(isinstance(file, Download) for file in known):
            return [{"path": file.url.rpartition("/")[2], "sha256": file.sha256} for file in known]
        return [describe_file(file) for file in source.files()]

    return [
        {"name": source.name, "credit": source.credit, "files": files_of(source)}
        for kind in kinds
        for source in kind.sources()
    ]


def describe_algorithms(study: Study) -> dict[str, dict[str, Any]]:
    """The `digest`, `revision`, `portable` and `summary` of each algorithm, by name.

    An inherited algorithm keeps its entry from the parent's manifest, and has `inherited_from`.
    """
    described = {}
    if study.parent:
        origin = {"inherited_from": _describe_parent(study.parent, study.folder)}
        for name, entry in study.parent.manifest["algorithms"].items():
            described[name] = origin | entry
    for algorithm in study.algorithms:
        described[algorithm.name] = {
            "digest": algorithm.digest,
            "revision": study.kind.revision(algorithm),
            "portable": algorithm.portable,
            "summary": re.sub(r"\S*/(?=[^/\s]+\.py)", "", algorithm.summary),  # without folders
        }
    return described


def _describe_parent(parent: Parent, folder: Path) -> dict[str, Any]:
    """The name, versions, digest and platforms of a `parent` study, and its path from `folder`."""
    keys = ("name", "fcmlab", "git", "results_digest", "cpus", "platforms")
    described = {key: parent.manifest.get(key) for key in keys}
    return described | {"path": public_path(parent.path, folder)}


def user_code_checksums(study: Study) -> dict[str, str]:
    """The checksum of each file of the user's code, by its path from the study's folder.

    The files are those of learners and of the kind, and their helper modules.
    """
    plugins = [study.kind_source] if study.kind_source else []
    for algorithm in study.algorithms:
        plugins += study.kind.plugins(algorithm)
    return {
        public_path(file, study.folder): checksum(file)
        for plugin in plugins
        for file in plugin.local_files()
    }


def describe_inputs(study: Study) -> dict[str, Any]:
    """The part of the manifest that is known before any run: settings, data, code and versions."""
    search = study.parent.manifest.get("search_revision", 1) if study.parent else None
    return {
        "format_version": FORMAT_VERSION,
        "name": study.design.name,
        "fcmlab": environment.version(),
        "study": resolved_settings(study),
        "study_file": study.file and {"path": study.file.name, "sha256": checksum(study.file)},
        "data": describe_data(study),
        "code": user_code_checksums(study),
        "algorithms": describe_algorithms(study),
        "search_revision": search or study.kind.revision(None),
        "python": platform.python_version(),
        "packages": environment.packages(),
        "sources": {
            name: sha
            for name, sha in environment.sources().items()
            if name.partition("/")[0] not in environment.PRESENTING_LAYERS
        },
    }


def describe_outcome(
    algorithms: dict[str, Any], results: "Results", platforms: Collection[str]
) -> dict[str, Any]:
    """The part of the manifest that is known after the runs: platforms, failures and digest.

    `algorithms` is as from `describe_algorithms`, and `platforms` has each `Record.platform` of the
    runs. A failed search for a best known error counts as a failed run, but not in the total.
    """
    failures = [
        results.runs[name] for name in ("failure", "best_known_failure") if name in results.runs
    ]
    return {
        "algorithms": algorithms,
        "cpus": sorted({environment.cpu_model(text) for text in platforms}),
        "platforms": sorted(platforms),
        "runs": {
            "total": results.runs["failure"].size,
            "failed": sum(int((texts != "").sum()) for texts in failures),
        },
        "results_digest": results.digest,
    }
