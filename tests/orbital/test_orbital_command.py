"""`tessera orbital` as users call it, against PySCF's values."""

from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_allclose
from program import ProgramTest, main

DATA = Path(__file__).resolve().parent / "data"
FILE = DATA / "spherical.fchk"
BOHR = 0.529177210903


class OrbitalCommand(ProgramTest):
    def at(self, points, *words):
        np.savetxt("points", points)
        return np.loadtxt(self.tessera("orbital", FILE, *words, "--points", "points").splitlines())

    def test_each_field_at_points(self):
        points, alpha, beta = np.hsplit(np.loadtxt(DATA / "spherical.expected"), [3, 7])
        up, down = (alpha[:, :3] ** 2).sum(1), (beta[:, :2] ** 2).sum(1)
        fields = {
            "--orbital 1": alpha[:, 0],
            "--orbital lumo --spin beta": beta[:, 2],
            "--orbital homo --signed-density": alpha[:, 2] * abs(alpha[:, 2]),
            "--density": up + down,
            "--spin-density": up - down,
        }
        for words, expected in fields.items():
            assert_allclose(self.at(points, *words.split()), expected, atol=2e-8, err_msg=words)  # The file's 9 digits

    def test_a_grid_holds_the_orbital(self):
        self.tessera("orbital", FILE, "--orbital", "homo", "--spacing", 0.04, "--padding", 2.5, "-o", "homo.h5")
        with h5py.File("homo.h5") as file:
            values, origin, steps = file["values"][:], file["origin"][:], file["steps"][:]
        # The grid is too coarse for the core's share, which is below 1e-3.
        self.assertAlmostEqual((values.astype(float) ** 2).sum() * (0.04 / BOHR) ** 3, 1, delta=1e-3)
        indices = np.array(values.shape) // 2 + np.random.default_rng(0).integers(-30, 30, (20, 3))
        expected = self.at(origin + indices @ steps, "--orbital", "homo")
        assert_allclose(values[tuple(indices.T)], expected, atol=1e-6 * abs(values).max())

    def test_mistakes_are_named_and_leave_earlier_output(self):
        Path("old.cube").write_text("kept")
        mistakes = {
            "-o old.cube": "give one of",
            "--density": "either --points",
            "--density --spin beta -o old.cube": "go with --orbital",
            "--orbital lumo+1 -o old.cube": "3 occupied and 1 empty",
            "--orbital 1 --spin up -o old.cube": "alpha or beta",
            "--density --spacing 0.001 -o old.cube": "too many",
            "--density -o old.txt": ".cube, .dx or .h5",
        }
        for words, message in mistakes.items():
            self.assert_refused(message, "orbital", FILE, *words.split())
        self.assertEqual(Path("old.cube").read_text(), "kept")


if __name__ == "__main__":
    main()
