import os
import statistics
import subprocess
import time
from dataclasses import dataclass

ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


@dataclass
class Figure:
    what: str
    value: float
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self):
        return self.value <= self.at_most if self.at_most else self.value >= self.at_least

    def __str__(self):
        goal = f"at most {self.at_most}" if self.at_most else f"at least {self.at_least}"
        mark = "ok    " if self.met else "MISSED"
        return f"{mark} {self.what}: {self.value:.2f} ({goal}) {self.detail}"


def side_by_side(*commands, rounds=7, statuses=(0,), before_each=lambda: None):
    """Median seconds of each command, taken in turns after one warming round."""
    times = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, taken in zip(commands, times, strict=True):
            before_each()
            began = time.perf_counter()
            result = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=False)
            taken.append(time.perf_counter() - began)
            assert result.returncode in statuses, f"{command[:6]} exits {result.returncode}"
    return [statistics.median(taken[1:]) for taken in times]


def peak_mib(command):
    """The largest resident set of the command or any of its workers."""
    timed = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    return int(result.stderr.split()[-1]) / 1024
