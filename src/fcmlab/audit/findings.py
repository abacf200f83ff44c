"""The outcome of `fcmlab verify`: what it checked, what it could not, and what was wrong."""

from dataclasses import dataclass, field

MOST_SHOWN = 25  # mismatches of one check


@dataclass
class Findings:
    """The lines of an audit, by section. As text, they end with the verdict."""

    coverage: list[str] = field(default_factory=list)
    """What was checked."""
    gaps: list[str] = field(default_factory=list)
    """What could not be checked."""
    changes: list[str] = field(default_factory=list)
    """How this installation differs from the one that ran the study. No fault in themselves."""
    mismatches: list[str] = field(default_factory=list)
    """What was wrong. The audit fails if there is any."""
    altered: bool = False
    """Whether a file is missing or differs from its checksum, which no change of code explains."""

    def add_altered(self, mismatch: str) -> None:
        """Add a mismatch that shows a file to be missing or edited, and set `altered`."""
        self.mismatches.append(mismatch)
        self.altered = True

    def add_gap(self, gap: str) -> None:
        """Note something that could not be checked, and why."""
        self.gaps.append(gap)

    def add_mismatches(self, mismatches: list[str]) -> None:
        """Add the first `MOST_SHOWN` of `mismatches`, and a line that counts any others."""
        self.mismatches += mismatches[:MOST_SHOWN]
        if len(mismatches) > MOST_SHOWN:
            self.mismatches.append(f"{len(mismatches) - MOST_SHOWN:,} more like those")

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
        elif self.gaps:
            verdict = "Verified in part: all that was checked agrees, but see what was not."
        elif self.changes:
            verdict = "Verified: the code has changed, but the results have not."
        else:
            verdict = "Verified."
        sections = {
            "checked": self.coverage,
            "NOT CHECKED": self.gaps,
            "changed": self.changes,
            "MISMATCH": self.mismatches,
        }
        lines = (f"{title}: {line}" for title, section in sections.items() for line in section)
        return "\n".join([*lines, verdict])
