"""Each kind of `analyze` gives what its subcommand does on the H5MD file alone, and leaves the trajectory alone."""

import ctypes.util
from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import SYSTEMS, ProgramTest, libraries_from, main, options
from results import largest_dataset

PRMTOP = SYSTEMS / "peptide.prmtop.gz"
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
restartFreq 5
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
ORBITAL = {"homo": ["orbital", "-select", "resid 2 and sidechain", "-spacing", "0.6"]}
EVERY_KIND = ANALYSES | (ORBITAL if ctypes.util.find_library("xtb") else {})


class InSitu(ProgramTest):
    def write_deck(self, name, analyses, steps):
        lines = [
            f"analyze {kind} {label} -every 5 " + " ".join(f"{{{word}}}" for word in words)
            for label, (kind, *words) in analyses.items()
        ]
        Path("deck.namd").write_text(DECK + "\n".join([f"outputName {name}", *lines, f"run {steps}\n"]))
        Path("points").write_text("1 2 3\n15 14 13\n")

    def simulate(self, name, analyses, steps=15, ranks=1):
        self.write_deck(name, analyses, steps)
        self.tessera("run", "deck.namd", "--resume", "--threads", 1, "--device", options.device, ranks=ranks)
        return h5py.File(f"{name}.h5md")

    def offline(self, label, *more):
        kind, *words = ANALYSES[label]
        words = [f"-{word}" if word.startswith("-") else word for word in words]
        return self.tessera(kind, *words, *more, "--device", options.device, "with.h5md").splitlines()

    def offline_file(self, label):
        self.offline(label, "-o", "out.h5")
        return largest_dataset("out.h5")

    def test_results_equal_those_of_the_subcommands(self):
        file = self.simulate("with", EVERY_KIND)
        self.addCleanup(file.close)
        results = file["analysis"]
        self.simulate("without", {}).close()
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

    def test_every_kind_resumes_on_two_ranks(self):
        self.simulate("parts", EVERY_KIND, 5, ranks=2).close()
        with (
            self.simulate("parts", EVERY_KIND, 10, ranks=2) as parts,
            self.simulate("whole", EVERY_KIND, 10, ranks=2) as whole,
        ):
            self.assertLessEqual(set(EVERY_KIND), set(whole["analysis"]))
            for name, series in whole["analysis"].items():
                self.assertEqual(parts["analysis"][name]["step"][-1], 10, name)
                assert_array_equal(parts["analysis"][name]["value"][-1], series["value"][-1], name)

    def test_a_missing_libxtb_is_named(self):
        self.write_deck("out", ORBITAL, 0)
        Path("libxtb.so.6").write_text("no library")
        self.assert_refused(
            "needs libxtb", "run", "deck.namd", "--device", options.device, environment=libraries_from(self.folder)
        )


if __name__ == "__main__":
    main()
