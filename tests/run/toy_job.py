"""A job on the session alone, with no physics: toy_job.py SCENARIO DIR. The master prints JSON."""

import json
import os
import sys
import time
from functools import partial
from pathlib import Path

from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.failures import report
from mcmcpdf.run.parallel.session import open_session
from mcmcpdf.store.job import Job

TASKS = 12
arrivals = 0


class Model:
    def __init__(self):
        self.weights = list(range(100_000))

    def __setstate__(self, state):
        global arrivals
        arrivals += 1
        vars(self).update(state)


def weigh(model, task):
    time.sleep(0.01)
    return model.weights[task] ** 2, arrivals, os.getpid()


def fail(error, others_last, task):
    if task == 0:
        raise error
    time.sleep(others_last)


def logged(folder, task):
    """Leaves a file for each execution. From the fourth on, tasks are slow until the file `go` exists."""
    (folder / f"ran-{task}-{os.getpid()}").touch()
    time.sleep(0 if task < 3 or (folder / "go").exists() else 1.2)
    return task**2


def main(scenario, folder):
    with open_session(2.0 if scenario == "limited" else None) as session:
        session.use_folder(folder / "out", Job({"toy": 1}, {}))
        with session.phase("toy") as map:
            if scenario == "share":
                model = Model()
                results = [map(partial(weigh, model), range(TASKS)) for _ in range(3)]
            elif scenario == "input":
                results = map(partial(fail, InputError("table.csv, line 3: no number"), 0), range(TASKS))
            elif scenario in ("fault", "fault-beside-long-task"):
                seconds = 0 if scenario == "fault" else 1000
                results = map(partial(fail, ZeroDivisionError("toy"), seconds), range(TASKS))
            elif scenario == "limited":
                results = map(time.sleep, [1000] * TASKS)
            else:
                results = map(partial(logged, folder), range(TASKS))
        print(json.dumps(results))


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        sys.exit(report(error))
