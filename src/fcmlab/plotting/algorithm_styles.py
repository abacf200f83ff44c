"""Each algorithm's colour, marker and dashes. A built-in one has the same in every report."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

# The first nine are from the colour-blind-safe schemes of Okabe and Ito, and of Tol. Each later one
# is the colour farthest from all before it, to normal, deuteranopic and protanopic vision.
COLOURS = """
    #0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #332288 #882255 #888888 #662200
    #bbbb66 #8888ff #dd2244 #556633 #aa1188 #eeaaaa #22ccdd #775500 #0055bb #77aa66
    #443366 #339911 #553322 #77aaff #885577 #dd8844 #88cc33 #8855dd #7777aa #887755
    #557766 #66aabb #bb55cc #aabb88 #aa88cc #ee4477 #ff88cc #77bb99 #dd7755 #aa3355
""".split()  # noqa: SIM905
MARKERS = "osD^v<>"
DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2))  # lengths on and off, in line widths
# In the order of the colours, so the algorithms that are most often compared differ the most.
BUILT_IN = """
    gauss_newton de ga pso_informed lbfgsb lasso de_split abc random least_squares
    sa pso egda nhl nhl_egda cmaes shade ihs rcga hs
    quasi_newton sparse_bayes es bbbc ahl dhl sqp nhl_de nhl_rcga forest
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class AlgorithmStyle:
    """How one algorithm is drawn: a hex colour, a matplotlib marker and one of `DASHES`."""

    colour: str
    marker: str
    dashes: tuple[float, ...]


def algorithm_styles(algorithms: Sequence[str]) -> dict[str, AlgorithmStyle]:
    """A style for each algorithm, by name and in the order given.

    A built-in algorithm has a fixed style. Any other gets the first that none of `algorithms` uses.
    """
    taken = {BUILT_IN.index(name) for name in algorithms if name in BUILT_IN}
    unused = (number for number in count() if number not in taken)
    return {
        name: _nth_style(BUILT_IN.index(name) if name in BUILT_IN else next(unused))
        for name in algorithms
    }


def _nth_style(number: int) -> AlgorithmStyle:
    """The style at this position in the sequence of all styles, counted from 0."""
    return AlgorithmStyle(
        COLOURS[number % len(COLOURS)],
        MARKERS[number % len(MARKERS)],
        DASHES[number // 3 % len(DASHES)],
    )
