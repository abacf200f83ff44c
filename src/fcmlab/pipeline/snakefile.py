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

    The key `study` names its file. Without it the config file is the study, or else `default`.
    `out`, `cluster` and `overwrite` stand for the options of `fcmlab run`, and any other key
    replaces the study's.
    """

    def __init__(self, workflow: Any, config: Mapping[str, Any], default: Path) -> None:
        require_posix()
        if "study" in config:
            given = dict(config)
        else:
            if len(files := set(map(os.path.abspath, workflow.configfiles)) or {default}) > 1:
                raise InputError("give one study file; change single keys with --config")
            given = {"study": files.pop(), **workflow.config_settings.config}
        options = {key: str(given.pop(key)) for key in ("study", "out", "cluster") if key in given}
        overwrite = str(given.pop("overwrite", "")).lower() == "true"
        request = Request(overrides=given, overwrite=overwrite, **options)  # type: ignore[arg-type]

        usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # beside a user's learner
        try:
            self._space = space = Workspace(request)
            space.profile  # noqa: B018 (validates it)
            self._request = replace(request, out=str(space.out), fingerprint=space.fingerprint)
        finally:
            sys.dont_write_bytecode = usual
        self._workflow, self._cluster_is_given = workflow, "cluster" in options

        self.is_tuned = space.study.design.tune is not None
        self.out = str(space.out_as_given)
        """The folder of results, spelled as the user's own rules will spell it."""
        self.work = os.path.relpath(space.folder)
        if {"{", "}"} & set(self.out + self.work):
            raise InputError(f"Snakemake takes the braces in {self.out} for a wildcard; set `out`")

    def command(self, wildcards: Any, threads: int, resources: Any) -> str:
        """The command of any stage. A profile names the cluster as a resource, which outlasts
        `--config`. Snakemake reruns nothing for a parameter that depends on resources.
        """
        request = replace(self._request, cores=threads)
        if not self._cluster_is_given:
            request = replace(request, cluster=resources.get("fcmlab_cluster", "local"))
        methods = {method.name for method in self._workflow.deployment_settings.deployment_method}
        python = "python" if "CONDA" in methods else sys.executable
        return shlex.join([python, "-P", "-m", "fcmlab.pipeline", request.to_json()])

    def rerun_if_outdated(self, rule: Any) -> list[str]:
        """As an input function, makes `rule` run unless this very study has been published.

        Snakemake's own records miss a folder that was cloned, or that `fcmlab run` wrote.
        """
        if not self._space.is_up_to_date():
            self._workflow.dag.forcerules.add(rule)
        return []
