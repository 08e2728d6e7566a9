"""Selections that draw on a PDB file's columns, or on a real protein's backbone."""

from pathlib import Path

import h5py
import MDAnalysis
import numpy as np
from program import SYSTEMS, ProgramTest, main

PARAMETERS = SYSTEMS / "peptide.prm"
DHFR = SYSTEMS.parent / "dhfr"
# What mdtraj's DSSP gives for DHFR, with bends as coil.
STRUCTURE = "CEEEEEEECGGGBCCTTCCCCCCCHHHHHHHHHHHTTCEEEEEHHHHHHHCCCCTTCEEEEECCCCCCCTTCEEECCHHH"
STRUCTURE += "HHHHHCCCCCEEEEECTTHHHHHTTTCCEEEEEEECCCCCCCCBCCCCCTTTEEEEEEEEECCCCCCCCCEEEEEEEEC"
MARKED = """\
ATOM      1  CA  ALA A   1       0.000   0.000   0.000  1.00 23.45      PROA C
ATOM      2  CB AALA A   1       1.500   0.000   0.000  0.60  0.10      PROA C
ATOM      3  CB BALA A   1       1.400   0.500   0.000  0.40  0.10      PROA C
ATOM      4  CA  GLY B   1       9.000   0.000   0.000  1.00  0.00      PROB C
HETATM    5  O   HOH     1      19.000   0.000   0.000  0.00100.00      heme O
"""


class SelectionFiles(ProgramTest):
    def select(self, *words):
        return [int(word) for word in self.tessera("select", *words).split()]

    def test_columns_of_a_pdb_file(self):
        Path("a.pdb").write_text(MARKED)
        self.tessera("convert", "-o", "b.h5md", "a.pdb")
        self.tessera("convert", "-o", "b.pdb", "b.h5md")
        for text, atoms in {
            "beta 23.45 0.1": [0, 1, 2],
            "beta > 50 or occupancy == 0.6": [1, 4],
            "altloc '' A": [0, 1, 3, 4],
            "chain A": [0, 1, 2],
            "chain P": [0, 1, 2, 3],
            "same chain as index 3": [3],
            "segname PROB heme": [3, 4],
        }.items():
            for path in "a.pdb", "b.h5md", "b.pdb":
                self.assertEqual(self.select(text, path), atoms, text)

    def test_coordinates_lend_their_columns_to_a_psf(self):
        psf, pdb = SYSTEMS / "dry.psf.gz", "marked.pdb"
        universe = MDAnalysis.Universe(SYSTEMS / "dry.pdb.gz")
        universe.atoms.tempfactors = np.arange(len(universe.atoms)) % 40 == 3
        universe.atoms.write(pdb)
        self.assertEqual(self.select("--top", psf, "beta 1", pdb), [3, 43, 83])
        deck = f"structure {{{psf}}}\ncoordinates {pdb}\nparaTypeCharmm on\nparameters {{{PARAMETERS}}}\n"
        deck += "exclude scaled1-4\ncutoff 9\nswitching off\ntemperature 0\noutputName out\n"
        Path("deck.namd").write_text(deck + "h5mdFreq 1\nh5mdSelection {beta 1}\nrun 1\n")
        self.tessera("run", "deck.namd", "--device", "cpu")
        with h5py.File("out.h5md") as file:
            self.assertEqual(list(file["particles/trajectory/id"]), [3, 43, 83])
        self.assertEqual(self.select("beta 1", "out.h5md"), [0, 1, 2])

    def test_backbone_agrees_with_other_programs(self):
        self.tessera(
            "convert", "--top", DHFR / "dhfr.prmtop.gz", "--select", "protein", "-o", "a.pdb", DHFR / "dhfr.rst7.gz"
        )
        universe = MDAnalysis.Universe("a.pdb")

        def residues(text):
            return set(universe.atoms[self.select("--top", "a.pdb", f"alpha and ({text})")].resindices)

        inner = universe.residues[1:-1]
        for name in "phi", "psi":
            angles = [getattr(residue, f"{name}_selection")().dihedral.value() for residue in inner]
            expected = {residue.resindex for residue, angle in zip(inner, angles, strict=True) if angle < -65}
            self.assertEqual(residues(f"{name} < -65 and residue 1 to {len(inner)}"), expected)
        for text, codes in [("helix", "HGI"), ("sheet", "EB"), *((f"structure {code}", code) for code in "HGEBTC")]:
            self.assertEqual(residues(text), {i for i, code in enumerate(STRUCTURE) if code in codes}, text)


if __name__ == "__main__":
    main()
