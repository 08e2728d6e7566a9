#!/usr/bin/env python3
"""Builds the small systems in inputs/systems/. Needs AmberTools (with its ParmEd) and OpenMM on the path."""

import argparse
import gzip
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import openmm
import parmed
from openmm import app, unit

PEPTIDE = """
source leaprc.protein.ff14SB
source leaprc.water.tip3p
peptide = sequence {ACE ALA GLU ALA ALA ALA LYS NME}
impose peptide {2 3 4 5 6 7} {{"N" "CA" "C" "N" -47.0} {"C" "N" "CA" "C" -57.0}}
saveamberparm peptide dry.prmtop dry.rst7
solvatebox peptide TIP3PBOX 6.5 iso
saveamberparm peptide wet.prmtop wet.rst7
"""
CARBONS, ROW, SPACING, WATER_DEPTH = 10, 5, 4.8, 9.0


def run_leap(script: str, work: Path) -> None:
    (work / "leap.in").write_text(script + "quit\n")
    subprocess.run(["tleap", "-f", "leap.in"], cwd=work, check=True, capture_output=True)


def write_decanol(path: Path) -> None:
    """An all-trans chain along z, from the methyl carbon at z = 0 up to the hydroxyl group."""
    atoms = []
    for i in range(CARBONS + 1):
        side = 1 - 2 * (i % 2)
        x, z = 0.43 * side, 1.27 * i
        atoms.append((f"C{i + 1}" if i < CARBONS else "O", x, 0.0, z))
        if i < CARBONS:
            atoms += [(f"H{i + 1}{end}", x + 0.63 * side, y, z) for end, y in (("A", 0.89), ("B", -0.89))]
        if i in (0, CARBONS):
            atoms.append(("HO" if i else "H1C", x - 0.57 * side, 0.0, z + (0.78 if i else -0.92)))
    lines = [
        f"ATOM  {n + 1:5d} {name:<4s} DOL     1    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           {name[0]}\n"
        for n, (name, x, y, z) in enumerate(atoms)
    ]
    path.write_text("".join(lines))


def build_bilayer(work: Path) -> None:
    write_decanol(work / "decanol.pdb")
    options = "-i decanol.pdb -fi pdb -o decanol.mol2 -fo mol2 -c bcc -at gaff2 -rn DOL -ek maxcyc=0"
    subprocess.run(["antechamber", *options.split()], cwd=work, check=True, capture_output=True)
    script = "source leaprc.gaff2\nsource leaprc.water.tip3p\nDOL = loadmol2 decanol.mol2\n"
    names = [f"m{i}" for i in range(2 * ROW * ROW)]
    for i, name in enumerate(names):
        script += f"{name} = copy DOL\ntranslate {name} {{{SPACING * (i % ROW)} {SPACING * (i // ROW % ROW)} 2.0}}\n"
        if i >= ROW * ROW:
            script += f"transform {name} {{{{1 0 0}} {{0 -1 0}} {{0 0 -1}}}}\n"
            script += f"translate {name} {{0 {SPACING * (ROW - 1)} 0}}\n"
    script += f"bilayer = combine {{{' '.join(names)}}}\nsolvatebox bilayer TIP3PBOX {{0 0 {WATER_DEPTH}}}\n"
    run_leap(script + "saveamberparm bilayer bilayer.prmtop bilayer.rst7\n", work)


def equilibrate(work: Path, name: str, barostat: Any) -> Any:
    """15 ps at 300 K and 1 bar, with the solute's centre left at zero."""
    structure = parmed.load_file(str(work / f"{name}.prmtop"), str(work / f"{name}.rst7"))
    system = structure.createSystem(nonbondedMethod=app.PME, nonbondedCutoff=8 * unit.angstrom, constraints=app.HBonds)
    system.addForce(barostat)
    context = openmm.Context(system, openmm.LangevinMiddleIntegrator(300, 5, 0.002))
    context.setPositions(structure.positions)
    openmm.LocalEnergyMinimizer.minimize(context, maxIterations=200)
    context.getIntegrator().step(7500)
    state = context.getState(getPositions=True)
    edges = np.diag(state.getPeriodicBoxVectors(asNumpy=True).value_in_unit(unit.angstrom))
    positions = state.getPositions(asNumpy=True).value_in_unit(unit.angstrom)
    positions -= positions[[atom.idx for atom in structure.atoms if atom.residue.name != "WAT"]].mean(0)
    for residue in structure.residues:
        if residue.name in ("WAT", "DOL"):
            members = [atom.idx for atom in residue.atoms]
            positions[members] -= edges * np.round(positions[members].mean(0) / edges)
    # The digits that every format keeps, so that all hold the same configuration.
    structure.coordinates = positions.round(2)
    structure.box = [*edges.round(2), 90, 90, 90]
    return structure


def write_parameters(structure: Any, path: Path) -> None:
    """The Amber parameters in CHARMM's syntax: 1-4 pairs get half the well depth."""

    def types(term: Any, count: int) -> str:
        names = [getattr(term, f"atom{i + 1}").type for i in range(count)]
        return " ".join(names if getattr(term, "improper", False) else min(names, names[::-1]))

    def torsion(term: Any) -> str:
        return f"{types(term, 4)} {term.type.phi_k:.8f} {term.type.per} {round(term.type.phase)}"

    sections = {
        "BONDS": {f"{types(b, 2)} {b.type.k:.4f} {b.type.req:.4f}" for b in structure.bonds},
        "ANGLES": {f"{types(a, 3)} {a.type.k:.4f} {a.type.theteq:.5f}" for a in structure.angles},
        "DIHEDRALS": {torsion(d) for d in structure.dihedrals if not d.improper},
        "IMPROPER": {torsion(d) for d in structure.dihedrals if d.improper},
        "NONBONDED": {
            f"{a.type} 0 {-a.epsilon:.8f} {a.rmin:.6f} 0 {-a.epsilon / 2:.8f} {a.rmin:.6f}" for a in structure.atoms
        },
    }
    body = "".join(f"\n{title}\n" + "\n".join(sorted(lines)) + "\n" for title, lines in sections.items())
    path.write_text(f"* Amber parameters in CHARMM's syntax. Use 1-4scaling 0.833333\n*\n{body}\nEND\n")


def write_charmm(structure: Any, base: Path) -> None:
    psf = parmed.charmm.CharmmPsfFile.from_structure(structure, copy=True)
    for residue in psf.residues:
        residue.segid = {"WAT": "SOLV", "DOL": "MEMB"}.get(residue.name, "PROA")
    psf.write_psf(str(base.with_suffix(".psf")), vmd=True)
    write_marks(structure, base.with_suffix(".pdb"), [0.0] * len(structure.atoms))


def write_marks(structure: Any, path: Path, marks: Sequence[float]) -> None:
    for atom, mark in zip(structure.atoms, marks, strict=True):
        atom.occupancy = atom.bfactor = float(mark)
    structure.save(str(path), overwrite=True)


def write_peptide(work: Path, out: Path) -> None:
    run_leap(PEPTIDE, work)
    wet = equilibrate(work, "wet", openmm.MonteCarloBarostat(1, 300))
    wet.save(str(out / "peptide.prmtop"))
    wet.save(str(out / "peptide.rst7"))
    wet.save(str(out / "peptide.top"))
    wet.save(str(out / "peptide.gro"))
    write_charmm(wet, out / "peptide")
    write_parameters(wet, out / "peptide.prm")
    write_marks(wet, out / "peptide_backbone.pdb", [a.name in ("N", "CA", "C") for a in wet.atoms])
    dry = parmed.load_file(str(work / "dry.prmtop"))
    dry.coordinates = wet.coordinates[: len(dry.atoms)]
    write_charmm(dry, out / "dry")
    for name, residue in (("dry_first", "ACE"), ("dry_last", "NME")):
        write_marks(dry, out / f"{name}.pdb", [a.residue.name == residue and a.mass > 2 for a in dry.atoms])


def write_bilayer(work: Path, out: Path) -> None:
    build_bilayer(work)
    membrane = openmm.MonteCarloMembraneBarostat
    bilayer = equilibrate(work, "bilayer", membrane(1, 0, 300, membrane.XYIsotropic, membrane.ZFree))
    for atom in bilayer.atoms:
        atom.type = atom.type.upper() + "LTU" * atom.type.islower()  # As ParmEd spells it in a PSF.
    write_charmm(bilayer, out / "bilayer")
    write_parameters(bilayer, out / "bilayer.prm")
    heads = [a.residue.name == "DOL" and a.name == "O" for a in bilayer.atoms]
    leaflets = [head * (1 if a.xz > 0 else 2) for head, a in zip(heads, bilayer.atoms, strict=True)]
    write_marks(bilayer, out / "bilayer_heads.pdb", leaflets)
    chains = [[a.idx for a in r.atoms if a.name[0] == "C"] for r in bilayer.residues if r.name == "DOL"]
    torsions = [chain[3:7] for chain in chains]
    lines = [f"DIHEDRAL {' '.join(map(str, atoms))} $FC 180\n" for atoms in torsions]
    (out / "bilayer_torsions.txt").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as out:
        write_peptide(Path(work), Path(out))
        write_bilayer(Path(work), Path(out))
        for path in Path(out).iterdir():
            if path.suffix in (".prm", ".txt"):
                (folder / path.name).write_bytes(path.read_bytes())
            else:
                (folder / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
