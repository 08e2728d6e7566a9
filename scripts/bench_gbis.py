#!/usr/bin/env python3
"""Times GBIS on DHFR without water (2,489 atoms) and on ten copies of it, beside OpenMM's OBC if that is there.

Both use one cutoff for all pair terms and the Born radii, no salt and no surface term, rigid bonds to hydrogen, and
Langevin dynamics with steps of 2 fs. OpenMM runs in single precision, its fastest.
"""

import argparse
import gzip
import itertools
import re
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from bench_dynamics import DHFR, DYNAMICS, ENERGY_INTERVALS, positive, time_command

TILINGS = {1: (1, 1, 1), 10: (5, 2, 1)}
DEFAULT_STEPS = {"cpu": 100, "gpu": 4000}
GAP = 2.0  # Å between the bounding boxes of neighbouring copies.
# tessera's radius and screening factor of each element. OpenMM reads them from the prmtop.
SIZES = {1: (1.2, 0.85), 6: (1.7, 0.72), 7: (1.55, 0.79), 8: (1.5, 0.85), 16: (1.8, 0.96)}
ATOMS_PER_TERM = {"BONDS": 2, "ANGLES": 3, "DIHEDRALS": 4}
BY_ATOM = ["ATOM_NAME", "CHARGE", "ATOMIC_NUMBER", "MASS", "ATOM_TYPE_INDEX", "NUMBER_EXCLUDED_ATOMS"]
BY_ATOM += ["AMBER_ATOM_TYPE", "TREE_CHAIN_CLASSIFICATION", "JOIN_ARRAY", "IROTAT", "RADII", "SCREEN"]

DECK = """
amber on
parmfile dry.prmtop
ambercoor dry.rst7
exclude scaled1-4
cutoff {cutoff}
switchDist {switch}
GBIS on
alphaCutoff {cutoff}
ionConcentration 0
{dynamics}outputName dry
outputEnergies {interval}
run {steps}
"""


class Prmtop:
    """Each section is a list of fields, as text."""

    def __init__(self, text: str) -> None:
        self.version, *sections = text.split("%FLAG ")
        self.formats: dict[str, str] = {}
        self.fields: dict[str, list[str]] = {}
        for section in sections:
            name, form, *lines = section.splitlines()
            self.formats[name.strip()] = form
            width = int(re.findall(r"\d+", form)[1])
            self.fields[name.strip()] = [line[i : i + width] for line in lines for i in range(0, len(line), width)]

    def integers(self, name: str) -> Any:
        return np.array(self.fields[name], int)

    def set_integers(self, name: str, parts: list[Any]) -> None:
        self.fields[name] = [f"{value:8d}" for value in np.concatenate(parts).ravel()]

    def text(self) -> str:
        lines = [self.version.rstrip()]
        for name, fields in self.fields.items():
            count = int(re.findall(r"\d+", self.formats[name])[0])
            lines += [f"%FLAG {name}", self.formats[name]]
            lines += ["".join(fields[i : i + count]) for i in range(0, max(len(fields), 1), count)]
        return "\n".join(lines) + "\n"


def repeat_protein(prmtop: Prmtop, copies: int) -> int:
    """Keeps the first molecule, so many times, and returns its atom count."""
    atoms = int(prmtop.integers("ATOMS_PER_MOLECULE")[0])
    firsts = range(0, copies * atoms, atoms)
    starts = prmtop.integers("RESIDUE_POINTER")
    starts = starts[starts <= atoms]
    excluded = prmtop.integers("EXCLUDED_ATOMS_LIST")[: prmtop.integers("NUMBER_EXCLUDED_ATOMS")[:atoms].sum()]
    prmtop.set_integers("RESIDUE_POINTER", [starts + first for first in firsts])
    prmtop.set_integers("EXCLUDED_ATOMS_LIST", [excluded + first * (excluded > 0) for first in firsts])
    for name, kept in [*((name, atoms) for name in BY_ATOM), ("RESIDUE_LABEL", len(starts))]:
        prmtop.fields[name] = prmtop.fields[name][:kept] * copies
    counts = []
    for (kind, size), hydrogen in itertools.product(ATOMS_PER_TERM.items(), ("INC", "WITHOUT")):
        name = f"{kind}_{hydrogen}_HYDROGEN"
        terms = prmtop.integers(name).reshape(-1, size + 1)
        terms = terms[terms[:, 0] < 3 * atoms]
        signs = np.where(terms < 0, -1, 1) * (np.arange(size + 1) < size)
        prmtop.set_integers(name, [terms + 3 * first * signs for first in firsts])
        counts.append(copies * len(terms))
    pointers = prmtop.integers("POINTERS")
    pointers[[0, 10, 11]] = copies * np.array([atoms, len(excluded), len(starts)])
    pointers[2:8], pointers[12:15], pointers[27] = counts, counts[1::2], 0
    prmtop.set_integers("POINTERS", [pointers])
    for name in ("SOLVENT_POINTERS", "ATOMS_PER_MOLECULE", "BOX_DIMENSIONS"):
        del prmtop.fields[name]
    return atoms


def write_system(folder: Path, copies: int) -> None:
    prmtop = Prmtop(gzip.decompress((DHFR / "dhfr.prmtop.gz").read_bytes()).decode())
    atoms = repeat_protein(prmtop, copies)
    for column, name in enumerate(("RADII", "SCREEN")):
        prmtop.fields[name] = [f"{SIZES[element][column]:16.8E}" for element in prmtop.integers("ATOMIC_NUMBER")]
    (folder / "dry.prmtop").write_text(prmtop.text())
    numbers = gzip.decompress((DHFR / "dhfr.rst7.gz").read_bytes()).decode().split("\n", 2)[2].split()
    positions = np.array(numbers[: 3 * atoms], float).reshape(-1, 3)
    pitch = np.ptp(positions, axis=0) + GAP
    shifts = itertools.product(*map(range, TILINGS[copies]))
    fields = [f"{value:12.7f}" for shift in shifts for value in (positions + pitch * shift).ravel()]
    lines = ["".join(fields[i : i + 6]) for i in range(0, len(fields), 6)]
    (folder / "dry.rst7").write_text("\n".join(["dry", f"{atoms * copies:6d}", *lines]) + "\n")


def time_openmm(folder: Path, device: str, cutoff: float, steps: int) -> float:
    """Seconds for a step of the second half."""
    import openmm
    from openmm import app

    system = app.AmberPrmtopFile(str(folder / "dry.prmtop")).createSystem(
        nonbondedMethod=app.CutoffNonPeriodic,
        nonbondedCutoff=cutoff / 10,
        constraints=app.HBonds,
        implicitSolvent=app.OBC2,
        removeCMMotion=False,
    )
    for force in system.getForces():
        if isinstance(force, openmm.GBSAOBCForce):
            force.setSurfaceAreaEnergy(0)
    platform = openmm.Platform.getPlatformByName("CUDA" if device == "gpu" else "CPU")
    context = openmm.Context(system, openmm.LangevinMiddleIntegrator(300, 1, 0.002), platform)
    context.setPositions(app.AmberInpcrdFile(str(folder / "dry.rst7")).positions)
    context.setVelocitiesToTemperature(300)
    for _ in range(2):
        start = time.perf_counter()
        context.getIntegrator().step(steps // 2)
        context.getState(getEnergy=True)
    return (time.perf_counter() - start) / (steps // 2)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tessera", help="the program")
    parser.add_argument("--device", choices=DEFAULT_STEPS, default="cpu", help="default: cpu")
    parser.add_argument("--cutoff", type=float, default=16, help="in Å (default: 16)")
    parser.add_argument("--steps", type=positive, help=f"default: {DEFAULT_STEPS}")
    parser.add_argument("--copies", type=int, nargs="+", choices=TILINGS, default=list(TILINGS), help="of DHFR")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    steps = max(arguments.steps or DEFAULT_STEPS[arguments.device], ENERGY_INTERVALS)
    cutoff, interval = arguments.cutoff, steps // ENERGY_INTERVALS
    print(f"{'atoms':>8}{'tessera us/step':>18}{'OpenMM us/step':>18}{'ratio':>8}", flush=True)
    for copies in arguments.copies:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_system(folder, copies)
            deck = folder / "dry.namd"
            deck.write_text(
                DECK.format(dynamics=DYNAMICS, cutoff=cutoff, switch=cutoff - 1, interval=interval, steps=steps)
            )
            timing = time_command([arguments.tessera, "run", str(deck), "--device", arguments.device])
            own = timing.seconds_per_step() or np.nan
            peer = time_openmm(folder, arguments.device, cutoff, steps) if find_spec("openmm") else np.nan
        print(f"{timing.atoms:>8}{own * 1e6:>18.1f}{peer * 1e6:>18.1f}{peer / own:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
