"""Phrases that describe maps in messages, notes and the titles of charts."""

from collections.abc import Sequence

from fcmlab.kernels.inference import Inference


def semicolon_list(items: Sequence[str], most: int = 5) -> str:
    """Join the first `most` items and count the rest, as in "a; b; and 3 more".

    Semicolons separate the items, since concepts' names often hold commas.
    """
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "; ".join([*items[:most], *rest])


def describe_inference(inference: Inference) -> str:
    """An inference in words, such as "rule kosko, transfer sigmoid, steepness 1"."""
    parts = [f"rule {inference.rule}", f"transfer {inference.transfer}"]
    if inference.is_smooth:
        parts.append(f"steepness {inference.steepness:g}")
    if inference.normalize:
        parts.append("states sum to 1")
    return ", ".join(parts)


def describe_clamp(clamp: dict[str, float]) -> str:
    """Values by concept in words, such as "Rain = 1; Pests = 0". Any beyond ten are counted."""
    return semicolon_list([f"{name} = {value:g}" for name, value in clamp.items()], most=10)
