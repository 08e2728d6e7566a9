"""Whole runs of a small box of water: the log, the files, restarts and failures."""

import functools
import hashlib
import math
import os
import random
import resource
import shutil
import signal
import struct
import tempfile
from pathlib import Path

import water_box as box
from program import ProgramTest, call, energies, main, options, vectors

KEPT = Path(__file__).parent / "kept"

# Without a bath, the lattice melts to above 1000 K.
ENDLESS = "langevin on\nlangevinTemp 300\nlangevinDamping 50\noutputEnergies 1000000\nrun 1000000000"

# The deck kills its own process at a chosen ENERGY line, and writes down what it has been told.
STAGES = f"""{box.PRESSURE_BATH}{box.EVERY_OUTPUT}
proc watch {{labels values}} {{
    lappend ::told [lindex $values 1]
    if {{[info exists ::env(KILL_AT)] && [lindex $values 0] == $::env(KILL_AT)}} {{
        exec sh -c "kill -$::env(SIGNAL) [pid]"
    }}
}}
callback watch
minimize 40
reinitvels 300
run 50
checkpoint
analyze rmsd late -every 20 -fit none
for {{set i 0}} {{$i < 2}} {{incr i}} {{
    lappend told [analysis drift]
    langevinTemp [expr {{300 + [analysis drift]}}]
    run 60
}}
revert
run 300
print told $told"""

HEIGHT_RESTRAINT = """colvarsTrajFrequency 10
colvar {
    name height
    distanceZ {
        main {
            atomsFile water.pdb
            atomsCol O
            atomsColValue 1.0
        }
        ref { dummyAtom ( 0, 0, 0 ) }
    }
}
harmonic {
    colvars height
    centers -4
    forceConstant 4
}
"""


def told(log):
    return next(line for line in log.splitlines() if line.startswith("TCL: told"))


def digests(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


def dcd_frame_count(path):
    return struct.unpack_from("<i", path.read_bytes(), 8)[0]


class Case(ProgramTest):
    def deck(self, commands, name="run", **choices):
        return box.write_deck(self.folder / name, commands, **choices)


class Outputs(Case):
    def test_log_lines_and_steps_of_each_file(self):
        folder = self.deck(f"{box.EVERY_OUTPUT}firstTimestep 5\noutputPressure 20\noutputTiming 20\nrun 35\nrun 20")
        log = box.run(folder)
        found = energies(log)
        self.assertEqual(found["TS"], [5, 10, 20, 30, 40, 40, 50, 60])
        for kinetic, potential, total in zip(found["KINETIC"], found["POTENTIAL"], found["TOTAL"], strict=True):
            self.assertAlmostEqual(kinetic + potential, total, delta=2e-4)  # Three roundings to four decimals.
        for start in ("PRESSURE: 20 ", "TIMING: 20 ", "PERFORMANCE: 20 ", "Info: Benchmark time:", "WallClock:"):
            self.assertIn("\n" + start, log)
        self.assertTrue(log.endswith("End of program\n"))
        stored, steps = box.growing_datasets(folder / "out.h5md"), [5, 10, 20, 30, 40, 50, 60]
        for name in ("analysis/drift/step", "thermo/energies/step", "thermo/speed/step"):
            self.assertEqual(list(stored[name]), steps)
        self.assertEqual([speed > 0 for speed in stored["thermo/speed/value"]], [False] + 6 * [True])
        self.assertEqual(len(stored["particles/trajectory/position/value"]), len(steps))
        self.assertAlmostEqual(stored["thermo/energies/value"][-1][10], found["TOTAL"][-1], delta=1e-4)
        self.assertEqual([int(line.split()[0]) for line in (folder / "out.xst").read_text().splitlines()[2:]], steps)
        self.assertEqual((dcd_frame_count(folder / "out.dcd"), dcd_frame_count(folder / "out.veldcd")), (6, 3))
        self.assertEqual((folder / "out.restart.coor").read_bytes(), (folder / "out.coor").read_bytes())
        self.assertEqual((folder / "out.restart.xsc.old").read_text().splitlines()[2].split()[0], "30")

    def test_outputs_and_timed_checkpoints_change_no_bit(self):
        quiet = self.deck(f"{box.PRESSURE_BATH}outputEnergies 1000\nrun 300", "quiet")
        outputs = "outputEnergies 7\ndcdFreq 3\nforceDcdFreq 11\nvelDcdFreq 13\ncheckpointMinutes 1e-9\n"
        busy = self.deck(f"{box.PRESSURE_BATH}{outputs}run 300", "busy")
        box.run(quiet)
        box.run(busy)
        self.assertTrue((busy / "out.previous.checkpoint").exists())
        self.assertFalse((quiet / "out.previous.checkpoint").exists())
        self.assertEqual((quiet / "out.vel").read_bytes(), (busy / "out.vel").read_bytes())

    def test_wrapping_moves_whole_molecules_into_the_cell(self):
        edge, origin = round(4 * box.SPACING, 2), 20
        plain = self.deck(f"cellOrigin {origin} 0 0\nrun 0", "plain")
        wrapped = self.deck(f"cellOrigin {origin} 0 0\nwrapWater on\nrun 0", "wrapped")
        box.run(plain)
        box.run(wrapped)
        before, after = (vectors(folder / "out.coor") for folder in (plain, wrapped))
        for first in range(0, len(after), 3):
            self.assertLessEqual(abs(sum(x for x, _, _ in after[first : first + 3]) / 3 - origin), edge / 2)
            for atom in range(first, first + 3):
                edges = round((after[first][0] - before[first][0]) / edge)
                self.assertAlmostEqual(after[atom][0] - before[atom][0], edges * edge, delta=1e-9)

    def test_states_come_back_from_memory_and_from_files(self):
        # A hotter state gets a new plan, so the mesh has to be good enough for its choice not to show.
        commands = "ewaldAccuracy 1e-4\noutputEnergies 100\nrun 10\ncheckpoint\noutput kept\nrun 10\nrevert\nrun 0\n"
        found = energies(box.run(self.deck(commands + "run 10\nreinitatoms kept\nrun 0\nreinitatoms\nrun 0")))
        self.assertEqual(found["TS"], [0, 10, 20, 20, 30, 30])
        start, kept, reverted, _, from_files, restarted = found["POTENTIAL"]
        self.assertGreater(abs(start - kept), 1)
        for one, other in ((kept, reverted), (kept, from_files), (start, restarted)):
            self.assertAlmostEqual(one, other, delta=0.01)  # Single-precision sums in another order.

    def test_pulling_is_logged_in_piconewtons(self):
        pull = "SMD on\nSMDFile water.pdb\nSMDk 10\nSMDVel 0.01\nSMDDir 0 0 1\nSMDOutputFreq 10\n"
        log = box.run(self.deck(pull + "outputEnergies 20\nrun 20"))
        lines = [[float(word) for word in line.split()[1:]] for line in log.splitlines() if line.startswith("SMD ")]
        self.assertEqual([line[0] for line in lines], [0, 10, 20])
        force = lines[-1][6] / 69.479
        self.assertAlmostEqual(force**2 / 20, energies(log)["MISC"][-1], delta=1e-3)

    def test_collective_variables_are_recorded(self):
        folder = self.deck("colvars on\ncolvarsConfig height.col\noutputEnergies 20\nrun 20")
        (folder / "height.col").write_text(HEIGHT_RESTRAINT)
        energy = energies(box.run(folder))["MISC"][-1]
        heading, *rows = (line.split() for line in (folder / "out.colvars.traj").read_text().splitlines())
        self.assertEqual(heading, ["#", "step", "height"])
        self.assertEqual([row[0] for row in rows], ["0", "10", "20"])
        self.assertAlmostEqual(2 * (float(rows[-1][1]) + 4) ** 2, energy, delta=1e-3)
        self.assertIn(f"x {rows[-1][1]}", (folder / "out.colvars.state").read_text())

    def test_a_second_run_moves_the_first_to_backups(self):
        folder = self.deck(box.EVERY_OUTPUT + "run 60")
        box.run(folder)
        first = {digest for name, digest in digests(folder).items() if name.startswith("out.")}
        box.run(self.deck(box.EVERY_OUTPUT + "run 60", seed=2))
        box.run(folder)
        self.assertEqual({digest for name, digest in digests(folder).items() if ".backup-1." in name}, first)
        self.assertTrue((folder / "out.backup-2.dcd").exists())

    def test_a_prefix_serves_one_run_at_a_time(self):
        folder = self.deck(f"dcdFreq 100\n{ENDLESS}")
        with box.start(folder) as first:
            try:
                self.assertTrue(any(line.startswith("ENERGY:") for line in first.stdout))
                self.assertIn("another run holds out.lock", box.run(folder, status=1))
            finally:
                os.kill(box.processes(first)[-1], signal.SIGTERM)
                first.stdout.read()
        self.assertEqual(first.returncode, box.STOPPED)
        self.assertEqual([*folder.glob("*backup*"), *folder.glob("*.lock")], [])


class Resuming(Case):
    @classmethod
    def setUpClass(cls):
        cls.whole = box.write_deck(Path(tempfile.mkdtemp()), STAGES)
        cls.addClassCleanup(shutil.rmtree, cls.whole)
        cls.told = told(box.run(cls.whole))

    def interrupt(self, folder, step, name="KILL"):
        environment = {"KILL_AT": str(step), "SIGNAL": name}
        done = box.call(folder, "--resume", status=None if name == "KILL" else box.STOPPED, environment=environment)
        self.assertNotEqual(done.returncode, 0)
        return done.stdout

    def finish(self, folder):
        log = box.run(folder, "--resume")
        box.assert_same_outputs(self.whole, folder)
        self.assertEqual(told(log), self.told)
        return log

    def test_kills_in_every_stage(self):
        folder = self.deck(STAGES)
        for step in (39, 80, 110, 170, 260, 400):
            self.interrupt(folder, step)
        self.assertIn("Resuming from", self.finish(folder))

    def test_signals_stop_at_a_checkpoint(self):
        folder = self.deck(STAGES)
        for step, name in ((20, "INT"), (110, "TERM"), (300, "USR1")):
            log = self.interrupt(folder, step, name)
            self.assertIn(f"Stopped by SIG{name}", log)
            self.assertNotIn("End of program", log)
        self.assertFalse((folder / "out.coor").exists())
        self.finish(folder)

    def test_the_time_limit_stops_at_a_checkpoint(self):
        folder = self.deck(ENDLESS)
        self.assertIn("Stopped by --max-time", box.run(folder, "--max-time", "0:00:01", status=box.STOPPED))
        self.assertGreater(box.checkpoint_place(folder), (0, 0))

    def test_a_cut_checkpoint_falls_back_to_the_previous(self):
        folder = self.deck(STAGES)
        self.interrupt(folder, 300, "TERM")
        os.truncate(folder / "out.checkpoint", 1000)
        self.assertIn("out.checkpoint is damaged", self.finish(folder))

    def test_two_cut_checkpoints_start_nothing_over(self):
        folder = shutil.copytree(self.whole, self.folder / "copy")
        for name in ("out.checkpoint", "out.previous.checkpoint"):
            os.truncate(folder / name, 1000)
        before = digests(folder)
        self.assertIn("no other checkpoint", box.run(folder, "--resume", status=1))
        self.assertEqual(digests(folder), before)

    def test_a_finished_run_is_left_alone_or_extended(self):
        folder = shutil.copytree(self.whole, self.folder / "copy")
        before = digests(folder)
        self.assertIn("already finished", self.finish(folder))
        self.assertEqual(digests(folder), before)
        log = box.run(self.deck(STAGES.replace("run 300", "run 320"), "copy"), "--resume")
        self.assertEqual(energies(log)["TS"], [520, 530])
        self.assertEqual(dcd_frame_count(folder / "out.dcd"), 53)

    def test_other_inputs_are_refused(self):
        folder = shutil.copytree(self.whole, self.folder / "copy")
        for commands, choices, reason in (
            (STAGES, {"side": 5}, "the structure"),
            (STAGES, {"edge": 12.6}, "the starting positions"),
            (STAGES, {"timestep": 1}, "the physics"),
            (STAGES.replace("run 50", "run 40"), {}, "the physics, or the commands"),
            (STAGES.replace("run 300", "run 200"), {}, "it lies beyond"),
            (STAGES.replace("run 300", ""), {}, "the deck ends before"),
        ):
            before = digests(self.deck(commands, "copy", **choices))
            self.assertIn(f"belongs to other inputs: {reason}", box.run(folder, "--resume", status=1))
            self.assertEqual(digests(folder), before)

    def test_a_deck_without_a_seed_keeps_the_one_it_drew(self):
        folder = self.deck(STAGES, seed=None)
        self.interrupt(folder, 300, "TERM")
        twin = shutil.copytree(folder, self.folder / "twin")
        box.run(folder, "--resume")
        box.run(twin, "--resume")
        box.assert_same_outputs(folder, twin)

    def test_another_rank_count_continues(self):
        folder = self.deck(STAGES)
        self.interrupt(folder, 300, "TERM")
        found = energies(box.run(folder, "--resume", ranks=1 if options.ranks > 1 else 2))
        expected = box.growing_datasets(self.whole / "out.h5md")
        row = list(expected["thermo/energies/step"]).index(found["TS"][0])
        # At most ten steps in which rounding errors of 1e-6 can grow.
        self.assertAlmostEqual(found["POTENTIAL"][0], expected["thermo/energies/value"][row][12], delta=0.05)
        self.assertEqual(dcd_frame_count(folder / "out.dcd"), 51)


class Failures(Case):
    def test_a_full_disk_keeps_the_last_checkpoint(self):
        folder = self.deck("outputEnergies 100\nrun 30")
        box.run(folder)
        before = (folder / "out.checkpoint").read_bytes()
        (folder / "out.checkpoint.draft").symlink_to("/dev/full")
        self.assertIn("No space left", box.run(self.deck("outputEnergies 100\nrun 60"), "--resume", status=1))
        self.assertEqual((folder / "out.checkpoint").read_bytes(), before)
        self.assertIn("at step 30", box.run(folder, "--resume"))

    def test_a_file_size_limit_loses_nothing(self):
        for ending, steps, limit in (("dcd", 100, 100_000), ("xst", 1000, 45_000), ("h5md", 500, 700_000)):
            commands = f"{box.PRESSURE_BATH}outputEnergies 1000\n{ending}Freq 1\nrestartFreq {steps // 5}\nrun {steps}"
            whole, cut = self.deck(commands, f"whole-{ending}"), self.deck(commands, f"cut-{ending}")
            box.run(whole)
            limited = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
            self.assertRegex(box.run(cut, status=1, preexec_fn=limited), rf"out\.{ending}.*(too large|size limit)")
            box.assert_starts_the_same(whole / f"out.{ending}", cut / f"out.{ending}")
            self.assertIn("Resuming from", box.run(cut, "--resume"))
            box.assert_same_outputs(whole, cut)

    def test_a_mistake_after_a_run_loses_no_step(self):
        start = f"{box.PRESSURE_BATH}{box.EVERY_OUTPUT}run 100\n"
        repairs = {
            "puts $typo": "",
            "reinitvels 200\nlangevinTemp warm": "reinitvels 200\nlangevinTemp 310",
            "reinitatoms absent": "reinitvels 200",
            "revert": "checkpoint",
            'analyze rmsd late -every 10 -fit "nme OW"': 'analyze rmsd late -every 10 -fit "name OW"',
            "langevinTemp 310\nrestartName absent/out": "langevinTemp 310",
            "proc watch {labels values} {puts $typo}\ncallback watch": "",
        }
        for index, (mistake, repair) in enumerate(repairs.items()):
            with self.subTest(mistake):
                box.run(self.deck(start, f"extended{index}"))
                extended = self.deck(f"{start}{repair}\nrun 20", f"extended{index}")
                box.run(extended, "--resume")
                log = box.run(self.deck(f"{start}{mistake}\nrun 20", f"mended{index}"), status=1)
                self.assertIn("The state at step 100 is in out.checkpoint", log)
                mended = self.deck(f"{start}{repair}\nrun 20", f"mended{index}")
                self.assertEqual(energies(box.run(mended, "--resume"))["TS"], [100, 110, 120])
                box.assert_same_outputs(extended, mended)

    def test_a_change_that_no_plan_suits_keeps_the_last_checkpoint(self):
        folder = self.deck("restartFreq 30\nrun 40\nnonbondedScaling 1e9\nrun 10")
        self.assertIn("no mesh reaches", box.run(folder, status=1))
        self.assertEqual(box.checkpoint_place(folder)[1], 30)

    def test_a_failure_within_a_run_keeps_the_last_checkpoint(self):
        watch = "proc watch {labels values} {if {[lindex $values 0] == 70} {error enough}}\ncallback watch\n"
        folder = self.deck(f"{box.EVERY_OUTPUT}{watch}run 20\nrun 80")
        self.assertNotIn("--resume", box.run(folder, status=1))
        self.assertEqual(box.checkpoint_place(folder)[1], 40)

    def test_a_log_that_cannot_be_written_is_an_error(self):
        with Path("/dev/full").open("w") as full:
            done = call(*box.deck_words(self.deck("run 10")), ranks=1, status=1, stdout=full)
        self.assertIn("cannot write the log", done.stderr)

    def test_a_missing_folder_shows_before_the_first_step(self):
        log = box.run(self.deck("restartName absent/out\nrestartFreq 1000\nrun 2000"), status=1)
        self.assertIn("cannot write absent/out", log)
        self.assertNotIn("ENERGY:", log)

    def test_overlaps_beyond_any_sum_are_minimised_away(self):
        log = box.run(self.deck("minimize 100", side=5, edge=13))
        self.assertIn("step 0 has no energies", log)
        self.assertLess(energies(log)["POTENTIAL"][-1], 1e4)

    def test_a_blow_up_leaves_the_last_good_frame(self):
        folder = self.deck("outputEnergies 1000\nrun 1000", timestep=10, rigid="none")
        log = box.run(folder, status=1)
        for text in ("timestep 10 is too long", "W:HOH", "out.last-good.coor"):
            self.assertIn(text, log)
        positions = vectors(folder / "out.last-good.coor")
        self.assertEqual(len(positions), 192)
        self.assertTrue(all(math.hypot(*position) < 1000 for position in positions))
        self.assertFalse((folder / "out.coor").exists())


class Checking(Case):
    def check(self, commands, status, **choices):
        folder = self.deck(commands, **choices)
        before = digests(folder)
        log = box.run(folder, verb="check", status=status)
        self.assertEqual(digests(folder), before)
        return log

    def test_a_sound_deck(self):
        log = self.check(STAGES, 0)
        self.assertEqual(energies(log)["TS"], [0])
        for text in ("ends at `analysis drift`", "MB of host memory", "no problem and gave 0 warnings"):
            self.assertIn(text, log)

    def test_a_clash_is_a_problem_unless_it_is_minimised(self):
        self.assertRegex(self.check("run 10", 1, clash=True), r"Clash: W:HOH[12]:.* A from W:HOH[12]:")
        self.assertIn("atoms clash", self.check("minimize 10\nrun 10", 0, clash=True))

    def test_a_wrong_cell(self):
        self.assertIn("the cell looks too large", self.check("run 10", 0, edge=20))
        log = self.check("run 10", 1, side=5, edge=13)
        self.assertIn("the cell looks too small", log)
        self.assertIn("in the next cell", log)

    def test_a_long_time_step(self):
        self.assertIn("Problem: timestep 2 is too long", self.check("run 10", 1, rigid="none"))
        self.check("run 10", 0, rigid="none", timestep=1)


class Format(Case):
    """kept/version-N.checkpoint was written at step 60 of this deck, by the first build with that version."""

    DECK = f"""{box.PRESSURE_BATH}outputEnergies 20
xstFreq 20
analyze rmsd drift -every 20
run 40
print told [analysis drift]
run 20
"""

    def resume(self, checkpoint, **arguments):
        folder = self.deck(self.DECK + "run 0")
        for path in folder.glob("out.*"):
            path.unlink()
        (folder / "out.checkpoint").write_bytes(checkpoint)
        return box.call(folder, "--resume", **arguments)

    def test_version_1_resumes(self):
        log = self.resume((KEPT / "version-1.checkpoint").read_bytes()).stdout
        kept = (KEPT / "version-1.log").read_text()
        self.assertEqual(told(log), told(kept))
        found, expected = energies(log), energies(kept)
        self.assertEqual(found["TS"], [60])
        for name in ("POTENTIAL", "KINETIC", "VOLUME"):
            # The Ewald accuracy of 0.01 kcal/mol/A leaves later builds about this much freedom.
            self.assertAlmostEqual(found[name][0], expected[name][-1], delta=0.1)

    def test_a_newer_version_is_refused_by_name(self):
        checkpoint = (KEPT / "version-1.checkpoint").read_bytes()
        log = self.resume(box.seal(checkpoint[:12] + struct.pack("<I", 99) + checkpoint[16:]), status=1).stdout
        self.assertIn("format version 99", log)

    def test_changes_behind_a_right_checksum_crash_nothing(self):
        checkpoint, chance, refused = (KEPT / "version-1.checkpoint").read_bytes(), random.Random(1), 0
        engine_start = 40 + sum(struct.unpack_from("<2Q", checkpoint, 16))
        # The second span is the engine's counters and cell, which the first would seldom hit.
        spans = [(64, len(checkpoint)), (engine_start, engine_start + 216), (64, engine_start)]
        for _ in range(int(os.environ.get("TESSERA_MUTATIONS", "40"))):
            changed = bytearray(checkpoint)
            for _ in range(2):
                changed[chance.randrange(*chance.choice(spans))] = chance.choice(
                    [0, 1, 0x7F, 0xFF, chance.randrange(256)]
                )
            done = self.resume(box.seal(bytes(changed)), status=None)
            self.assertIn(done.returncode, (0, 1), done.stdout[-1000:])
            self.assertNotRegex(done.stdout, "Sanitizer|runtime error|this is a bug|out of host memory")
            refused += done.returncode
        self.assertGreater(refused, 0)


if __name__ == "__main__":
    main()
