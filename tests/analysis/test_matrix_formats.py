"""The RMSD matrix from each way in which positions reach the device: raw from the file, or decoded."""

import gzip
import os
import struct
import unittest
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from commands import CommandTest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import netcdf_file
from test_analysis_commands import kabsch

FRAMES, ATOMS = 150, 23
DEVICE = ["--device", os.environ["TESSERA_DEVICE"], "--threads", 3]


def dcd_bytes(positions, order="<", marker="i", cell=True):
    def record(data):
        size = struct.pack(order + marker, len(data))
        return size + data + size

    parts = [struct.pack(order + "4s9if10i", b"CORD", len(positions), 0, 1, *[0] * 6, 1, cell, *[0] * 8, 24)]
    parts += [struct.pack(order + "i79s", 1, b"a title of odd length"), struct.pack(order + "i", positions.shape[1])]
    for frame in positions:
        parts += [struct.pack(order + "6d", 50, 0, 50, 0, 0, 50)] * cell
        parts += [axis.astype(order + "f4").tobytes() for axis in frame.T]
    return b"".join(map(record, parts))


def write_netcdf(path, positions, kind, version):
    with netcdf_file(path, "w", version=version) as file:
        for name, length in ("frame", None), ("atom", ATOMS), ("spatial", 3):
            file.createDimension(name, length)
        file.createVariable("time", "d", ["frame"])[:] = np.arange(len(positions))
        for name, values in ("velocities", -positions), ("coordinates", positions):
            file.createVariable(name, kind, ["frame", "atom", "spatial"])[: len(positions)] = values


class MatrixFormats(CommandTest):
    def setUp(self):
        super().setUp()
        self.positions = np.random.default_rng(1).normal(0, 4, (FRAMES, ATOMS, 3)).astype(np.float32)
        Path("plain.dcd").write_bytes(dcd_bytes(self.positions))

    def matrix(self, *words):
        self.account = self.tessera("rmsd-matrix", *DEVICE, "--select", "index 1 to 20", "-o", "out.h5", *words)
        with h5py.File("out.h5") as file:
            return file["rmsd"][:]

    def test_every_format_gives_the_same_matrix(self):
        Path("swapped.dcd").write_bytes(dcd_bytes(self.positions, ">", cell=False))
        Path("wide.dcd").write_bytes(dcd_bytes(self.positions, marker="q"))
        Path("zipped.dcd.gz").write_bytes(gzip.compress(Path("plain.dcd").read_bytes()))
        write_netcdf("float.nc", self.positions, "f", 2)
        write_netcdf("old.nc", self.positions, "f", 1)
        write_netcdf("double.nc", self.positions, "d", 2)
        self.tessera("convert", "-o", "exact.h5md", "plain.dcd")
        paths = [
            "plain.dcd",
            "swapped.dcd",
            "wide.dcd",
            "zipped.dcd.gz",
            "float.nc",
            "old.nc",
            "double.nc",
            "exact.h5md",
        ]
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

    @unittest.skipUnless("cpu" in DEVICE, "the mock fills host memory")
    def test_cufile_reads_what_it_accepts(self):
        write_netcdf("even.nc", self.positions, "f", 2)
        expected = self.matrix("plain.dcd")
        libraries = f"{os.environ['MOCK_CUFILE']}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        with mock.patch.dict(os.environ, TESSERA_CUFILE="1", LD_LIBRARY_PATH=libraries):
            for path, accepted in ("even.nc", True), ("plain.dcd", False):
                assert_array_equal(self.matrix(path), expected)
                self.assertEqual("through cuFile" in self.account, accepted)

    def test_damage_in_raw_frames_is_named(self):
        whole = Path("plain.dcd").read_bytes()
        marker = len(whole) - 4 * (ATOMS + 2)
        Path("marker.dcd").write_bytes(whole[:marker] + b"junk" + whole[marker + 4 :])
        self.positions[77, 5, 1] = np.nan
        Path("nan.dcd").write_bytes(dcd_bytes(self.positions))
        write_netcdf("nan.nc", self.positions, "f", 2)
        self.assert_refused("frame 77: the position of atom 5", "rmsd", *DEVICE, "nan.nc")
        for path, cause in (
            ("marker.dcd", "frame 149: it does not hold"),
            ("nan.dcd", "frame 77: the position of atom 5"),
        ):
            self.assert_refused(cause, "rmsd-matrix", *DEVICE, "-o", "out.h5", path)
        self.assertEqual(list(Path().glob("out*")), [])


if __name__ == "__main__":
    unittest.main()
