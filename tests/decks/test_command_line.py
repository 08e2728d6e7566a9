"""Options, help, and command lines that were written for namd3."""

import re

from harness import DRY, DeckTest, printed
from program import SOURCE, energies, main


class CommandLine(DeckTest):
    def test_every_command_has_help_with_an_example(self):
        names = re.findall(r"^  ([a-z-]+)  ", self.tessera("--help"), re.MULTILINE)
        self.assertLessEqual({"run", "check", "devices"}, set(names))
        for name in names:
            self.assertRegex(self.tessera(name, "--help"), rf"(?s)Usage: tessera {name}.*Example:.*tessera {name}")
        self.assertEqual(self.tessera("help", "rdf"), self.tessera("rdf", "--help"))

    def test_version(self):
        self.assertRegex(self.tessera("--version"), r"(?s)^tessera \d+\.\d+.*MPI.*HDF5")

    def test_mistakes(self):
        self.fail_with(["chekc"], "did you mean `tessera check`?")
        self.fail_with(["run", "deck", "--max-step=3"], "did you mean --max-steps?")
        self.fail_with(["run", "deck", "--threads"], "--threads needs a value")
        self.fail_with(["run", "deck", "--threads", "0"], "--threads `0`")
        self.fail_with(["run", "deck", "--device", "tpu"], "give auto, cpu or gpu")
        self.fail_with(["run", "deck", "--gpus", "0,"], "--gpus `0,`")
        self.fail_with(["run", "deck", "--max-time", "1:30"], "such as 1:30:00")
        self.fail_with(["run"], "name the deck")
        self.fail_with(["run", "my", "deck"], "name one deck")
        self.fail_with(["deck.namd", "+replicas", "4"], "does not have replicas")

    def test_in_place_of_namd3(self):
        self.write(DRY + "print [timestep] [numPes]\n")
        line = "+p1 +idlepoll +pemap 0-7 --timestep 0.5 deck.namd +devices 0 +setcpuaffinity --run 2 --device cpu"
        log = self.tessera(*line.split())
        self.assertEqual(printed(log), ["0.5 1"])
        self.assertEqual(energies(log)["TS"], [0, 1, 2])
        self.assertRegex(log, r"WallClock: .*\n.*End of program\n$")

    def test_the_keyword_reference_is_current(self):
        page = (SOURCE / "docs/keywords.md").read_text(encoding="utf-8")
        self.assertEqual(self.tessera("keywords"), page, "run `build/tessera keywords > docs/keywords.md`")


if __name__ == "__main__":
    main()
