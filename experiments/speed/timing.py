"""Time one contender on one piece of work, in a process of its own. Prints one line of JSON."""

import json
import re
import sys
import time
import timeit
from pathlib import Path

import numpy as np

from experiments.speed.works import WORKS

_WARM_UP_ROWS = 600


def _megabytes(field: str) -> float:
    match = re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) * 1024 / 1e6


def measure(name: str, contender: str, shrink: int, seconds: float) -> dict[str, object]:
    """The best time of the calls that fit in `seconds`, and the memory that the first one added."""
    work = WORKS[name]
    prepare = work.ours if contender == "mcroc" else work.peers[contender]
    if contender == "mcroc":
        prepare(work.make(_WARM_UP_ROWS))()  # compiles
    data = work.make(max(work.rows // shrink, _WARM_UP_ROWS))
    call = prepare(data)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak, see proc(5)
    before, start = _megabytes("VmRSS"), time.perf_counter()
    answer = call()
    times = [time.perf_counter() - start]
    memory = _megabytes("VmHWM") - before
    while time.perf_counter() - start < seconds:
        calls = max(1, int(0.02 / min(times)))
        times.append(timeit.timeit(call, number=calls) / calls)
    return {
        "seconds": min(times) * (1 if contender == "mcroc" else work.peer_scale),
        "memory": memory,
        "input": sum(value.nbytes for value in data.values() if isinstance(value, np.ndarray)) / 1e6,
        "answer": np.ravel(answer).tolist(),
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))))
