"""Output for which no rank gets all atoms: H5MD files in parts, and analyses of a few atoms."""

import functools
import importlib.util
import resource
import shutil
import unittest
from pathlib import Path

import h5py
import numpy as np
import water_box as box
from numpy.testing import assert_array_equal
from program import ProgramTest, call, main, vectors

KEPT = Path(__file__).parent / "kept" / "version-2.h5md"
POSITIONS = "particles/trajectory/position/value"
FRAMES = "outputEnergies 100\nh5mdFreq 5\n"

# Each is alone at some step, so it cannot live on what another has asked for.
ANALYSES = """analyze rmsd a -every 2 -fit "resid 1 to 9" -measure "resid 50 to 55"
analyze rmsd-matrix b -every 3 -select "resid 20 to 25"
analyze rdf c -every 5 -a "resid 30" -b "name OW" -max 5
analyze potential d -every 7 -select "resid 40 41" -fit "resid 60 to 63" -spacing 3
"""


def positions(path):
    with h5py.File(path) as file:
        return file[POSITIONS][:]


def command(*words, status=0):
    done = call(*words, status=status, ranks=1)
    return done.stdout + done.stderr


def parts_of(path):
    with h5py.File(path) as file:
        return sorted((path.parent / file["parameters"].attrs["part_folder"]).iterdir())


class Shares(ProgramTest):
    def simulate(self, name, commands, *options, **arguments):
        folder = box.write_deck(self.folder / name, commands)
        self.log = box.run(folder, *options, **arguments)
        return folder / "out.h5md"

    def assert_same_series(self, whole, shared):
        expected = box.growing_datasets(whole)
        for name, values in box.growing_datasets(shared).items():
            if name != box.CLOCKED:
                assert_array_equal(values, expected[name], err_msg=name)

    def test_shares_give_what_the_whole_system_does(self):
        """Parts and the selection cut through molecules, which must be wrapped as wholes all the same."""
        common = FRAMES + "cellOrigin 3 3 3\nwrapAll on\nreplicate 1 1 2\n"
        selected = 'h5mdPrecision 0.01\nh5mdSelection "name HW2 or index 100 to 120"\n'
        for parts, commands in ((5, common + ANALYSES), (2, common + selected)):
            whole = self.simulate(f"whole{parts}", commands + "analyze rmsd all -every 1\nrun 15")
            shared = self.simulate(f"shared{parts}", commands + f"h5mdParts {parts}\nrun 15")
            self.assertEqual(len(parts_of(shared)), parts)
            self.assertEqual(len(positions(shared)), 4)
            self.assert_same_series(whole, shared)
            self.assertEqual(command("rmsd", shared).splitlines()[-1], command("rmsd", whole).splitlines()[-1])

    def test_other_rank_counts_resume_the_parts(self):
        deck = FRAMES + "restartFreq 10\nh5mdParts 4\nrun 20"
        path = self.simulate("run", deck, "--max-steps", "10", ranks=1)
        checkpoint, first = (path.parent / "out.checkpoint").read_bytes(), positions(path)
        self.simulate("run", deck, "--resume", ranks=1)
        expected = positions(path)
        (path.parent / "out.checkpoint").write_bytes(checkpoint)
        self.simulate("run", deck.replace("h5mdParts 4", ""), "--resume")
        self.assertRegex(self.log, r"Peak host memory: [1-9]\d* MB on rank 0, and at most [1-9]\d* MB on any other")
        assert_array_equal(positions(path)[:3], first)
        # Ten steps on another plan, whose forces may differ by the Ewald accuracy.
        np.testing.assert_allclose(positions(path), expected, atol=0.01)
        self.assertEqual([len(positions(part)) for part in parts_of(path)], [5] * 4)

    def test_a_backup_keeps_its_parts_in_a_moved_folder(self):
        path = self.simulate("run", FRAMES + "h5mdFile 5%b.h5md\nh5mdParts 3\nrun 10", ranks=1).with_name("5%b.h5md")
        first = positions(path)
        self.simulate("run", FRAMES + "h5mdFile 5%b.h5md\nh5mdParts 2\nminimize 5", ranks=1)
        moved = path.parent.rename(self.folder / "moved")
        self.assertTrue(np.isfinite(first).all())
        assert_array_equal(positions(moved / "5%b.backup-1.h5md"), first)
        self.assertRegex(command("info", moved / "5%b.backup-1.h5md"), r"Frames +3")
        self.assertRegex(command("info", moved / "5%b.h5md"), r"Frames +2")

    def test_a_missing_or_short_part_is_named(self):
        deck = FRAMES + "h5mdPrecision 0.01\nh5mdParts 3\nrun 10"
        path = self.simulate("run", deck, "--max-steps", "5", ranks=1)
        part = parts_of(path)[1]
        short = part.read_bytes()
        self.simulate("run", deck, "--resume", ranks=1)
        part.write_bytes(short)
        self.assertRegex(command("rmsd", path, status=1), rf"{part.name}.*fewer than 3 frames")
        part.unlink()
        self.assertRegex(command("convert", "-o", self.folder / "all.dcd", path, status=1), rf"{part.name} is missing")
        self.simulate("run", deck + "\nrun 5", "--resume", ranks=1, status=1)
        self.assertIn(f"{part.name} is missing", self.log)
        self.assertTrue(np.isnan(positions(path)[:, 64:128]).all())

    def test_a_part_that_cannot_grow_loses_nothing(self):
        deck = "replicate 2 2 2\noutputEnergies 100\nh5mdFreq 1\nrestartFreq 10\nh5mdParts 2\nrun 60"
        whole = self.simulate("whole", deck, ranks=1)
        size = parts_of(whole)[0].stat().st_size * 3 // 4
        limited = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        cut = self.simulate("cut", deck, ranks=1, status=1, preexec_fn=limited)
        self.assertRegex(self.log, r"00.\.h5md.*size limit")
        box.assert_starts_the_same(whole, cut)
        self.simulate("cut", deck, "--resume", ranks=1)
        box.assert_same_outputs(whole.parent, cut.parent)

    def test_version_2_opens(self):
        """The kept file is that of this deck: h5mdFreq 5, h5mdSelection "resid 1 2", h5mdParts 2, run 5."""
        start = [*box.molecule(0, 4), *box.molecule(1, 4)]
        command("convert", "-o", self.folder / "single.h5md", KEPT)
        assert_array_equal(positions(self.folder / "single.h5md"), positions(KEPT))
        np.testing.assert_allclose(positions(KEPT)[0], start, atol=2e-3)  # A pdb file has three decimals.

    @unittest.skipUnless(importlib.util.find_spec("MDAnalysis"), "MDAnalysis is not installed")
    def test_mdanalysis_reads_the_parts(self):
        from MDAnalysis.coordinates.H5MD import H5MDReader

        path = self.simulate("run", FRAMES + "h5mdPrecision 0.01\nh5mdParts 3\nrun 10", ranks=1)
        moved = Path(shutil.move(path.parent, self.folder / "moved")) / path.name
        with H5MDReader(str(moved)) as reader:
            frames = [frame.positions.copy() for frame in reader]
        self.assertEqual(len(frames), 3)
        np.testing.assert_allclose(frames[-1], vectors(moved.with_suffix(".coor")), atol=0.00501)


if __name__ == "__main__":
    main()
