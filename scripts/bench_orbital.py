#!/usr/bin/env python3
"""Time `tessera orbital` on the HOMO of C60 in the 6-31G* basis, beside PySCF if that is installed.

Without a file, the orbital is Hückel's, with a little of every basis function mixed in, as in a real calculation.
"""

import argparse
import itertools
import math
import os
import re
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from timing import timed  # noqa: E402

Array = NDArray[np.float64]
BOHR = 0.529177210903
SPACING = 0.075
VALENCE = [7.8682724, 1.8812885, 0.5442493]
CORE = [3047.5249, 457.36951, 103.94869, 29.210155, 9.286663, 3.163927]
SHELLS = [
    (0, CORE, [0.0018347, 0.0140373, 0.0688426, 0.2321844, 0.4679413, 0.362312]),
    (0, VALENCE, [-0.1193324, -0.1608542, 1.1434564]),
    (0, [0.1687144], [1.0]),
    (1, VALENCE, [0.0689991, 0.316424, 0.7443083]),
    (1, [0.1687144], [1.0]),
    (2, [0.8], [1.0]),
]
COMPONENTS = [[""], ["x", "y", "z"], ["xx", "yy", "zz", "xy", "xz", "yz"]]


def cage() -> Array:
    """The corners of a truncated icosahedron with edges of 1.43 Å, in bohr."""
    phi = (1 + math.sqrt(5)) / 2
    seeds = [(0, 1, 3 * phi), (1, 2 + phi, 2 * phi), (phi, 2, 2 * phi + 1)]
    signs = list(itertools.product((1, -1), repeat=3))
    corners = {tuple(np.roll(np.multiply(seed, sign), turn)) for seed in seeds for sign in signs for turn in range(3)}
    return np.asarray(np.array(sorted(corners)) * 1.43 / 2 / BOHR, dtype=np.float64)


def squared_norm(atoms: Array, coefficients: Array) -> float:
    """The orbital's overlap with itself. Gauss-Hermite quadrature on three points is exact up to D shells."""
    functions = [(label, shell) for shell in SHELLS for label in COMPONENTS[shell[0]]]
    terms = []
    for centre, row in zip(atoms, coefficients, strict=True):
        for (label, (momentum, exponents, contraction)), coefficient in zip(functions, row, strict=True):
            powers = [label.count(axis) for axis in "xyz"]
            for a, c in zip(exponents, contraction, strict=True):
                norm = (2 * a / math.pi) ** 0.75 * (4 * a) ** (momentum / 2) / math.sqrt(3 if 2 in powers else 1)
                terms.append([coefficient * c * norm, a, *centre, *powers])
    table = np.array(terms)
    exponent, total = table[:, 1:2], table[:, 1:2] + table[:, 1]
    overlap = np.ones_like(total)
    for axis in range(3):
        x, power = table[:, 2 + axis, None], table[:, 5 + axis, None]
        middle, integral = (exponent * x + (exponent * x).T) / total, np.zeros_like(total)
        for node, weight in ((-math.sqrt(1.5), 1 / 6), (0, 2 / 3), (math.sqrt(1.5), 1 / 6)):
            offset = middle + node / np.sqrt(total) - x
            factor = np.where(power == 0, 1, np.where(power == 1, offset, offset * offset))
            integral += weight * factor * factor.T
        overlap *= integral * np.sqrt(math.pi / total) * np.exp(-exponent * exponent.T / total * (x - x.T) ** 2)
    return float(table[:, 0] @ overlap @ table[:, 0])


def write_c60(path: Path) -> None:
    """A Molden file with that one orbital."""
    atoms = cage()
    distances = np.linalg.norm(atoms[:, None] - atoms, axis=2)
    huckel = np.linalg.eigh(-1.0 * ((distances > 0) & (distances < 3)))[1][:, 29, None]
    coefficients = np.random.default_rng(0).normal(size=(60, 15)) * 0.003
    coefficients[:, 3:9] += np.tile(huckel * atoms / np.linalg.norm(atoms[0]), 2) / 2
    coefficients /= math.sqrt(squared_norm(atoms, coefficients))
    lines = [
        "[Molden Format]",
        "[Atoms] AU",
        *(f"C {i} 6 {x} {y} {z}" for i, (x, y, z) in enumerate(atoms, 1)),
        "[GTO]",
    ]
    for atom in range(1, 61):
        lines.append(f"{atom} 0")
        for momentum, exponents, contraction in SHELLS:
            lines.append(f"{'spd'[momentum]} {len(exponents)} 1.00")
            lines += [f"{a} {c}" for a, c in zip(exponents, contraction, strict=True)]
        lines.append("")
    lines += ["[6d]", "[MO]", "Sym= A", "Ene= -0.28", "Spin= Alpha", "Occup= 2"]
    path.write_text("\n".join(lines + [f"{i} {c:.12f}" for i, c in enumerate(coefficients.ravel(), 1)]) + "\n")


def report(name: str, points: int, seconds: float, note: str = "") -> None:
    print(f"{name:34}{points:10d} points {seconds:10.4g} s {points / seconds:10.3g} points/s  {note}", flush=True)


def time_tessera(program: str, device: str, source: Path, folder: Path) -> None:
    """The whole command, small and large, and the kernels alone."""
    base = [program, "orbital", str(source), "--orbital", "homo", "--device", device, "--threads", "1"]
    for spacing, ending in ((0.25, "cube"), (SPACING, "cube"), (SPACING, "h5")):
        command = [*base, "--spacing", str(spacing), "-o", str(folder / f"homo.{ending}")]
        cpu, wall, output = min(timed(*command) for _ in range(3 if device == "cpu" else 1))
        points = math.prod(int(size) for size in re.findall(r"Wrote (\d+) x (\d+) x (\d+)", output)[0])
        if device == "cpu":
            report(f"tessera, whole command, .{ending}", points, cpu, "CPU time")
        else:
            report(f"tessera, whole command, .{ending}", points, wall, "wall time")
    seconds, name = re.findall(r"Kernel seconds: (\S+) on (.*)", timed(*command, "--repeat", 10).output)[0]
    report("tessera, kernels", points, float(seconds), f"best of 10, {name}")


def time_pyscf(source: Path, folder: Path) -> None:
    """Reading, evaluating and writing a cube with PySCF, without the time to import it."""
    try:
        from pyscf.tools import cubegen, molden
    except ImportError:
        print("PySCF is not installed (pip install pyscf), so there is no comparison")
        return
    for spacing in (0.25, SPACING):
        start = time.process_time()
        molecule, _, coefficients, occupations, _, _ = molden.load(str(source))
        homo = coefficients[:, np.flatnonzero(occupations)[-1]]
        values = cubegen.orbital(molecule, str(folder / "peer.cube"), homo, resolution=spacing / BOHR, margin=3 / BOHR)
        report("PySCF, .cube", values.size, time.process_time() - start, "CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the tessera binary")
    parser.add_argument("file", nargs="?", type=Path, help="an uncompressed Molden file to use instead")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu", help="with gpu, PySCF is left out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = arguments.file or folder / "c60.molden"
        if not arguments.file:
            write_c60(source)
        time_tessera(arguments.program, arguments.device, source, folder)
        if arguments.device == "cpu":
            time_pyscf(source, folder)


if __name__ == "__main__":
    main()
