"""The RMSD matrix from each way in which positions reach the device: raw from the file, or decoded."""

import gzip
from pathlib import Path

import foreign_files
import h5py
import numpy as np
from foreign_files import write_netcdf
from numpy.testing import assert_allclose, assert_array_equal
from program import ProgramTest, helper_folder, libraries_from, main, options
from results import kabsch

FRAMES, ATOMS = 150, 23
CUBE = np.diag([50.0, 50, 50])


def dcd_bytes(positions, shape=CUBE, **variant):
    """The title leaves no number aligned."""
    return foreign_files.dcd_bytes(positions, shape=shape, title=79 * b"t", **variant)


class MatrixFormats(ProgramTest):
    def setUp(self):
        super().setUp()
        self.device = ["--device", options.device, "--threads", 3]
        self.positions = np.random.default_rng(1).normal(0, 4, (FRAMES, ATOMS, 3)).astype(np.float32)
        Path("plain.dcd").write_bytes(dcd_bytes(self.positions))

    def matrix(self, *words, **arguments):
        words = [*self.device, "--select", "index 1 to 20", "-o", "out.h5", *words]
        self.account = self.tessera("rmsd-matrix", *words, **arguments)
        with h5py.File("out.h5") as file:
            return file["rmsd"][:]

    def test_every_format_gives_the_same_matrix(self):
        Path("swapped.dcd").write_bytes(dcd_bytes(self.positions, shape=None, order=">"))
        Path("wide.dcd").write_bytes(dcd_bytes(self.positions, marker="q"))
        Path("zipped.dcd.gz").write_bytes(gzip.compress(Path("plain.dcd").read_bytes()))
        write_netcdf("float.nc", self.positions)
        write_netcdf("old.nc", self.positions, version=1)
        write_netcdf("double.nc", self.positions, kind="d")
        self.tessera("convert", "-o", "exact.h5md", "plain.dcd")
        paths = ["plain.dcd", "swapped.dcd", "wide.dcd", "zipped.dcd.gz"]
        paths += ["float.nc", "old.nc", "double.nc", "exact.h5md"]
        found, chosen = self.matrix(*paths), self.positions[:, 1:21].astype(float)
        # Half the last digit of a float below 16, and the documented error near zero.
        assert_allclose(found[0, :FRAMES], [kabsch(chosen[0], y, np.ones(20)) for y in chosen], atol=1e-6)
        assert_allclose(found, np.tile(found[:FRAMES, :FRAMES], (len(paths), len(paths))), atol=1e-6)
        some = self.matrix("--first", 5, "--stride", 7, "--memory", 2e-5, *paths)
        assert_allclose(some, found[5::7, 5::7], atol=1e-6)

    def test_threads_decode_the_same_frames(self):
        self.tessera("convert", "-o", "a.xtc", "plain.dcd")
        self.tessera("convert", "-o", "a.dcd", "a.xtc")
        assert_array_equal(self.matrix("a.xtc", "plain.dcd"), self.matrix("--threads", 1, "a.xtc", "plain.dcd"))
        assert_allclose(self.matrix("a.xtc"), self.matrix("a.dcd"), atol=2e-6)  # DCD rounds to floats.

    def test_cufile_reads_what_it_accepts(self):
        if options.device != "cpu":
            self.skipTest("the mock fills host memory")
        write_netcdf("even.nc", self.positions)
        expected = self.matrix("plain.dcd")
        mocked = libraries_from(helper_folder() / "mock") | {"TESSERA_CUFILE": "1"}
        for path, accepted in ("even.nc", True), ("plain.dcd", False):
            assert_array_equal(self.matrix(path, environment=mocked), expected)
            self.assertEqual("through cuFile" in self.account, accepted)

    def test_damage_in_raw_frames_is_named(self):
        whole = Path("plain.dcd").read_bytes()
        marker = len(whole) - 4 * (ATOMS + 2)
        Path("marker.dcd").write_bytes(whole[:marker] + b"junk" + whole[marker + 4 :])
        self.positions[77, 5, 1] = np.nan
        Path("nan.dcd").write_bytes(dcd_bytes(self.positions))
        write_netcdf("nan.nc", self.positions)
        self.assert_refused("frame 77: the position of atom 5", "rmsd", *self.device, "nan.nc")
        for path, cause in (
            ("marker.dcd", "frame 149: it does not hold"),
            ("nan.dcd", "frame 77: the position of atom 5"),
        ):
            self.assert_refused(cause, "rmsd-matrix", *self.device, "-o", "out.h5", path)
        self.assertEqual(list(Path().glob("out*")), [])


if __name__ == "__main__":
    main()
