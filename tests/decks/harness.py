"""Runs tessera on decks in a scratch folder, beside the examples' systems."""

import re

from program import SYSTEMS, ProgramTest, call, options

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


def printed(log):
    """What the deck printed, without the lines that log its commands."""
    return re.findall(r"^TCL: (?!Setting parameter|Running for|Minimizing for)(.*)", log, re.MULTILINE)


class DeckTest(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "systems").symlink_to(SYSTEMS)

    def fail_with(self, words, *parts):
        """The program must fail with one message that has all the parts."""
        done = call(*words, status=1)
        self.assertEqual(done.stderr.count("FATAL ERROR:"), 1, done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
        return done

    def write(self, text, name="deck.namd"):
        """Saves a deck, and gives the words that run it."""
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return "run", name, "--device", options.device, "--threads", "1"

    def run_deck(self, text, *words):
        return self.tessera(*self.write(text), *words)
