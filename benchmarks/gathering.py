"""Gathering a study's runs: scoring them, writing `results.nc` and taking its digest.

Each size has a process of its own. Its peak memory should not grow with the weights.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CONCEPTS = 200


def gather_seeds(seeds, folder):
    """Gather `seeds` copies of one large run in `folder`, and return a row of time and memory."""
    from fcmlab.study.config.study_file import parse_study
    from fcmlab.study.execution.gathering import gather
    from fcmlab.study.execution.performing import perform
    from fcmlab.study.execution.preparing import prepare
    from fcmlab.study.storage.results import write_results

    given = {"name": "large", "kind": "recovery", "map_sizes": [CONCEPTS], "maps": 1, "starts": 10}
    given |= {"priors": ["structure"], "algorithms": ["random"], "seeds": seeds, "evaluations": 1}
    study = parse_study(given, folder)
    plan = prepare(study, folder, cores=1)
    record = perform(plan.problems[0].load_case().task, study.algorithms[0], 0, 1, "").pack()
    records = ((run.key, record) for run in plan.runs() if run.algorithm is not None)

    start = time.perf_counter()
    results, _ = gather(plan, records, {})
    write_results(results, folder / "results.nc")
    assert results.digest
    return {
        "runs": seeds,
        "weights, MB": seeds * CONCEPTS**2 * 8 / 1e6,
        "peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        "seconds": time.perf_counter() - start,
    }


def measure():
    """Yield the row of each number of runs, each measured in a new process."""
    for seeds in (125, 500, 2000):
        command = [sys.executable, "-m", "benchmarks.gathering", str(seeds)]
        yield json.loads(subprocess.check_output(command))


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        print(json.dumps(gather_seeds(int(sys.argv[1]), Path(name))))
