"""What every Python test shares: tessera, started as a user would start it, and its plainest outputs.

A test is run as `NAME.py PROGRAM [--device gpu] [--ranks N] [TEST...]`, with this folder in PYTHONPATH.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SYSTEMS = SOURCE / "inputs/systems"
SKIPPED = 77

options = argparse.Namespace()


def argument_parser(description=None):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("program", type=lambda path: Path(path).resolve(), help="the tessera binary")
    parser.add_argument("--device", default="cpu", choices=["cpu", "gpu"])
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--launcher", default="mpirun")
    return parser


def read_options(parser):
    """Fills `options`. Exits with CTest's status for a skipped test if they ask for a GPU and there is none."""
    parser.parse_intermixed_args(namespace=options)
    if options.device == "gpu":
        errors = call("devices", "--device", "gpu", status=None, ranks=1).stderr
        if "cannot use a GPU" in errors:
            print(errors)
            sys.exit(SKIPPED)


def main():
    parser = argument_parser()
    parser.add_argument("tests", nargs="*", help="classes or methods (default: all)")
    read_options(parser)
    unittest.main(argv=[sys.argv[0], *options.tests])


def helper_folder():
    """Where the build puts the tests' own programs and libraries."""
    return options.program.parent / "tests/bin"


def command(*words, ranks=None):
    ranks = ranks or options.ranks
    launcher = [options.launcher, "-n", ranks] if ranks > 1 else []
    return [str(word) for word in (*launcher, options.program, *words)]


def call(*words, status=0, ranks=None, environment=None, **arguments):
    """`status` is the one expected, or None for any. Further arguments go to subprocess.run."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run(
        command(*words, ranks=ranks),
        env=os.environ | (environment or {}),
        encoding="utf-8",
        errors="replace",
        timeout=300,
        **streams | arguments,
    )
    if status not in (None, done.returncode):
        said = (done.stdout or "")[-2000:] + (done.stderr or "")
        raise AssertionError(f"exit status {done.returncode}, not {status}:\n{said}")
    return done


def libraries_from(folder):
    """An environment in which that folder's libraries hide the system's."""
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}


class ProgramTest(unittest.TestCase):
    """Each test works in an empty folder, `self.folder`."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="tessera-test-")
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        self.folder = Path(scratch.name)
        os.chdir(self.folder)
        warnings.simplefilter("ignore")

    def tessera(self, *words, **arguments):
        return call(*words, **arguments).stdout

    def assert_refused(self, message, *words, **arguments):
        self.assertIn(message, call(*words, status=1, **arguments).stderr)


def energies(log):
    """The ENERGY lines of a log, as one list a column."""
    lines = [line.split() for line in log.splitlines()]
    titles = next(line[1:] for line in lines if line[:1] == ["ETITLE:"])
    rows = [map(float, line[1:]) for line in lines if line[:1] == ["ENERGY:"]]
    return dict(zip(titles, map(list, zip(*rows, strict=True)), strict=True))


def vectors(path):
    """Those of a binary .coor, .vel or .force file."""
    return list(struct.iter_unpack("<3d", Path(path).read_bytes()[4:]))
