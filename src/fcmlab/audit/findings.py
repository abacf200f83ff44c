"""What an audit found, and how much it covered."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr

SHOWN = 25  # mismatches of one variable


@dataclass
class Findings:
    coverage: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """How this installation differs from the one that ran the study. No fault in themselves."""
    mismatches: list[str] = field(default_factory=list)
    altered: bool = False
    """Whether a file differs from its checksum, which no change of code explains."""

    def add_altered(self, mismatch: str) -> None:
        self.mismatches.append(mismatch)
        self.altered = True

    def name(self, wrong: xr.DataArray, what: str, within: str = "") -> None:
        """Add a mismatch for each true cell of `wrong`, by its labels."""
        cells = np.argwhere(wrong.to_numpy())
        for cell in cells[:SHOWN]:
            labels = (
                f"{axis}={wrong[axis].data[i]}" for axis, i in zip(wrong.dims, cell, strict=True)
            )
            self.mismatches.append(f"{', '.join(filter(None, [within, *labels]))}: {what}")
        if len(cells) > SHOWN:
            self.mismatches.append(f"{len(cells) - SHOWN:,} more: {what}")

    def __str__(self) -> str:
        if self.altered:
            verdict = "FAILED: results or data have been altered since the study ran."
        elif self.mismatches and self.changes:
            verdict = (
                "FAILED: results differ, and so does the code. To tell which is the cause, verify "
                "with the commit and the package versions in manifest.json."
            )
        elif self.mismatches:
            verdict = "FAILED: the code is unchanged, so the results or the data have changed."
        elif self.changes:
            verdict = "Verified: the code has changed, but the results have not."
        else:
            verdict = "Verified."
        sections = {"checked": self.coverage, "changed": self.changes, "MISMATCH": self.mismatches}
        lines = (f"{title}: {line}" for title, section in sections.items() for line in section)
        return "\n".join([*lines, verdict])
