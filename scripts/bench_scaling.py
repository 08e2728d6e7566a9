#!/usr/bin/env python3
"""Time each subcommand, reader and writer on a tiny job, a usual one, and one ten times as large.

Prints CPU seconds and peak megabytes on one thread. Neither should grow by more than the job does.
"""

import argparse
import gzip
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from bench_analysis import write_system
from scipy.io import netcdf_file

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
WAVEFUNCTION = INPUTS.parent / "tests/orbital/data/spherical.molden"
SCALES = (0.01, 1, 10)
ATOMS, FRAMES, FUNCTIONS, ROWS = 25_000, 20, 400, 100_000
Jobs = Iterator[tuple[str, str]]


def write_netcdf(path: str, positions: np.ndarray) -> None:
    with netcdf_file(path, "w", version=2) as file:
        for name, length in zip(("frame", "atom", "spatial"), (None, *positions.shape[1:]), strict=True):
            file.createDimension(name, length)
        file.createVariable("coordinates", "f", ["frame", "atom", "spatial"])[:] = positions


def trajectory_jobs(atoms: int, frames: int) -> Jobs:
    system = write_system(Path(), atoms, frames, 0.1)
    system.psf.rename("a.psf")
    system.dcd.rename("a.dcd")
    for name, options in ("b.dcd", ""), ("a.xtc", ""), ("a.h5md", ""), ("small.h5md", "--precision 0.01"):
        yield f"write {name}", f"convert --top a.psf {options} -o {name} a.dcd"
    with h5py.File("a.h5md") as file:
        write_netcdf("a.nc", file["particles/trajectory/position/value"][:])
    for name in "a.dcd", "a.xtc", "a.h5md", "small.h5md", "a.nc":
        yield f"rmsd {name}", f"rmsd {name}"
    yield "info", "info a.h5md"
    yield "rdf", "rdf --a 'index % 3 == 0' --max 6 a.dcd"


def more_frames(scale: float) -> Jobs:
    yield from trajectory_jobs(250, int(100 * FRAMES * scale))
    yield "rmsd-matrix, by pairs", f"rmsd-matrix --last {int(100 * FRAMES * (scale / 10) ** 0.5)} -o m.h5 a.dcd"


def more_atoms(scale: float) -> Jobs:
    atoms = int(ATOMS * scale)
    yield from trajectory_jobs(atoms, FRAMES)
    yield "rmsd-matrix", "rmsd-matrix -o m.h5 a.dcd"
    for name in "a.pdb", "a.coor":
        yield f"write {name}", f"convert --top a.psf --last 0 -o {name} a.dcd"
    lines = [f"{i // 10 % 99999:5d}GAS     C{i % 10}{i % 99999:5d}   1.000   2.000   3.000\n" for i in range(atoms)]
    Path("a.gro").write_text(f"gas\n{atoms}\n{''.join(lines)}9 9 9\n")
    top = gzip.decompress((INPUTS / "systems/peptide.top.gz").read_bytes()).decode()
    Path("a.top").write_text(re.sub(r"\d+\s*$", f"{atoms // 3}\n", top))
    for name in "a.psf", "a.pdb", "a.gro", "a.top":
        yield f"select in {name}", f"select --top {name} 'name C1'"
    yield "select by distance", "select --top a.psf 'same residue as pbwithin 3 of name C1' a.dcd"
    Path("a.prm").write_text("* gas\n*\nNONBONDED\nC 0 -0.1 1.5\nEND\n")
    one = "--top a.psf --last 0 --padding 0 --spacing 2"
    for ending in "dx", "cube", "h5":
        yield f"potential to {ending}", f"potential {one} --periodic --smoothing 1.5 -o map.{ending} a.dcd"
    yield "potential of 250 atoms", f"potential {one} --select 'index < 250' --around all -o map.h5 a.dcd"
    yield "ligand-map", f"ligand-map {one} --parameters a.prm --probe xenon -o map.h5 a.dcd"


def more_coefficients(scale: float) -> Jobs:
    """Hydrogens too far apart to overlap, each with an orbital of its own."""
    count = int(FUNCTIONS * scale**0.5)
    atoms = [f"H {i + 1} 1 {i % 12 * 9} {i // 12 % 12 * 9} {i // 144 * 9}\n" for i in range(count)]
    shells = [f"{i + 1} 0\ns 1 1.0\n1.0 1.0\n\n" for i in range(count)]
    rows = ("".join(f"{j + 1} {i == j:.6f}\n" for j in range(count)) for i in range(count))
    orbitals = [f"Ene= {i}\nSpin= Alpha\nOccup= 2\n{row}" for i, row in enumerate(rows)]
    Path("a.molden").write_text(
        "".join(["[Molden Format]\n[Atoms] AU\n", *atoms, "[GTO]\n", *shells, "[MO]\n", *orbitals])
    )
    Path("point").write_text("0 0 0\n")
    yield "orbital, reading", "orbital a.molden --density --points point"
    yield "orbital, grid", f"orbital {WAVEFUNCTION} --orbital homo -o a.cube --spacing {0.06 / scale ** (1 / 3)}"


def longer_and_larger_runs(scale: float) -> Jobs:
    deck = f"amber on\nparmfile {{{INPUTS}/dhfr/dhfr.prmtop.gz}}\nambercoor {{{INPUTS}/dhfr/dhfr.rst7.gz}}\n"
    deck += "exclude scaled1-4\ncutoff 9\nswitching off\nPME on\nrigidBonds all\ntemperature 300\noutputName out\n"
    Path("a.namd").write_text(
        deck + f"replicate 1 1 {max(int(scale), 1)}\nh5mdFreq 10\nrun {10 if scale >= 1 else 0}\n"
    )
    yield "check", "check a.namd"
    yield "run", "run a.namd"
    with h5py.File("out.h5md", "r+") as file:
        rows = int(ROWS * scale)
        file["analysis/long/time"], file["analysis/long/value"] = np.arange(rows), np.ones(rows)
    yield "report", "report out.h5md"


def measure(program: Path, words: str) -> tuple[float, float]:
    """GNU time stands between, because a child of this process would count its memory too."""
    command = f"/usr/bin/time -f '%U %S %M' -o usage {program} {words} --device cpu --threads 1"
    if subprocess.run(command, shell=True, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"failed: {words}")
    user, system, kilobytes = map(float, Path("usage").read_text().split())
    return user + system, kilobytes / 1024


def compare(program: Path, jobs: Callable[[float], Jobs]) -> None:
    results: dict[str, list[tuple[float, float]]] = {}
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for title, words in jobs(scale):
                results.setdefault(title, []).append(measure(program, words))
    print(jobs.__name__.replace("_", " "))
    for title, found in results.items():
        print(f"  {title:24}", *(f"{seconds:7.2f} s {megabytes:5.0f} MB" for seconds, megabytes in found), flush=True)


def main() -> None:
    groups = {jobs.__name__: jobs for jobs in (more_frames, more_atoms, more_coefficients, longer_and_larger_runs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)} (default: all)")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    for name in arguments.groups or groups:
        compare(program, groups[name])


if __name__ == "__main__":
    main()
