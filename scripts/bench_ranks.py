#!/usr/bin/env python3
"""Measures the parallel efficiency of CPU ranks, with one thread on each core.

The ranks are compared with one core alone, and with as many independent runs at once. The second takes out what the
cores lose by sharing caches, memory and clock.
"""

import argparse
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench_dynamics import ENSEMBLES, SETTINGS, positive, time_command

LIST_STEPS = 50  # From one pair search to the next, at 2 fs.


def seconds_per_step(launcher: list[str], tessera: str, settings: Path, lists_before: int, lists: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        deck = Path(folder) / "timed.namd"
        deck.write_text(
            f"cd {{{settings.parent}}}\nsource {{{settings}}}\noutputName {{{folder}/out}}\n"
            f"outputEnergies {LIST_STEPS}\nrun {lists_before * LIST_STEPS}\n"
            f"outputEnergies {(lists_before + lists) * LIST_STEPS}\nrun {lists * LIST_STEPS}\n"
        )
        timing = time_command([*launcher, tessera, "run", str(deck), "--device", "cpu", "--threads", "1"])
    (first, start), (last, end) = timing.arrivals[0], timing.arrivals[-1]
    return (end - start) / (last - first)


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
    with tempfile.TemporaryDirectory() as folder:
        settings = (arguments.settings or Path(folder) / "dhfr.namd").resolve()
        if not arguments.settings:
            settings.write_text(f"{SETTINGS}{ENSEMBLES['nvt']}replicate 2 2 1\n")

        def on_core(core: int) -> float:
            return seconds_per_step(["taskset", "-c", str(core)], arguments.tessera, settings, 0, arguments.lists)

        alone = on_core(cores[0])
        with ThreadPoolExecutor(ranks) as pool:
            at_once = statistics.mean(pool.map(on_core, cores))
        # The cuts between ranks settle within three searches.
        launcher = ["mpirun", "--use-hwthread-cpus", "-n", str(ranks)]
        together = seconds_per_step(launcher, arguments.tessera, settings, 3, 4 * arguments.lists)
    print(f"{ranks} ranks: {together * 1e6:.0f} us/step")
    for name, seconds in (("one core alone", alone), (f"{ranks} runs at once", at_once)):
        print(f"{name}: {seconds * 1e6:.0f} us/step, efficiency {seconds / together / ranks:.1%}")


if __name__ == "__main__":
    main()
