"""The options of one `fcmlab run`. They travel as JSON to the process that runs the stages."""

import json
import time
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    """The options of `fcmlab run`. Relative paths start from the current folder."""

    study: str
    """The path of the study file."""
    out: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    """Keys that replace the study file's."""
    cluster: str = "local"
    workers: int | None = None
    overwrite: bool = False
    dashboard: bool = False
    cores: int | None = None
    """The number of cores that Snakemake grants the stage."""
    fingerprint: str | None = None
    """`Workspace.fingerprint` as Snakemake found it, perhaps in another environment."""
    started: float = field(default_factory=time.time)
    """When the command began, in seconds since the epoch."""

    @property
    def is_from_snakemake(self) -> bool:
        return self.fingerprint is not None

    def to_json(self) -> str:
        return json.dumps(asdict(self))
