"""h5py and MDAnalysis, with default options, open an H5MD file while it grows and after its writer is killed."""

import random
import subprocess
import time

import h5py
import MDAnalysis
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import ProgramTest, helper_folder, main

KILLS = 8
SERIES = ("thermo/temperature", "analysis/array", "analysis/triangle")


class KilledWriter(ProgramTest):
    def check_frames(self, least):
        with h5py.File("out.h5md", "r") as file:
            positions = file["particles/trajectory/position/value"][:]
        self.assertGreaterEqual(len(positions), least)
        assert_array_equal(positions[:, 5, 1], 25 * np.arange(len(positions)))

    def check_killed(self, least):
        self.check_frames(least)
        with h5py.File("out.h5md", "r") as file:
            for name in SERIES:
                values, steps = file[name]["value"][:], file[name]["step"][:]
                self.assertGreaterEqual(len(values), least)
                assert_array_equal(steps, 10 * np.arange(len(values)))
                assert_array_equal(values.reshape(len(values), -1)[:, 0], np.arange(len(values)) % 1000 + 1)
        trajectory = MDAnalysis.Universe("out.h5md").trajectory
        assert_allclose(trajectory[-1].positions[5], [6, 0.25 * (len(trajectory) - 1), -1], rtol=2e-7)
        trajectory.close()

    def test_all_names_of_a_section_fit_in_one_page(self):
        """That is what lets one write add a series."""
        subprocess.run([helper_folder() / "sample_writer", "out.h5md", "0"], check=True)
        with h5py.File("out.h5md", "r+") as file:
            for index in range(len(file["analysis"]), 48):
                file["analysis"][f"{index:047}"] = file["h5md"]
            for name in ("analysis", "thermo", "particles/trajectory", "particles/trajectory/box"):
                info = h5py.h5o.get_info(file[name].id)
                self.assertEqual(info.hdr.nchunks, 1)
                self.assertLessEqual(info.addr % 4096 + info.hdr.space.total, 4096)

    def test_kills_and_resumes(self):
        chance, kept = random.Random(1), []
        for _ in range(KILLS):
            command = [helper_folder() / "sample_writer", "out.h5md", "3000", *map(str, kept)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
                finished = int(writer.stdout.readline())
                if chance.random() < 0.5:
                    self.check_frames(finished)
                time.sleep(chance.uniform(0, 0.01))
                writer.kill()
                finished = max([finished, *map(int, writer.stdout)])
            self.check_killed(finished)
            kept = [chance.randint(0, min(finished, 300))]


if __name__ == "__main__":
    main()
