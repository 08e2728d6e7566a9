"""Runs tessera on decks in a scratch copy of inputs/."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SKIPPED = 77

parser = argparse.ArgumentParser()
parser.add_argument("program", type=lambda path: Path(path).resolve())
parser.add_argument("tests", nargs="*")
parser.add_argument("--device", default="cpu")
parser.add_argument("--ranks", type=int, default=1)
parser.add_argument("--launcher", default="mpiexec")
options = parser.parse_intermixed_args()

# 89 atoms in vacuum. Tests name its lines by number, so what they add starts at line 11.
DRY = """structure systems/dry.psf.gz
coordinates systems/dry.pdb.gz
paraTypeCharmm on
parameters systems/peptide.prm
exclude scaled1-4
cutoff 12
switchdist 10
temperature 300
seed 7
outputName out
"""


def energies(log):
    """The ENERGY lines of a log, as one list a column."""
    lines = [line.split() for line in log.splitlines()]
    titles = next(line[1:] for line in lines if line[:1] == ["ETITLE:"])
    rows = [line[1:] for line in lines if line[:1] == ["ENERGY:"]]
    return {title: [float(row[column]) for row in rows] for column, title in enumerate(titles)}


def printed(log):
    """What the deck printed, without the lines that log its commands."""
    return re.findall(r"^TCL: (?!Setting parameter|Running for|Minimizing for)(.*)", log, re.MULTILINE)


class DeckTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tessera-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "systems").symlink_to(SOURCE / "inputs/systems")

    def start(self, *words):
        launcher = [options.launcher, "-n", str(options.ranks)] if options.ranks > 1 else []
        return subprocess.run(
            [*launcher, options.program, *words],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def succeed(self, *words):
        done = self.start(*words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def fail_with(self, words, *parts):
        """The program must fail with one message that has all the parts."""
        done = self.start(*words)
        self.assertEqual(done.returncode, 1, done.stdout[-500:] + done.stderr)
        self.assertEqual(done.stderr.count("FATAL ERROR:"), 1, done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
        return done

    def write(self, text, name="deck.namd"):
        """Saves a deck, and gives the words that run it."""
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return "run", name, "--device", options.device, "--threads", "1"

    def run_deck(self, text, *words):
        return self.succeed(*self.write(text), *words)


def main():
    if options.device == "gpu":
        probe = subprocess.run([options.program, "devices", "--device", "gpu"], capture_output=True, check=False)
        if b"cannot use a GPU" in probe.stderr:
            sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *options.tests])
