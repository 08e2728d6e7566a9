"""The analysis subcommands on files, against numpy, across formats and across ranks."""

from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import SOURCE, SYSTEMS, ProgramTest, main
from results import kabsch, largest_dataset

PSF, PDB, PARAMETERS = SYSTEMS / "peptide.psf.gz", SYSTEMS / "peptide.pdb.gz", SYSTEMS / "peptide.prm"
SMALL_GRID = ["--around", "resid 3", "--padding", 2, "--spacing", 1.5]


class AnalysisCommands(ProgramTest):
    def setUp(self):
        super().setUp()
        self.tessera("convert", "-o", "start.coor", PDB)
        start = np.fromfile("start.coor", offset=4).reshape(-1, 3)
        self.positions = start + np.random.default_rng(1).normal(0, 0.2, (5, *start.shape))
        self.frames = [f"{number}.coor" for number in range(5)]
        for name, frame in zip(self.frames, self.positions, strict=True):
            Path(name).write_bytes(np.int32(len(frame)).tobytes() + frame.tobytes())

    def table(self, *words):
        return np.loadtxt(self.tessera(*words).splitlines(), ndmin=2)

    def test_rmsd_takes_weights_ranges_and_references(self):
        weights = np.random.default_rng(2).random(self.positions.shape[1])
        np.savetxt("weights", weights, newline="\r\n")
        for number, words in (0, []), (2, ["--reference", "2.coor"]), (4, ["--reference-frame", 4]):
            found = self.table("rmsd", "--weights", "weights", "--first", 1, "--stride", 2, *words, *self.frames)
            expected = [[i, kabsch(self.positions[i], self.positions[number], weights)] for i in (1, 3)]
            assert_allclose(found, expected, rtol=1e-10)

    def test_matrix_labels_its_frames(self):
        self.tessera("rmsd-matrix", "--select", "index < 50", "--stride", 2, "-o", "out.h5", *self.frames)
        chosen = self.positions[::2, :50]
        with h5py.File("out.h5") as file:
            assert_array_equal(file["frame"], [0, 2, 4])
            assert_allclose(file["rmsd"], [[kabsch(x, y, np.ones(50)) for x in chosen] for y in chosen], atol=1e-7)

    def test_ranks_share_the_frames(self):
        for words in ["rmsd"], ["rdf", "--top", PSF, "--a", "name CA", "--b", "oxygen"]:
            self.assertEqual(self.tessera(*words, *self.frames, ranks=3), self.tessera(*words, *self.frames))
        words = ["potential", "--top", PSF, *SMALL_GRID, *self.frames[:2], "-o"]
        self.tessera(*words, "one.h5")
        self.tessera(*words, "three.h5", ranks=3)
        assert_array_equal(largest_dataset("one.h5"), largest_dataset("three.h5"))

    def test_potential_is_the_mean_over_frames(self):
        Path("points").write_text("1 2 3\n40 0 -7\n")
        words = ["potential", "--top", PSF, "--points", "points", *self.frames]
        each = [self.table(*words, "--frame", number)[:, -1] for number in range(5)]
        assert_allclose(self.table(*words)[:, -1], np.mean(each, 0), atol=1e-7)

    def test_every_topology_gives_the_same_ligand_map(self):
        Path("empty.str").write_text("* nothing\n*\n")
        maps = []
        for top in [PSF, "--parameters", "empty.str", PARAMETERS], ["peptide.prmtop.gz"], ["peptide.top.gz"]:
            words = ["--top", SYSTEMS / top[0], *top[1:], "--probe", "oxygen", *SMALL_GRID]
            self.tessera("ligand-map", *words, "-o", "map.h5", *self.frames[:2])
            maps.append(largest_dataset("map.h5"))
        self.assertLess(maps[0].min(), 10)
        for other in maps[1:]:  # The files hold their parameters to six digits, and radii enter to the twelfth power.
            assert_allclose(other, maps[0], rtol=1e-4, atol=1e-4)

    def ligand_map(self, probe, *words):
        Path("probe").write_text(probe)
        self.tessera("ligand-map", "--probe", "probe", *SMALL_GRID, "-o", "map.h5", "0.coor", "--top", *words)
        return largest_dataset("map.h5")

    def test_a_typed_probe_takes_its_well_and_its_nbfix(self):
        Path("probe.prm").write_text("* probe\n*\nNONBONDED\nXX 0 -0.09 0.5\nYY 0 -0.25 1.2\nEND\n")
        typed, as_numbers = "0 0 0 XX\n1 0 0 YY\n", "0 0 0 0.09 0.5\n1 0 0 0.25 1.2\n"
        files = [PSF, "--parameters", PARAMETERS, "probe.prm"]
        assert_allclose(self.ligand_map(typed, *files), self.ligand_map(as_numbers, *files), rtol=1e-6)
        # Among atoms of the type OW alone, the NBFIX equals a probe of twice the root of epsilon and 0.3 Å more.
        Path("fixed.prm").write_text("* fix\n*\nNONBONDED\nOW 0 -0.04 1.0\nNBFIX\nXX OW -0.12 1.8\nEND\n")
        files += ["fixed.prm", "--select", "type OW"]
        fixed = self.ligand_map(typed, *files)
        assert_allclose(fixed, self.ligand_map("0 0 0 0.36 0.8\n1 0 0 0.25 1.2\n", *files), rtol=1e-5, atol=1e-5)
        self.assertGreater(np.abs(fixed - self.ligand_map(as_numbers, *files)).max(), 0.1)

    def test_a_typed_probe_takes_the_pairs_of_a_topology(self):
        from_files = self.ligand_map("0 0 0 OW\n", PSF, "--parameters", PARAMETERS)
        assert_allclose(self.ligand_map("0 0 0 OW\n", SYSTEMS / "peptide.top.gz"), from_files, rtol=1e-4, atol=1e-4)
        Path("probe").write_text("0 0 0 ZZ\n")
        words = ["ligand-map", "--probe", "probe", "-o", "out.h5", "0.coor", "--top"]
        self.assert_refused('"ZZ" of the probe', *words, PSF, "--parameters", PARAMETERS)
        self.assert_refused('type "ZZ"', *words, SYSTEMS / "peptide.top.gz")

    def test_an_h5md_file_brings_its_wells(self):
        top = SYSTEMS / "peptide.top.gz"
        expected = self.ligand_map("0 0 0 OW\n1 0 0 0.1 1.5\n", top, "--select", "index > 9")
        self.tessera("convert", "--top", top, "--select", "index > 9", "-o", "some.h5md", "0.coor")
        words = ["ligand-map", "--probe", "probe", *SMALL_GRID, "-o", "map.h5", "some.h5md"]
        self.tessera(*words)
        # The file rounds positions by 2e-6 Å, and distances enter to the twelfth power.
        assert_allclose(largest_dataset("map.h5"), expected, rtol=1e-4, atol=2e-3)
        with h5py.File("some.h5md", "r+") as file:
            file["parameters/lennard_jones/type"][5] = len(file["parameters/lennard_jones/a"])
        self.assert_refused("lennard_jones is damaged", *words)
        with h5py.File("some.h5md", "r+") as file:
            del file["parameters/lennard_jones"]
        self.assert_refused("has no Lennard-Jones parameters", *words)

    def test_every_topology_gives_the_same_selection(self):
        text = "(backbone or water and oxygen and numbonds > 1) and within 5 of resname GLU"
        found = [
            self.tessera("select", "--top", SYSTEMS / f"peptide.{ending}.gz", text, PDB)
            for ending in ("psf", "prmtop", "top")
        ]
        self.assertGreater(len(found[0].split()), 20)
        self.assertEqual(found[1:], found[:-1])
        self.assertEqual(self.tessera("select", "--top", PDB, "x > 1000"), "")

    def test_a_result_replaces_only_a_result(self):
        for name, command in (("a.dcd", "rmsd-matrix"), ("a.h5", "rmsd-matrix"), ("a.h5", "potential")):
            self.tessera("convert", "-o", "made" + name.replace(".h5", ".h5md"), *self.frames)
            before = next(Path().glob("made*")).rename(name).read_bytes()
            self.assert_refused("would replace a", command, "--top", PSF, "-o", name, *self.frames)
            self.assertEqual(Path(name).read_bytes(), before)
        wavefunction = SOURCE / "tests/orbital/data/spherical.molden"
        self.assert_refused("would replace a trajectory", "orbital", wavefunction, "--density", "-o", "a.h5")
        for count in (2, 3):
            self.tessera("rmsd-matrix", "-o", "matrix.h5", *self.frames[:count])
            self.assertEqual(largest_dataset("matrix.h5").shape, (count, count))

    def test_mistakes_are_named(self):
        dry = SYSTEMS / "dry.pdb.gz"
        self.assert_refused("has 89 atoms", "rmsd", "--top", dry, "0.coor")
        self.assert_refused("has 89 atoms", "rmsd", "--reference", dry, "0.coor")
        self.assert_refused("needs a topology", "rdf", "--a", "water", "0.coor")
        self.assert_refused("matches no atom", "rmsd-matrix", "--select", "index 9999", "-o", "out.h5", "0.coor")
        self.assert_refused("would replace an input", "rmsd-matrix", "-o", "./0.coor", "0.coor")
        self.assert_refused("has a charge", "potential", "-o", "out.dx", PDB)
        self.assert_refused("--parameters", "ligand-map", "--top", PSF, "--probe", "xenon", "-o", "out.dx", PDB)
        self.assert_refused("needs a trajectory", "select", "--top", PDB, "--frame", 3, "all")
        self.assert_refused("needs quotes", "select", "--top", PSF, "name", "CA")
        self.assertEqual(list(Path().glob("out*")), [])


if __name__ == "__main__":
    main()
