"""A bad deck gets one message with the file, the line, the value and the remedy."""

import gzip
import re

from harness import DRY, DeckTest
from program import main, options

# A line that is added as line 11, and what the message must hold after "deck.namd:11: ".
BAD_LINES = {
    "timestep fast": "timestep fast: give one number, in fs",
    "timestep 0,5": "timestep 0,5: give one number, in fs, with a point",
    "timestep 2#fs": "timestep 2#fs: give one number",
    "timestep nan": "timestep nan: give one number",
    "timestep -2": "timestep -2: give a value above 0",
    "timestep {}": "timestep : the value is empty",
    "dcdfreq 5.0": "dcdfreq 5.0: give a whole number",
    "dcdfreq 99999999999": "dcdfreq 99999999999: give a number no larger than",
    "PME maybe": "PME maybe: give on or off",
    "rigidBonds yes": "rigidBonds yes: give one of: none water all",
    "cellOrigin 1 2": "cellOrigin 1 2: give three numbers",
    "CUTOFF 9": "CUTOFF 9: it is set already, by `cutoff 12` at deck.namd:6",
    "langevinTmep 300": "langevinTmep 300: no such keyword or command; did you mean `langevinTemp`?",
    "Run 10": "Run 10: no such keyword or command; did you mean `run`?",
    "timestep\u00a02": "timestep\u00a02: no keyword has such characters",
    "langevin on": "langevin on: `langevinTemp` is missing",
    "binVelocities systems/dry.pdb.gz": "binVelocities systems/dry.pdb.gz: it conflicts with `temperature`",
    "binCoordinates gone.coor": "binCoordinates gone.coor: cannot read this file",
    "PME on": "PME on: it needs a cell with three edges",
    "replicate 2 1 1": "replicate 2 1 1: the system is not periodic",
    "fixedAtomsFile systems/peptide.pdb.gz; fixedAtoms on": "fixedAtomsFile systems/peptide.pdb.gz: ",
    "cellBasisVector1 30 0 0; cellBasisVector2 60 0 0": "cellBasisVector2 60 0 0: the edges of the cell lie in",
    "hydrogenMass 5": "hydrogenMass 5: that leaves",
    "run 1e3": "run 1e3: give a whole number",
    "run -1": "run -1: give a value from 0 up",
    "run": "run: write it as `run ?norepeat? STEPS`",
    "run 0; cutoff 9": "cutoff 9: it cannot change after the startup",
    "run 0; langevin on": "langevin on: it can be turned on later only if",
    "run 0; outputEnergy 5": "outputEnergy 5: no such keyword",
    "firsttimestep 10; numsteps 5": "numsteps 5: this is the last step, not a count",
    "move 90 by {1 0 0}": "move 90 by 1 0 0: there is no atom 90; this command numbers them from 1 to 89",
    "moveallby 1": "moveallby 1: give three numbers as one list",
    "consForceConfig 0 {{1 0 0}}": "consForceConfig 0 {1 0 0}: it needs `constantForce on`",
    "reloadCharges systems/peptide.prm": "reloadCharges systems/peptide.prm: systems/peptide.prm:1: a charge is",
    "coorfile read": "coorfile read: no file is open",
    "timestep $dt": 'can\'t read "dt": no such variable',
    "if {1} {": "missing close-brace",
    "catch {abort no luck}": "the deck aborted: no luck",
    "exit 3": "the deck exited with status 3",
}


class Messages(DeckTest):
    def test_bad_lines(self):
        for line, message in BAD_LINES.items():
            with self.subTest(line):
                self.fail_with(self.write(DRY + line + "\n"), "deck.namd:11: " + message)

    def test_an_empty_deck_lists_what_is_missing(self):
        self.fail_with(self.write(""), "`cutoff` is missing", "`outputName` is missing", "no structure is given")

    def test_lines_in_procedures_of_sourced_files(self):
        (self.folder / "tools.tcl").write_text("proc heat {} {\n    foreach t {hot} {\n        langevinTemp $t\n}}\n")
        self.fail_with(self.write("source tools.tcl\nheat\n"), "tools.tcl:3: langevinTemp hot")

    def test_a_bad_value_can_be_caught(self):
        self.assertIn("TCL: 1\n", self.run_deck(DRY + "print [catch {timestep fast}]\n"))

    def test_an_unknown_keyword_is_reported_despite_exit(self):
        self.fail_with(self.write("cutof 12\nexit\n"), "did you mean `cutoff`?")

    def test_a_callback_cannot_run(self):
        self.fail_with(self.write(DRY + "proc again {a b} { run 1 }\ncallback again\nrun 1"), "a callback cannot")

    def test_lines_of_a_zipped_deck(self):
        self.fail_with(self.write(gzip.compress(f"{DRY}PME 2".encode()), "deck.gz"), "deck.gz:11: PME 2")

    def test_lines_of_the_command_line(self):
        self.fail_with([*self.write(DRY), "--before", "PME 2"], "command line:1: PME 2")

    def test_utf_16(self):
        self.fail_with(self.write(DRY.encode("utf-16")), "deck.namd", "UTF-8")


class OnEveryRank(DeckTest):
    def test_all_refusals_come_in_one_message_before_any_work(self):
        lines = ["alch on", "waterModel swm4", "tclForces yes", "limitDist 1", "cv reset", "SASA on"]
        places = [f"deck.namd:{11 + i}: {line.split()[0]}" for i, line in enumerate(lines)]
        done = self.fail_with(self.write(DRY + "\n".join(lines) + "\nalchLambda 0\nrun 1"), "has 6 faults", *places)
        self.assertNotIn("ENERGY", done.stdout)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["deck.namd", "systems"])

    def test_an_error_after_a_run(self):
        self.fail_with(self.write(DRY + "run 2\nerror stop"), "deck.namd:12: stop")

    def test_each_rank_names_its_device(self):
        text = self.tessera("devices", "--bench", "--folder", str(self.folder))
        lines = [line for line in text.splitlines() if line.startswith("Rank")]
        self.assertEqual([line.split()[1] for line in lines], [str(rank) for rank in range(options.ranks)])
        for measured in ("Multiply-adds", "copies", "Disk to device", "To the next rank"):
            expected = options.ranks if options.ranks > 1 or "rank" not in measured else 0
            self.assertEqual(len(re.findall(measured + r" +\d+\.\d", text)), expected, text)
        self.assertEqual(list(self.folder.glob("tessera-bench-*")), [])
        self.fail_with(["devices", "--bench", "--folder", "absent"], "cannot write", "absent")

    def test_a_missing_deck(self):
        self.fail_with(["run", "gone.namd"], "gone.namd", "No such file")


if __name__ == "__main__":
    main()
