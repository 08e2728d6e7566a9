"""Each kind of `analyze` gives what its subcommand does on the written frames, and leaves the trajectory alone."""

import os
import unittest
from pathlib import Path

import h5py
import numpy as np
from commands import CommandTest
from numpy.testing import assert_allclose, assert_array_equal
from test_analysis_commands import SYSTEMS, largest_dataset

PRMTOP = SYSTEMS / "peptide.prmtop.gz"
DEVICE = ["--device", os.environ["TESSERA_DEVICE"]]
DECK = f"""
amber on
parmfile {{{PRMTOP}}}
ambercoor {{{SYSTEMS}/peptide.rst7.gz}}
exclude scaled1-4
cutoff 8
switching off
PME on
timestep 2
rigidBonds all
temperature 300
seed 1
h5mdFreq 5
"""
GRID = ["-around", "resid 3", "-padding", "2", "-spacing", "1.5", "-fit", "name CA"]
ANALYSES = {
    "series": ["rmsd", "-fit", "backbone", "-measure", "protein", "-weights", "mass"],
    "matrix": ["rmsd-matrix", "-select", "protein"],
    "shells": ["rdf", "-a", "water and oxygen", "-max", "6", "-bins", "12"],
    "probes": ["potential", "-periodic", "-points", "points"],
    "field": ["potential", "-select", "protein", *GRID],
    "oxygen": ["ligand-map", "-probe", "oxygen", *GRID],
}


class InSitu(CommandTest):
    def simulate(self, name, analyses):
        lines = [
            f"analyze {kind} {label} -every 5 " + " ".join(f"{{{word}}}" for word in words)
            for label, (kind, *words) in analyses.items()
        ]
        Path("deck.namd").write_text(DECK + "\n".join([f"outputName {name}", *lines, "run 15\n"]))
        self.tessera("run", "deck.namd", *DEVICE)
        file = h5py.File(f"{name}.h5md")
        self.addCleanup(file.close)
        return file

    def offline(self, label, *more):
        kind, *words = ANALYSES[label]
        words = [f"-{word}" if word.startswith("-") else word for word in words]
        return self.tessera(kind, *words, *more, *DEVICE, "--top", PRMTOP, "with.h5md").splitlines()

    def offline_file(self, label):
        self.offline(label, "-o", "out.h5")
        return largest_dataset("out.h5")

    def test_results_equal_those_of_the_subcommands(self):
        Path("points").write_text("1 2 3\n15 14 13\n")
        results = self.simulate("with", ANALYSES)["analysis"]
        self.simulate("without", {})
        assert_array_equal(np.fromfile("with.coor", "u1"), np.fromfile("without.coor", "u1"))

        # Frames are written as floats, which moves an atom by up to 2e-6 Å along each axis.
        self.assertGreater(results["series/value"][-1], 0.05)
        assert_allclose(results["series/value"], np.loadtxt(self.offline("series"))[:, 1], atol=4e-6)
        assert_allclose(results["matrix/value"], np.tril(self.offline_file("matrix")), atol=4e-6)
        shells = np.loadtxt(self.offline("shells"))
        assert_allclose(results["shells_pairs/value"][-1], shells[:, 3], atol=4)
        assert_allclose(results["shells/value"][:].mean(0), shells[:, 1], atol=1e-3)
        # That is 1e-5 of the distance to a close atom, which enters to the first or the twelfth power.
        assert_allclose(results["probes/value"][:].mean(0), np.loadtxt(self.offline("probes"))[:, 3], atol=2e-3)
        assert_allclose(results["field/value"][-1], self.offline_file("field"), rtol=1e-4, atol=2e-3)
        assert_allclose(results["oxygen/value"][-1], self.offline_file("oxygen"), rtol=1e-4, atol=2e-3)


if __name__ == "__main__":
    unittest.main()
