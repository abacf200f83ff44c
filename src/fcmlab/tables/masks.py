"""Finding the ends of a boolean mask without listing all its true positions."""

from fcmlab.dtypes import Flags


def first_and_last_true(mask: Flags) -> tuple[int, int]:
    """The positions of the first and the last true entry, of which there must be at least one."""
    return int(mask.argmax()), len(mask) - 1 - int(mask[::-1].argmax())
