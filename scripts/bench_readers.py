#!/usr/bin/env python3
"""Times tessera's trajectory readers beside MDAnalysis's, on copies of the frames of a given file."""

import argparse
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import MDAnalysis
from timing import cpu_seconds

ATOMS_IN_ALL, MOST_FRAMES = 15_000_000, 2000
REPEATS = 3


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = cpu_seconds()
        work()
        times.append(cpu_seconds() - start)
    return min(times)


def read_with_mdanalysis(path: Path) -> None:
    for _ in MDAnalysis.coordinates.core.reader(str(path)):
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tessera", help="the program")
    parser.add_argument("trajectory", help="any file that MDAnalysis reads")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    def tessera(*words: object) -> None:
        subprocess.run([arguments.tessera, *map(str, words)], check=True, stdout=subprocess.DEVNULL)

    source = MDAnalysis.Universe(arguments.trajectory)
    frames = min(ATOMS_IN_ALL // len(source.atoms) + 1, MOST_FRAMES)
    millions = frames * len(source.atoms) / 1e6
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("a.dcd", "a.xtc", "a.ncdf", "exact.h5md", "rounded.h5md")]
        for path in paths[:3]:
            with MDAnalysis.Writer(str(path), len(source.atoms)) as writer:
                for frame in range(frames):
                    source.trajectory[frame % len(source.trajectory)]
                    writer.write(source.atoms)
        tessera("convert", "-o", paths[3], paths[0])
        tessera("convert", "-o", paths[4], "--precision", 0.01, paths[0])
        print(f"{len(source.atoms)} atoms. Millions of atoms a CPU second: tessera, MDAnalysis. Size against XTC")
        one_atom = ["rmsd", "--device", "cpu", "--threads", 1, "--fit", "none", "--measure", "index 0"]
        for path in paths:
            start = least_seconds(partial(tessera, *one_atom, "--last", 0, path))  # MDAnalysis is running already.
            ours = millions / (least_seconds(partial(tessera, *one_atom, path)) - start)
            theirs = millions / least_seconds(partial(read_with_mdanalysis, path))
            print(f"{path.name:13} {ours:5.0f} {theirs:5.0f} {path.stat().st_size / paths[1].stat().st_size:6.2f}")


if __name__ == "__main__":
    main()
