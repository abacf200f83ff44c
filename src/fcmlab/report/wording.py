"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable
from itertools import compress
from math import isinf, isnan


def number(value: float) -> str:
    """Three significant digits."""
    if isnan(value):
        return "–"
    if isinf(value):
        return "∞" if value > 0 else "−∞"
    if 999.5 <= abs(value) < 1e6:
        return f"{value:,.0f}".replace("-", "−")
    mantissa, _, power = f"{value + 0.0:.3g}".partition("e")
    return (f"{mantissa}e{int(power)}" if power else mantissa).replace("-", "−")


def percent(share: float) -> str:
    return (
        f"{number(100 * share)}%" if 0 < abs(share) < 0.01 else f"{number(round(100 * share, 1))}%"
    )


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(names: Iterable[object], most: int = 4, joint: str = "and") -> str:
    """Such as "a, b and c", or "a, b, c and 7 others"."""
    words = list(map(str, names))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} others"]
    return f" {joint} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def which(algorithms: list[str], chosen: Iterable[object]) -> str:
    """The algorithms for which a flag is set: by name if they are few, and otherwise counted."""
    names = list(compress(algorithms, chosen))
    if len(names) == len(algorithms) > 1:
        return "every algorithm"
    if len(names) > 3:
        return f"{len(names)} of {len(algorithms)} algorithms"
    return listed(names) or "no algorithm"


def verb(subjects: list[str], singular: str) -> str:
    """The subjects and their verb, such as "a ranks" or "a and b rank"."""
    return f"{listed(subjects)} {singular.removesuffix('s' * (len(subjects) > 1))}"


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]
