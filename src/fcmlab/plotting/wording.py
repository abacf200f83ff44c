"""Format numbers and lists of names for the titles and sentences of a report."""

from collections.abc import Iterable, Sequence
from itertools import compress
from math import isinf, isnan


def number(value: float, style: str = ".3g") -> str:
    """A number as text, by the format spec `style`, with a true minus sign and a short exponent.

    From 1,000 to a million, `style` is ignored and the number is whole, with commas. NaN is a dash,
    and infinity is ∞.
    """
    if isnan(value):
        return "–"
    if isinf(value):
        return "∞" if value > 0 else "−∞"
    if 999.5 <= abs(value) < 1e6:
        return f"{value:,.0f}".replace("-", "−")
    mantissa, _, power = f"{value:z{style}}".partition("e")
    mantissa = mantissa.removesuffix(".")
    return (f"{mantissa}e{int(power)}" if power else mantissa).replace("-", "−")


def label_text(value: object) -> str:
    """A value as the text of a label, with booleans in lower case, as a study file spells them."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def percent(fraction: float) -> str:
    """A fraction as a percentage, such as "12.5%", or "0.034%" for a small one."""
    return f"{number(100 * fraction if abs(fraction) < 0.01 else round(100 * fraction, 1))}%"


def counted(count: int, thing: str) -> str:
    """A count and its noun, such as "1 run" or "9,600 runs"."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def join_words(names: Iterable[object], most: int = 4, conjunction: str = "and") -> str:
    """The names as "a, b and c", or as "a, b, c and 7 others" if there are more than `most`."""
    words = list(map(str, names))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} others"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def describe_subset(algorithms: Sequence[str], flags: Iterable[object]) -> str:
    """The algorithms whose entry in `flags` is true: by name if at most three, and else counted.

    Examples are "a and b", "5 of 9 algorithms", "every algorithm" and "no algorithm".
    """
    names = list(compress(algorithms, flags))
    if len(names) == len(algorithms) > 1:
        return "every algorithm"
    if len(names) > 3:
        return f"{len(names)} of {len(algorithms)} algorithms"
    return join_words(names) or "no algorithm"


def with_verb(subjects: Sequence[str], verb: str, most: int = 4) -> str:
    """The subjects and a verb that agrees with them, such as "a ranks" or "a and b rank".

    Give `verb` in the plural; one subject adds an "s". `most` is as in `join_words`.
    """
    return f"{join_words(subjects, most)} {verb if len(subjects) > 1 else verb + 's'}"


def capitalized(text: str) -> str:
    """The text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]
