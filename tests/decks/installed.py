"""An installed tessera runs its installed example, and brings its man page and completion."""

import os
import shutil
import subprocess

from harness import DeckTest, energies, main, options


class Installed(DeckTest):
    def test_outside_the_checkout(self):
        prefix = self.folder / "prefix"
        install = [os.environ["CMAKE_COMMAND"], "--install", options.program.parent, "--prefix", prefix]
        subprocess.run(install, check=True, capture_output=True)
        options.program = prefix / "bin/tessera"
        shutil.copytree(prefix / "share/tessera/inputs/dhfr", self.folder / "dhfr")
        self.assertEqual(energies(self.succeed("run", "dhfr/quickstart.namd", "--max-steps", "0"))["TS"], [0])
        self.assertIn(r"\-\-max\-steps N", (prefix / "share/man/man1/tessera.1").read_text(encoding="utf-8"))
        script = """source "$0"; COMP_WORDS=(tessera run --max-); COMP_CWORD=2; _tessera tessera --max- run
            echo "${COMPREPLY[@]}" """
        offered = subprocess.check_output(["bash", "-c", script, prefix / "share/bash-completion/completions/tessera"])
        self.assertEqual(offered, b"--max-steps --max-time\n")


main()
