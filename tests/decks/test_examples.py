"""Every deck in inputs/ runs, and shows what it is meant to show."""

import math
import shutil
from statistics import mean

from harness import DeckTest, printed
from program import SOURCE, energies, main, options

DECKS = {
    "amber/npt.namd",
    "charmm/1_minimize.namd",
    "charmm/2_nvt.namd",
    "charmm/3_npt.namd",
    "dhfr/quickstart.namd",
    "dhfr/tryptophan.namd",
    "gbis/heat.namd",
    "gromacs/nvt.namd",
    "membrane/equilibrate.namd",
    "smd/pull.namd",
}


def table(path):
    return [[float(word) for word in line.split()] for line in path.read_text().splitlines() if line[:1] != "#"]


class Examples(DeckTest):
    def run_example(self, deck, *words):
        self.assertIn(deck, DECKS)
        name = deck.split("/")[0]
        if not (self.folder / name).exists():
            shutil.copytree(SOURCE / "inputs" / name, self.folder / name)
        log = self.tessera("run", deck, "--device", options.device, "--before", "seed 1", *words)
        self.assertNotIn("Warning:", log)
        return log

    def assert_warm(self, found):
        # Random velocities on a relaxed structure swing by some 20 K at first; 2,500 atoms fluctuate by 6 K.
        self.assertAlmostEqual(mean(found["TEMP"][-3:]), 300, delta=25)

    def test_none_is_left_out(self):
        self.assertEqual({f"{path.parent.name}/{path.name}" for path in SOURCE.glob("inputs/*/*.namd")}, DECKS)

    def test_dhfr(self):
        log = self.run_example("dhfr/quickstart.namd", "--max-steps", "100")
        self.assert_warm(energies(log))
        self.assertTrue(0.1 < float(printed(log)[0].split()[-2]) < 1, printed(log))
        self.assertTrue((self.folder / "dhfr/quickstart.h5md").exists())

    def test_tryptophan(self):
        log = self.run_example("dhfr/tryptophan.namd", "--max-steps", "20")
        # The protein's field shifts the level by some eV, so this asks only for a bound orbital.
        self.assertTrue(-15 < float(printed(log)[0].split()[-2]) < 0, printed(log))
        self.assertIn("/analysis/homo", self.tessera("info", "dhfr/tryptophan.h5md"))

    def test_charmm_protocol(self):
        minimized = energies(self.run_example("charmm/1_minimize.namd"))
        self.assertLess(minimized["POTENTIAL"][-1], minimized["POTENTIAL"][0] - 500)
        heated = energies(self.run_example("charmm/2_nvt.namd"))
        self.assertEqual((heated["TS"][0], heated["TS"][-1]), (100, 400))
        self.assertGreater(min(heated["BOUNDARY"]), 0)
        at_change = [energy for step, energy in zip(heated["TS"], heated["BOUNDARY"], strict=True) if step == 200]
        self.assertAlmostEqual(at_change[1], at_change[0] / 2, delta=1e-3)
        produced = energies(self.run_example("charmm/3_npt.namd"))
        self.assertEqual((produced["TS"][0], produced["TS"][-1]), (400, 700))
        self.assertAlmostEqual(produced["VDW"][0], heated["VDW"][-1], delta=0.05)
        self.assertNotEqual(produced["VOLUME"][-1], produced["VOLUME"][0])

    def test_membrane(self):
        found = energies(self.run_example("membrane/equilibrate.namd"))
        self.assert_warm(found)
        first, *_, last = table(self.folder / "membrane/equilibrate.xst")
        x, y, z = (last[column] / first[column] for column in (1, 5, 9))
        self.assertAlmostEqual(x, y, delta=1e-6)
        self.assertNotAlmostEqual(x, z, delta=1e-6)
        _, upper, lower = table(self.folder / "membrane/equilibrate.colvars.traj")[-1]
        self.assertAlmostEqual(found["MISC"][-1], 2.5 * ((upper - 14) ** 2 + (lower + 14) ** 2), delta=1e-3)

    def test_amber(self):
        found = energies(self.run_example("amber/npt.namd"))
        self.assert_warm(found)
        self.assertTrue(0 < abs(found["VOLUME"][-1] / found["VOLUME"][0] - 1) < 0.05, found["VOLUME"])

    def test_gromacs(self):
        self.assert_warm(energies(self.run_example("gromacs/nvt.namd")))
        rows = [line for line in self.tessera("rmsd", "gromacs/nvt.xtc").splitlines() if not line.startswith("#")]
        self.assertEqual(len(rows), 300 // 50)

    def test_gbis(self):
        found = energies(self.run_example("gbis/heat.namd"))
        self.assertEqual(found["TS"][-1], 1400)
        # 89 atoms fluctuate by a tenth of their temperature, and the last runs are at 260 to 300 K.
        self.assertAlmostEqual(mean(found["TEMP"][-5:]), 280, delta=70)

    def test_smd(self):
        log = self.run_example("smd/pull.namd")
        centres = [[float(word) for word in line.split()[2:5]] for line in log.splitlines() if line[:4] == "SMD "]
        # The spring moves by 4 Å, and the peptide lags behind it by its force over 7 kcal/mol/Å².
        self.assertTrue(2 < math.dist(centres[0], centres[-1]) < 8, centres)

    def test_three_formats_hold_one_system(self):
        systems = {
            "amber": "amber on\nparmfile systems/peptide.prmtop.gz\nambercoor systems/peptide.rst7.gz",
            "gromacs": "gromacs on\ngrotopfile systems/peptide.top.gz\ngrocoorfile systems/peptide.gro.gz",
            "charmm": "paraTypeCharmm on\nstructure systems/peptide.psf.gz\nparameters systems/peptide.prm\n"
            "coordinates systems/peptide.pdb.gz",
        }
        rest = """
            cellBasisVector1 29.57 0 0; cellBasisVector2 0 29.61 0; cellBasisVector3 0 0 29.59
            exclude scaled1-4; 1-4scaling 0.833333333; cutoff 9; switchdist 8; PME on; ewaldAccuracy 1e-4
            rigidBonds water; temperature 0; outputName out; run 0"""
        found = {name: energies(self.run_deck(text + rest)) for name, text in systems.items()}
        for name in ("gromacs", "charmm"):
            for terms in (["BOND"], ["ANGLE"], ["DIHED", "IMPRP"], ["ELECT"], ["VDW"]):
                one, other = (sum(found[which][term][0] for term in terms) for which in (name, "amber"))
                # The files round their parameters to six or more digits.
                self.assertAlmostEqual(one, other, delta=0.01 + 1e-5 * abs(other), msg=f"{name} {terms}")


if __name__ == "__main__":
    main()
