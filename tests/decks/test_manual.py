"""The manual's commands and Python snippets, taken from its pages, do what it says."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from program import SOURCE, ProgramTest, main, options, vectors


def page(name):
    return (SOURCE / "docs" / name).read_text(encoding="utf-8")


class Manual(ProgramTest):
    def follow_tutorial(self):
        """From the copy of the examples on. Gives all that the commands print."""
        shutil.copytree(SOURCE / "inputs", "inputs", ignore=shutil.ignore_patterns("dhfr"))
        os.chdir("inputs/charmm")
        commands = re.findall(r"(?m)^    (.*)", page("tutorial.md").split("\n## ", 1)[1])
        path = {"PATH": f"{options.program.parent}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
        return subprocess.check_output(["bash", "-ec", "\n".join(commands)], env=os.environ | path, text=True)

    def test_the_tutorial_and_opening_its_trajectory(self):
        shells = np.loadtxt(self.follow_tutorial().split("# r/Angstrom")[1].splitlines()[1:81])
        self.assertAlmostEqual(shells[shells[:, 1].argmax(), 0], 2.8, delta=0.1)  # One bin.

        Path("out.h5md").symlink_to("3_npt.h5md")
        Path("system.psf").write_bytes(gzip.decompress(Path("../systems/peptide.psf.gz").read_bytes()))
        names = {}
        for snippet in re.findall(r"(?s)```python\n(.*?)```", page("formats.md")):
            exec(snippet, names)
        # A float32 below 32 Å has a last digit of 2e-6 Å.
        assert_allclose(names["last"], vectors("3_npt.coor"), atol=2e-6)
        assert_allclose(names["universe"].trajectory[-1].positions, names["last"])
        self.assertEqual(len(names["universe"].select_atoms("name CA")), 6)
        self.assertEqual(len(names["rmsd"]), len(names["universe"].trajectory))
        self.assertAlmostEqual(names["columns"]["TEMP"].mean(), 300, delta=25)  # As in test_examples.


if __name__ == "__main__":
    main()
