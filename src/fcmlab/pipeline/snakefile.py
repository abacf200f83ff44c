"""What `workflow/Snakefile` needs to know of a study. Nothing here writes a file."""

import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError
from fcmlab.pipeline.request import Request
from fcmlab.pipeline.running import require_posix
from fcmlab.pipeline.workspace import Workspace


class SnakemakeStudy:
    """The study that Snakemake's `config` names, validated, with its paths and commands.

    The key `study` names the study file. Without that key, Snakemake's config file is the study
    file, or else `default` is. The keys `out`, `cluster` and `overwrite` stand for the options of
    `fcmlab run`, and any other key replaces that key of the study.
    """

    def __init__(self, workflow: Any, config: Mapping[str, Any], default: Path) -> None:
        require_posix()
        if "study" in config:
            given = dict(config)
        else:
            files = set(map(os.path.abspath, workflow.configfiles)) or {default}
            if len(files) > 1:
                raise InputError("give one study file; change single keys with --config")
            given = {"study": files.pop(), **workflow.config_settings.config}
        options = {key: str(given.pop(key)) for key in ("study", "out", "cluster") if key in given}
        overwrite = str(given.pop("overwrite", "")).lower() == "true"
        request = Request(overrides=given, overwrite=overwrite, **options)  # type: ignore[arg-type]

        wrote_no_bytecode = sys.dont_write_bytecode
        sys.dont_write_bytecode = True  # or importing a user's learner would write beside it
        try:
            self._workspace = workspace = Workspace(request)
            workspace.profile  # noqa: B018 (validates it)
            self._request = replace(
                request, out=str(workspace.out), fingerprint=workspace.fingerprint
            )
        finally:
            sys.dont_write_bytecode = wrote_no_bytecode
        self._workflow = workflow
        self._cluster_is_given = "cluster" in options

        self.is_tuned = workspace.study.design.tune is not None
        self.out = str(workspace.out_as_given)
        """The folder of results, spelled as the user's own rules will spell it."""
        self.work = os.path.relpath(workspace.folder)
        """The hidden working folder, through which the stages pass their files."""
        if {"{", "}"} & set(self.out + self.work):
            raise InputError(f"Snakemake takes the braces in {self.out} for a wildcard; set `out`")

    def command(self, wildcards: Any, threads: int, resources: Any) -> str:
        """The shell command that runs a stage; the caller appends the `--stage` option.

        Unless `config` names the cluster, the cluster comes from the resource `fcmlab_cluster`. A
        Snakemake profile uses a resource because `--config` would replace the profile's own config.
        Since the command depends on resources, a changed command makes Snakemake rerun nothing.
        """
        request = replace(self._request, cores=threads)
        if not self._cluster_is_given:
            request = replace(request, cluster=resources.get("fcmlab_cluster", "local"))
        methods = {method.name for method in self._workflow.deployment_settings.deployment_method}
        python = "python" if "CONDA" in methods else sys.executable
        return shlex.join([python, "-P", "-m", "fcmlab.pipeline", request.to_json()])

    def rerun_if_outdated(self, rule: Any) -> list[str]:
        """Force `rule` to run unless the folder of results is up to date. Returns an empty list.

        The Snakefile calls this from an input function, where the empty list adds no inputs.
        Snakemake's own records know nothing of a folder that was cloned, or that `fcmlab run`
        wrote.
        """
        if not self._workspace.is_up_to_date():
            self._workflow.dag.forcerules.add(rule)
        return []
