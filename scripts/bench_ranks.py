#!/usr/bin/env python3
"""Measures the parallel efficiency of CPU ranks, with one thread on each core.

The ranks are compared with one core alone, and with as many independent runs at once. The second takes out what the
cores lose by sharing caches, memory and clock. A shared machine's speed changes by the second, so the three contenders
take short turns, and each is stopped while another runs.
"""

import argparse
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from bench_dynamics import ENSEMBLES, SETTINGS, positive

LIST_STEPS = 50  # From one pair search to the next, at 2 fs.
TURN_SECONDS = 0.4


class Run:
    """An endless run in a session of its own. Its clock stands while it is stopped; timing starts at `first_step`."""

    def __init__(self, command: list[str], settings: Path, first_step: int, stack: ExitStack) -> None:
        deck = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "timed.namd"
        deck.write_text(
            f"cd {{{settings.parent}}}\nsource {{{settings}}}\noutputName {{{deck.parent}/out}}\n"
            f"outputEnergies 1000000\noutputTiming {math.gcd(first_step, LIST_STEPS)}\nrun 1000000\n"
        )
        self.first_step = first_step
        self.marks: list[float] = []  # A whole list apart.
        self.members: list[int] = []
        self.clock: tuple[float, float | None] = (0, time.perf_counter())  # Seconds so far, and since when it runs.
        self.process = subprocess.Popen(
            [*command, "run", str(deck), "--device", "cpu", "--threads", "1"],
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        stack.callback(self.end)
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        for line in self.process.stdout or ():
            if line.split()[:2] == ["TIMING:", str(self.first_step + len(self.marks) * LIST_STEPS)]:
                self.marks.append(self.seconds())

    def seconds(self) -> float:
        so_far, since = self.clock
        return so_far if since is None else so_far + time.perf_counter() - since

    def has_timed(self, lists: int) -> bool:
        if self.process.poll() is not None:
            sys.exit(f"a run ended with status {self.process.returncode}")
        return len(self.marks) > lists

    def find_members(self) -> list[int]:
        found = subprocess.run(["pgrep", "--session", str(self.process.pid)], stdout=subprocess.PIPE, check=False)
        pids = [int(pid) for pid in found.stdout.split()]
        return [pid for pid in pids if pid != self.process.pid] or pids  # A launcher does no work.

    def send(self, number: signal.Signals) -> None:
        self.members = self.members or self.find_members()
        for pid in self.members:
            os.kill(pid, number)

    def stop(self) -> None:
        self.send(signal.SIGSTOP)
        self.clock = (self.seconds(), None)

    def resume(self) -> None:
        self.clock = (self.seconds(), time.perf_counter())
        self.send(signal.SIGCONT)

    def end(self) -> None:
        subprocess.run(["pkill", "-KILL", "--session", str(self.process.pid)], check=False)
        self.process.wait()

    def seconds_per_step(self) -> float:
        return (self.marks[-1] - self.marks[0]) / ((len(self.marks) - 1) * LIST_STEPS)


def hold_at_first_step(runs: list[Run]) -> None:
    waiting = list(runs)
    while waiting:
        time.sleep(0.01)
        for run in [run for run in waiting if run.has_timed(0)]:
            run.stop()
            waiting.remove(run)


def take_turns(rota: list[list[Run]], lists: int) -> None:
    while not all(run.has_timed(lists) for runs in rota for run in runs):
        for runs in rota:
            for run in runs:
                run.resume()
            time.sleep(TURN_SECONDS)
            for run in runs:
                run.stop()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tessera", help="the program")
    parser.add_argument("settings", nargs="?", type=Path, help="a deck without run and outputName (default: DHFR x 4)")
    parser.add_argument("--ranks", type=positive, default=len(os.sched_getaffinity(0)), help="default: all cores")
    parser.add_argument("--lists", type=positive, default=2, help=f"to time on one core, of {LIST_STEPS} steps each")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    ranks, cores = arguments.ranks, sorted(os.sched_getaffinity(0))[: arguments.ranks]
    if len(cores) < ranks:
        sys.exit(f"{ranks} ranks need as many cores, and there are {len(cores)}")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = (arguments.settings or folder / "dhfr.namd").resolve()
        if not arguments.settings:
            settings.write_text(f"{SETTINGS}{ENSEMBLES['nvt']}replicate 2 2 1\n")
        one = [Run([arguments.tessera], settings, 2, stack)]
        many = [Run(["taskset", "-c", str(core), arguments.tessera], settings, 2, stack) for core in cores]
        hold_at_first_step(one + many)
        # The cuts between ranks have moved most of their way after two searches.
        launcher = ["mpirun", "--use-hwthread-cpus", "-n", str(ranks)]
        team = [Run([*launcher, arguments.tessera], settings, 2 * LIST_STEPS, stack)]
        hold_at_first_step(team)
        take_turns([one, many, team, one, many], arguments.lists)  # The ranks need the fewest turns.
        alone, at_once, together = (
            statistics.mean(run.seconds_per_step() for run in runs) for runs in (one, many, team)
        )
    print(f"{ranks} ranks: {together * 1e6:.0f} us/step")
    for name, seconds in (("one core alone", alone), (f"{ranks} runs at once", at_once)):
        print(f"{name}: {seconds * 1e6:.0f} us/step, efficiency {seconds / together / ranks:.1%}")


if __name__ == "__main__":
    main()
