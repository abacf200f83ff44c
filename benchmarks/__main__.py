"""`python -m benchmarks [NAME ...]` prints each benchmark's table as Markdown."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

ALL = [
    "kernel",
    "peers",
    "leads",
    "searches",
    "richer",
    "structs",
    "newton",
    "large",
    "regression",
    "edges",
    "simulation",
    "reading",
    "fitting",
    "forecasting",
    "workflow",
    "gathering",
    "reporting",
]


def cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


def show(name):
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n\n{module.__doc__.strip()}\n")
    header = None
    for row in module.measure():
        if list(row) != header:
            gap, header = "\n" if header else "", list(row)
            print(f"{gap}| {' | '.join(header)} |\n|{' --- |' * len(header)}")
        print(f"| {' | '.join(map(cell, row.values()))} |", flush=True)


if __name__ == "__main__":
    names = sys.argv[1:] or ALL
    if len(names) == 1:
        show(names[0])
    else:  # a process each, so that none inherits another's threads or memory
        for name in names:
            command = [sys.executable, "-m", "benchmarks", name]
            subprocess.run(command, cwd=Path(__file__).parent.parent, check=True)
