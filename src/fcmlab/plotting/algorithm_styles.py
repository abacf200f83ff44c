"""Each algorithm's colour and marker. A built-in one has the same in every report."""

from collections import Counter
from functools import cache
from math import ceil
from typing import Any

# From the colour-blind-safe schemes of Okabe and Ito, and of Tol.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#332288", "#882255", "#777777"),
)
MARKERS = "osD^vP<X>p"
LOOKS = len(COLOURS) * len(MARKERS)  # look n has colour n and marker n, each counted in a circle
PER_PANEL = 8
# A column for each colour. Algorithms that are often compared stand in different ones.
BUILT_IN = """
    abc           de        ga             hs     ihs    pso   pso_informed  lbfgsb    random
    gauss_newton  de_split  least_squares  nhl    egda   sa    lasso         nhl_egda  bbbc
    ahl           nhl_de    dhl            shade  cmaes  rcga  nhl_rcga      es
""".split()  # noqa: SIM905


class Looks:
    """Those of a study's algorithms, by position. Other names take the least used colours."""

    def __init__(self, algorithms: list[str]) -> None:
        self._numbers = _numbers(tuple(algorithms))

    def shade(self, n: int) -> dict[str, Any]:
        """The colour, and the id by which the page highlights the algorithm's marks."""
        return {"color": COLOURS[self._numbers[n] % len(COLOURS)], "gid": f"algorithm-{n}"}

    def marked(self, n: int) -> dict[str, Any]:
        marker = MARKERS[self._numbers[n] % len(MARKERS)]
        return self.shade(n) | {"marker": marker, "markeredgewidth": 0}

    def panels(self) -> list[list[int]]:
        """The algorithms in even groups, each with as few of one colour as it can."""
        colours = [number % len(COLOURS) for number in self._numbers]
        groups: list[list[int]] = [[] for _ in range(ceil(len(colours) / PER_PANEL))]
        for n, colour in enumerate(colours):
            roomy = (group for group in groups if len(group) < len(colours) / len(groups))
            min(roomy, key=lambda group: [colours[k] for k in group].count(colour)).append(n)
        return groups


@cache
def _numbers(algorithms: tuple[str, ...]) -> list[int]:
    numbers = {name: BUILT_IN.index(name) for name in algorithms if name in BUILT_IN}
    looks, colours = Counter[int](), Counter(n % len(COLOURS) for n in numbers.values())
    spare = range(len(BUILT_IN), LOOKS)
    for name in algorithms:
        if name not in numbers:
            n = min(spare, key=lambda n: (looks[n], colours[n % len(COLOURS)], n % len(COLOURS)))
            numbers[name] = n
            looks[n] += 1
            colours[n % len(COLOURS)] += 1
    return [numbers[name] for name in algorithms]
