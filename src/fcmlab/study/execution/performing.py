"""Computing one run of a study, as a worker does. This file's source is part of every run's key."""

import numpy as np

from fcmlab.kinds.task import Method, Task
from fcmlab.study.storage.records import Record


def perform(
    task: Task, method: Method | None, seed: int, evaluations: int, platform: str
) -> Record:
    """Apply `method` to `task`, and return what the run left as a record marked with `platform`.

    With None for the method, search for the task's best known error instead.
    """
    if method is None:
        return Record({"best_known_error": task.search()}, {}, platform)
    declared = task.outputs(evaluations)
    numbers, arrays = {}, {}
    for name, value in task.run(method, seed, evaluations).items():
        if name not in declared or np.shape(value) != tuple(declared[name].values()):
            raise ValueError(f"the task's `outputs` declare no {name} of shape {np.shape(value)}")
        if declared[name]:
            arrays[name] = np.asarray(value, np.float64)
        else:
            numbers[name] = float(value)
    return Record(numbers, arrays, platform)
