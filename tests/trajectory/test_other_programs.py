"""tessera reads what MDAnalysis, h5py and SciPy write, and they read what it writes."""

import gzip
import struct
from pathlib import Path

import h5py
import MDAnalysis
import numpy as np
from foreign_files import dcd_bytes, write_netcdf
from MDAnalysis.lib.formats.libmdaxdr import XTCFile
from MDAnalysis.lib.mdamath import triclinic_vectors
from numpy.testing import assert_allclose, assert_array_equal
from program import ProgramTest, main

CELL = [40, 45, 50, 80, 95, 70]
KEPT = Path(__file__).parent / "files/version_1.h5md"
SINGLE = {"rtol": 3e-7, "atol": 1e-5}  # Two roundings to float32.


def liquid(frames, atoms, spread=40.0, bond=1.0):
    """Groups of three near atoms."""
    random = np.random.default_rng(atoms)
    centres = np.repeat(random.uniform(-spread, spread, (frames, atoms // 3, 3)), 3, axis=1)
    return (centres + random.uniform(-bond, bond, centres.shape) / 2).astype("f4")


def write_with_mdanalysis(path, positions):
    universe = MDAnalysis.Universe.empty(positions.shape[1], trajectory=True)
    units = {"timeunit": "ps", "lengthunit": "nm"} if path.endswith("h5md") else {}
    with MDAnalysis.Writer(path, positions.shape[1], multiframe=True, **units) as writer:
        for index, frame in enumerate(positions):
            universe.atoms.positions, universe.dimensions = frame, CELL
            universe.trajectory.ts.data["step"], universe.trajectory.ts.time = index, float(index)
            writer.write(universe.atoms)


class Reading(ProgramTest):
    def stored(self, path, *names):
        self.tessera("convert", "-o", "out.h5md", path)
        with h5py.File("out.h5md") as file:
            return [file["particles/trajectory"][name][:] for name in ("position/value", *names)]

    def test_files_of_mdanalysis(self):
        positions = liquid(3, 300)
        for ending in ("dcd", "xtc", "ncdf", "h5md"):
            with self.subTest(ending):
                write_with_mdanalysis(f"in.{ending}", positions)
                found, edges = self.stored(f"in.{ending}", "box/edges/value")
                expected = [step.positions.copy() for step in MDAnalysis.Universe(f"in.{ending}").trajectory]
                assert_allclose(found, expected, **SINGLE)
                assert_allclose(edges[-1], triclinic_vectors(CELL), **SINGLE)

    def test_dcd_and_netcdf_under_the_names_that_their_programs_give(self):
        positions = liquid(3, 30)
        for ending, name in ("ncdf", "mdcrd"), ("dcd", "run.dcd.BAK"):
            write_with_mdanalysis(f"in.{ending}", positions)
            Path(f"{name}.gz").write_bytes(gzip.compress(Path(f"in.{ending}").rename(name).read_bytes()))
            for path in name, f"{name}.gz":
                assert_allclose(self.stored(path)[0], positions, **SINGLE)
            self.assertRegex(self.tessera("info", name), r"Frames +3\n")

    def test_pdb_with_several_models(self):
        positions = liquid(3, 30)
        write_with_mdanalysis("in.pdb", positions)
        assert_allclose(self.stored("in.pdb")[0], positions, atol=5e-4 + SINGLE["atol"])  # Three decimals.
        self.assertRegex(self.tessera("info", "in.pdb"), r"Frames +3\n")
        text = Path("in.pdb").read_text()
        Path("in.pdb").write_text(text[: text.rindex("ATOM")])
        self.assert_refused("has 29 atoms, but those before it have 30", "convert", "-o", "out.dcd", "in.pdb")
        self.assertIn("2 frames", self.tessera("convert", "-o", "out.dcd", "--last", 1, "in.pdb"))

    def test_xtc_at_every_level(self):
        """Bonds from 0.02 Å to 50,000 Å pass through the sizes of step that the format has."""
        with XTCFile("in.xtc", "w") as file:
            for step, bond in enumerate(np.geomspace(0.002, 5000, 150)):
                file.write(liquid(1, 90, 9 * bond, bond)[0], np.eye(3), step, 0, 1000)
        with XTCFile("in.xtc") as file:
            expected = [10 * frame.x.astype("f8") for frame in file]
        assert_allclose(self.stored("in.xtc")[0], expected, **SINGLE)
        self.tessera("convert", "-o", "back.xtc", "in.xtc")
        with XTCFile("back.xtc") as file:
            assert_allclose([10 * frame.x.astype("f8") for frame in file], expected, **SINGLE)

    def test_variants_of_dcd(self):
        positions, moving = liquid(4, 9), [1, 4, 8]
        partly = np.repeat(positions[:1], 4, axis=0)
        partly[:, moving] = positions[:, moving]
        shape = np.array([[30.0, 9, 4], [9, 31, -2], [4, -2, 32]])
        for order, marker in ("<i", ">i", "<q", ">q"):
            with self.subTest(order + marker):
                Path("in.dcd").write_bytes(dcd_bytes(partly, order, marker, moving, shape))
                found, edges, steps = self.stored("in.dcd", "box/edges/value", "position/step")
                assert_array_equal(found, partly)
                assert_array_equal(edges[3], shape)
                assert_array_equal(steps, [100, 150, 200, 250])

    def test_dcd_whose_title_is_longer_than_its_markers_say(self):
        positions = liquid(2, 9)
        write_with_mdanalysis("in.dcd", positions)
        data = bytearray(Path("in.dcd").read_bytes())
        (size,) = struct.unpack_from("<i", data, 92)
        for offset in 92, 96 + size:
            struct.pack_into("<i", data, offset, size - 80)
        Path("in.dcd").write_bytes(data)
        assert_array_equal(self.stored("in.dcd")[0], positions)

    def test_h5md_with_fixed_intervals_and_other_units(self):
        positions = liquid(3, 6)
        with h5py.File("in.h5md", "w") as file:
            group = file.create_group("particles/all")
            group["position/value"], group["position/step"], group["position/time"] = positions / 10, 5, 2.0
            group["position/value"].attrs["unit"], group["position/time"].attrs["unit"] = np.bytes_("nm"), "fs"
            group["position/step"].attrs["offset"] = 100
            group["box/edges"] = [3.0, 4, 5]
            group["box"].attrs["boundary"] = np.array([b"periodic", b"periodic", b"none"])
        found, edges, steps, times = self.stored("in.h5md", "box/edges/value", "position/step", "position/time")
        assert_allclose(found, positions, **SINGLE)
        assert_array_equal(edges[2], np.diag([30, 40, 0]))
        assert_array_equal(steps, [100, 105, 110])
        assert_allclose(times, [0, 0.002, 0.004])
        with h5py.File("in.h5md", "r+") as file:
            file["particles/all/position/value"].attrs["unit"] = "furlong"
        self.assert_refused('the unit "furlong" is unknown', "convert", "-o", "out.dcd", "in.h5md")

    def test_h5md_that_claims_too_much(self):
        with h5py.File("in.h5md", "w") as file:
            file.create_dataset("particles/all/position/value", (1, 2_000_000_000, 3), "f4", chunks=(1, 100, 3))
        self.assert_refused("more than it holds", "convert", "-o", "out.dcd", "in.h5md")
        with h5py.File("in.h5md", "r+") as file:
            file.create_group("parameters").attrs["tessera_format"] = 99
        self.assert_refused("format version 99", "info", "in.h5md")

    def test_netcdf_velocities_and_cuts(self):
        positions = liquid(5, 600)
        write_netcdf("in.nc", positions)
        assert_allclose(self.stored("in.nc", "velocity/value")[1], -20.455 * positions, **SINGLE)
        whole = Path("in.nc").read_bytes()
        Path("in.nc").write_bytes(whole[:-4])
        self.assert_refused("cut off in its frame 4; --last 3", "convert", "-o", "out.dcd", "in.nc")
        self.assertIn("4 frames", self.tessera("convert", "-o", "out.dcd", "--last", 3, "in.nc"))
        Path("in.nc").write_bytes(whole[:1000])
        self.assert_refused("cut off", "info", "in.nc")


class Writing(ProgramTest):
    def test_mdanalysis_opens_each_format(self):
        positions = liquid(3, 3000)
        write_with_mdanalysis("in.dcd", positions)
        cases = [("a.dcd", 0), ("b.xtc", 0.01), ("c.xtc", 0.001), ("d.h5md", 0), ("e.h5md", 0.01), ("f.h5md", 0.001)]
        for name, precision in cases:
            with self.subTest(name):
                self.tessera("convert", "-o", name, *(["--precision", precision] if precision else []), "in.dcd")
                trajectory = MDAnalysis.Universe(name).trajectory
                found = [step.positions.copy() for step in trajectory]
                assert_allclose(found, positions, rtol=SINGLE["rtol"], atol=precision / 2)
                assert_allclose(trajectory[2].dimensions, CELL, **SINGLE)
                assert_allclose(trajectory[2].time, 2, **SINGLE)

    def test_selections_need_no_topology(self):
        self.tessera("convert", "--select", "segname W1 and not name H1", "--first", 1, "-o", "some.h5md", KEPT)
        with h5py.File("some.h5md") as file:
            assert_array_equal(file["particles/trajectory/id"], [0, 2, 3, 5])
            assert_array_equal(file["parameters/atoms/name"], [b"OH2", b"H2", b"OH2", b"H2"])
            assert_array_equal(file["connectivity/bonds"], [[0, 1], [2, 3]])
            assert_array_equal(file["particles/trajectory/force/value"][1, 3], [2, 2, 5])
        self.tessera("convert", "--select", "name OH2", "--first", 1, "-o", "one.pdb", "some.h5md")
        assert_array_equal(MDAnalysis.Universe("one.pdb").atoms.positions, [[1, 0.5, 0], [4, 0.5, 0]])
        self.assertRegex(self.tessera("info", "one.pdb"), r"Atoms +2\n")

    def test_nothing_is_lost(self):
        self.tessera("convert", "-o", "out.dcd", KEPT)
        before = Path("out.dcd").read_bytes()
        self.assert_refused("one frame, not 3", "convert", "-o", "out.coor", KEPT)
        self.assert_refused("add --positions-only", "convert", "-o", "out.h5md", KEPT, "out.dcd")
        self.assert_refused("end its name in", "convert", "-o", "out.trr", KEPT)
        self.assertEqual([path.name for path in Path().iterdir()], ["out.dcd"])
        self.tessera("convert", "--stride", 2, "-o", "out.dcd", "out.dcd")
        self.assertEqual(Path("out.backup-1.dcd").read_bytes(), before)
        self.assertRegex(self.tessera("info", "out.dcd"), r"Frames +2\nSteps +0 to 20\n")

    def test_info_tells_the_origin(self):
        self.assertEqual(self.tessera("info", "--deck", KEPT), "timestep 2\nrun 100\n")
        self.assertRegex(self.tessera("info", KEPT), r"(?s)Seed +12345.*Molecules +4.*/analysis/array: 3 x 2 x 3")


if __name__ == "__main__":
    main()
