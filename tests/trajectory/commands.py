"""What the Python tests in this folder share. CTest names the programs in the environment."""

import os
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

FOLDER = Path(__file__).parent


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, FOLDER)
        os.chdir(scratch.name)
        warnings.simplefilter("ignore")

    def call(self, status, words):
        done = subprocess.run([os.environ["TESSERA"], *map(str, words)], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def tessera(self, *words):
        return self.call(0, words).stdout

    def assert_refused(self, message, *words):
        self.assertIn(message, self.call(1, words).stderr)
