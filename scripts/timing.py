"""What the benchmarks of whole commands share."""

import resource
import subprocess
import time
from typing import NamedTuple


class Timed(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    output: str


def cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(*words: object, environment: dict[str, str] | None = None) -> Timed:
    cpu, wall = cpu_seconds(), time.perf_counter()
    output = subprocess.check_output([str(word) for word in words], env=environment, text=True)
    return Timed(cpu_seconds() - cpu, time.perf_counter() - wall, output)
