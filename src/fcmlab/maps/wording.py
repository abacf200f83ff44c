"""Pieces of the sentences that are said about maps."""

from collections.abc import Sequence

from fcmlab.kernels.inference import Inference


def listed(items: Sequence[str], most: int = 5) -> str:
    """The first few items, and the number of the rest. Names often hold commas."""
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "; ".join([*items[:most], *rest])


def about_inference(inference: Inference) -> str:
    """Such as "rule kosko, transfer sigmoid, steepness 1"."""
    parts = [f"rule {inference.rule}", f"transfer {inference.transfer}"]
    if inference.is_smooth:
        parts.append(f"steepness {inference.steepness:g}")
    if inference.normalize:
        parts.append("states sum to 1")
    return ", ".join(parts)


def about_clamp(clamp: dict[str, float]) -> str:
    """Such as "Rain = 1; Pests = 0"."""
    return listed([f"{name} = {value:g}" for name, value in clamp.items()], most=10)
