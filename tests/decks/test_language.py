"""The deck language: spelling, life cycle and commands, and decks as people save them."""

import gzip
import math

from harness import DRY, DeckTest, printed
from program import energies, main, vectors


class Spelling(DeckTest):
    def final_state(self, text, name="deck.namd"):
        self.tessera(*self.write(text, name))
        return (self.folder / name).with_name("out.coor").read_bytes()

    def test_all_forms_of_an_assignment(self):
        clean = self.final_state(DRY + "timestep 0.5\nrun 5")
        self.assertNotEqual(self.final_state(DRY + "run 5"), clean)
        forms = ["TIMESTEP=.5", "timestep= 0.5", "timestep =5e-1", "TimeStep = 0.5fs # half", "param timestep {0.5}"]
        for form in forms:
            with self.subTest(form):
                self.assertEqual(self.final_state(DRY + form + "\nrun 5 # short"), clean)

    def test_decks_saved_on_windows(self):
        text = "# Équilibration à 300 K\n" + DRY + "timestep \\\n  0.5 ;# Ångström\nrun 5\n"
        clean = self.final_state(text)
        windows = text.replace("\n", "\r\n")
        variants = {
            "line ends": windows,
            "byte-order mark": "\ufeff" + windows[windows.index("structure") :],
            "code page": windows.encode("cp1252"),
            "tabs and blank lines": DRY.replace(" ", "\t \t").replace("\n", " \n\n\t") + "timestep .5\nrun\t5",
        }
        for name, variant in variants.items():
            with self.subTest(name):
                self.assertEqual(self.final_state(variant), clean)
        self.assertEqual(self.final_state(gzip.compress(windows.encode()), "deck.namd.gz"), clean)

    def test_paths_with_blanks_and_accents(self):
        folder = self.folder / "mes données"
        (folder / "force field").mkdir(parents=True)
        for name in ("dry.psf.gz", "dry.pdb.gz", "peptide.prm"):
            content = (self.folder / "systems" / name).read_bytes()
            content = gzip.decompress(content) if name.endswith(".gz") else content
            (folder / "force field" / f"é {name.removesuffix('.gz')}").write_bytes(content.replace(b"\n", b"\r\n"))
        text = DRY.replace("systems/", "force field/é ").replace(".gz", "") + "run 5"
        self.assertEqual(self.final_state(text, "mes données/stage 1.namd"), self.final_state(DRY + "run 5"))


class LifeCycle(DeckTest):
    def steps(self, text, *words):
        return energies(self.run_deck(DRY + text, *words))["TS"]

    def test_numsteps_is_the_last_step(self):
        self.assertEqual(self.steps("firsttimestep 3000000000\nnumsteps 3000000002"), [3e9, 3e9 + 1, 3e9 + 2])
        self.assertEqual(self.steps("numsteps 90000000\nrun 1"), [0, 1])
        self.assertEqual(self.steps(""), [0])

    def test_runs_follow_each_other(self):
        self.assertEqual(self.steps("run 1\nrun 1\nrun norepeat 1\nfirsttimestep 50\nrun 0"), [0, 1, 1, 2, 3, 50])
        self.assertEqual(self.steps("run 100\nrun norepeat 100", "--max-steps", "1"), [0, 1, 2])

    def test_old_style_minimization(self):
        potential = energies(self.run_deck(DRY + "minimization on\nnumsteps 10"))["POTENTIAL"]
        self.assertLess(potential[-1], potential[0])
        self.assertEqual(potential, sorted(potential, reverse=True))

    def test_old_style_minimization_needs_no_velocities(self):
        log = self.run_deck(DRY.replace("temperature 300", "minimization on") + "numsteps 2")
        self.assertEqual(energies(log)["KINETIC"], [0, 0, 0])

    def test_what_namd_lets_change_between_runs(self):
        later = "GPUresident off\nfixCellDims off\nalch off\nalchLambda 1\noutputEnergiesPrecision 6\nrun 0"
        log = self.run_deck(DRY + "CUDASOAintegrate on\nwaterModel TIP3P\nminVerbose on\nstartup\n" + later)
        self.assertRegex(log, r"ENERGY: +0 +\d+\.\d{6} ")
        self.fail_with(self.write(DRY + "startup\nalch on\nrun 0"), "deck.namd:12: alch on: tessera does not have")

    def test_a_vacuum_restart_keeps_the_cell_of_the_deck(self):
        self.run_deck(DRY + "output vacuum")
        cell = "cellBasisVector1 30 0 0\ncellBasisVector2 0 40 0\ncellBasisVector3 0 0 50\n"
        self.assertEqual(energies(self.run_deck(DRY + cell + "extendedSystem vacuum.xsc"))["VOLUME"], [60000])

    def test_a_grid_spacing_of_any_size_is_an_accuracy(self):
        cell = DRY + "cellBasisVector1 30 0 0\ncellBasisVector2 0 30 0\ncellBasisVector3 0 0 30\nPME on\n"
        fine, finer, _ = (energies(self.run_deck(f"{cell}PMEGridSpacing {h}"))["ELECT"] for h in (0.01, 1e-9, 1e300))
        self.assertEqual(fine, finer)

    def test_saved_restarts_have_the_names_that_namd_gives(self):
        self.run_deck(DRY + "restartFreq 1\nrestartSave on\nrun 1\nrestartName other\nrun 1")
        self.assertEqual({path.name for path in self.folder.glob("*.coor")}, {"out.1.coor", "other.2.coor", "out.coor"})

    def test_cd_moves_only_the_files_of_commands(self):
        (self.folder / "away").mkdir()
        (self.folder / "away/state.coor").write_text("earlier")
        text = DRY + "restartFreq 1\noutput state\nrun 1\ncd away\noutput state\nrun 1"
        self.run_deck(text)
        self.assertEqual((self.folder / "away/state.backup-1.coor").read_text(), "earlier")
        self.assertEqual([*self.folder.glob("away/out.*"), *self.folder.glob("*.lock")], [])
        self.assertIn("already finished, at step 2", self.run_deck(text, "--resume"))

    def test_no_series_takes_the_name_of_a_state(self):
        self.fail_with(self.write(DRY + "XSTfreq 1\nXSTfile out.xsc\nrun 1"), "both named out.xsc")

    def test_the_h5md_file_holds_sourced_files(self):
        (self.folder / "outer.tcl").write_text("source inner.tcl\nsource inner.tcl\n")
        (self.folder / "inner.tcl").write_bytes("set a(é) 1\r\nparray a".encode())
        text = DRY + "h5mdFreq 1\nstartup\nsource outer.tcl\nrun 1\n"
        self.run_deck(text, "--before", "timestep 0.5")
        text += "\n#### --before\n# timestep 0.5\n\n#### source outer.tcl\n# source inner.tcl\n# source inner.tcl\n"
        text += "\n#### source inner.tcl\n# set a(é) 1\n# parray a\n"
        self.assertEqual(self.tessera("info", "--deck", "out.h5md"), text)

    def test_reading_back(self):
        log = self.run_deck(
            DRY
            + """print [timestep] [CUTOFF] [switching] [isset cutoff] [isset PME] [istrue switching] [istrue PME]
            print [catch {langevinTemp}] [myReplica] [numReplicas] [numNodes] [numPes] [info script]
            run 3
            print [firsttimestep] [file exists out.coor]"""
        )
        self.assertEqual(printed(log), ["1 12 on 1 0 1 0", "1 0 1 1 1 deck.namd", "3 0"])
        self.assertTrue((self.folder / "out.coor").exists())

    def test_changes_between_runs(self):
        log = self.run_deck(DRY + "run 0\nnonbondedScaling 0.5\nrun 0\noutputName later")
        self.assertIn("TCL: Setting parameter nonbondedScaling to 0.5", log)
        before, after = energies(log)["VDW"]
        self.assertAlmostEqual(after, before / 2, delta=1e-3)
        self.assertEqual([path.name for path in self.folder.glob("*.coor")], ["later.coor"])

    def test_unused_keywords_are_named(self):
        log = self.run_deck(
            DRY + "gbis off\nalphaCutoff 14\nalch off\nalchLambda 1\nmargin 3\nldbPeriod 9\nlimitDist 0"
        )
        self.assertIn("Warning: without GBIS, these keywords have no effect: alphaCutoff\n", log)
        self.assertIn("Warning: without alch, these keywords have no effect: alchLambda\n", log)
        self.assertIn("not needed here: margin ldbPeriod\n", log)
        log = self.run_deck(DRY + "useFlexibleCell on\nnumsteps 5\nrigidTolerance 1e-8\nuseGroupPressure on\nrun 0")
        self.assertIn("Info: rigidTolerance has no effect. Rigid bonds always converge", log)
        self.assertIn("Info: useGroupPressure has no effect. A barostat always", log)
        self.assertIn("Info: useFlexibleCell has no effect while no barostat is on\n", log)
        self.assertIn("Info: numsteps has no effect in a deck that calls run\n", log)

    def test_an_amber_deck_may_keep_its_parameters_line(self):
        amber = "amber on\nparmfile systems/peptide.prmtop.gz\nambercoor systems/peptide.rst7.gz\n"
        log = self.run_deck(amber + "parameters gone.prm\n" + DRY[DRY.index("exclude") :])
        self.assertIn("Info: parameters has no effect beside amber", log)

    def test_exit_cannot_be_caught(self):
        log = self.run_deck(DRY + "run 1\nset f [open note w]\nputs $f kept\ncatch exit\nprint late")
        self.assertEqual(printed(log), [])
        self.assertEqual((self.folder / "note").read_text(), "kept\n")
        self.assertTrue((self.folder / "out.coor").exists())

    def test_check_writes_nothing(self):
        self.write(DRY + "dcdfreq 1\nrun 1000000000")
        self.assertEqual(set(energies(self.tessera("check", "deck.namd"))["TS"]), {0})
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["deck.namd", "systems"])


class Commands(DeckTest):
    def test_callback(self):
        log = self.run_deck(
            DRY
            + """proc keep {labels values} { foreach label $labels value $values { set ::last($label) $value } }
            callback keep
            run 2
            print $last(TS) $last(TOTAL) [llength $last(CELL_A)]"""
        )
        step, total, length = map(float, printed(log)[0].split())
        self.assertEqual((step, length), (2, 3))
        self.assertAlmostEqual(total, energies(log)["TOTAL"][-1], delta=1e-4)

    def test_saved_states(self):
        text = "outputEnergies 10\ncheckpoint\noutput first\nrun 10\nrevert\nrun 10\nreinitatoms first\nrun 0"
        first, later, reverted, _, reloaded = energies(self.run_deck(DRY + text))["POTENTIAL"]
        self.assertNotAlmostEqual(later, first, delta=0.1)
        self.assertAlmostEqual(reverted, first, delta=1e-3)
        self.assertAlmostEqual(reloaded, first, delta=1e-3)

    def test_velocities(self):
        text = "run 0\nrescalevels 2\nrun 0\nreinitvels 0\nrun 0"
        first, doubled, at_rest = energies(self.run_deck(DRY + "timestep 0.001\n" + text))["KINETIC"]
        self.assertAlmostEqual(doubled / first, 4, delta=1e-4)
        self.assertAlmostEqual(at_rest, 0, delta=1e-3)

    def test_restart_files_in_pdb_form(self):
        ended = energies(self.run_deck(DRY + "binaryOutput off\nrun 10"))
        text = DRY.replace("temperature 300", "velocities out.vel").replace("systems/dry.pdb.gz", "out.coor")
        started = energies(self.run_deck(text.replace("outputName out", "outputName next\nCOMmotion on")))
        # Three decimals of some Å/ps.
        self.assertAlmostEqual(started["KINETIC"][0], ended["KINETIC"][-1], delta=0.05)

    def test_rescoring_a_trajectory(self):
        original = energies(self.run_deck(DRY + "outputEnergies 5\nDCDfreq 5\nDCDfile a.dcd\nrun 15"))["POTENTIAL"]
        text = "coorfile open dcd a.dcd\ncoorfile skip\nwhile {![coorfile read]} { run 0 }\ncoorfile close"
        for found, expected in zip(energies(self.run_deck(DRY + text))["POTENTIAL"], original[2:], strict=True):
            self.assertAlmostEqual(found, expected, delta=0.01)

    def test_an_analysis_steers_the_deck(self):
        text = """analyze rmsd drift -every 10
            while {[analysis drift] < 0.3 && [firsttimestep] < 1000} { run 10 }
            print [analysis drift]"""
        log = self.run_deck(DRY + text)
        self.assertTrue(0.3 <= float(printed(log)[0]) < 0.5, printed(log))

    def test_tcl_and_the_log_stay_in_order(self):
        log = self.run_deck(DRY + "print one\nputs two\nset a(b) 1\nparray a\nstdout rest.log\nprint four")
        self.assertIn("TCL: one\ntwo\na(b) = 1\n", log)
        self.assertEqual(printed((self.folder / "rest.log").read_text()), ["four"])


class SingleAtoms(DeckTest):
    def assert_close(self, found, expected, delta):
        self.assertLess(math.dist(map(float, found), expected), delta, (found, expected))

    def mark(self, name, occupancy, atoms=89):
        """Saves the first atoms of the system with occupancies that depend on the atom's index."""
        lines = gzip.decompress((self.folder / "systems/dry.pdb.gz").read_bytes()).decode().splitlines()
        lines = [line for line in lines if line.startswith(("ATOM", "HETATM"))][:atoms]
        text = "".join(f"{line[:54]}{occupancy(i):6.2f}{0:6.2f}\n" for i, line in enumerate(lines))
        (self.folder / name).write_text(text)

    def test_measuring_and_moving(self):
        text = """rigidBonds all
            output before
            measure { loadCoords at; print $at(1); print [centerOfNumber]; print [radiusOfGyration] }
            for {set atom 1} {$atom <= 89} {incr atom} { move $atom to [vecadd $at($atom) {5 0 0}] }
            move 89 by {0 0 0}
            loadCoords at {89}
            print $at(89)
            moveallby [vecscale -1 [measure centerOfMass]]
            print [veclength [centerOfMass]] [radiusOfGyration]"""
        first, mean, radius, last, centred = (line.split() for line in printed(self.run_deck(DRY + text)))
        before = vectors("before.coor")
        self.assert_close(first, before[0], 1e-12)
        self.assert_close(mean, [sum(column) / 89 for column in zip(*before, strict=True)], 1e-12)
        self.assert_close(last, [before[88][0] + 5, *before[88][1:]], 1e-5)
        self.assert_close(centred, [0, float(radius[0])], 1e-5)
        self.assertTrue(4 < float(radius[0]) < 6)

    def test_reloading_charges(self):
        psf = gzip.decompress((self.folder / "systems/dry.psf.gz").read_bytes()).decode()
        charges = [float(line.split()[6]) for line in psf.split("!NATOM")[1].splitlines()[1:90]]
        (self.folder / "half").write_text("\n".join(str(charge / 2) for charge in charges))
        log = self.run_deck(DRY + "run 0\nreloadCharges half\nrun 0")
        self.assertAlmostEqual(energies(log)["ELECT"][1], energies(log)["ELECT"][0] / 4, delta=1e-3)

    def test_replacing_constant_forces(self):
        text = """constantForce on
            consForceScaling 2
            output onlyforces none
            consForceConfig {7} {{9 9 9}}
            consForceConfig {0 88} {{1 2 3} {0 -4 0}}
            output onlyforces two"""
        self.run_deck(DRY + text)
        added = {0: (2, 4, 6), 88: (0, -8, 0)}
        for atom, (plain, pushed) in enumerate(zip(vectors("none.force"), vectors("two.force"), strict=True)):
            self.assert_close([b - a for a, b in zip(plain, pushed, strict=True)], added.get(atom, (0, 0, 0)), 1e-3)

    def test_a_resumed_deck_makes_the_same_changes(self):
        (self.folder / "none").write_text("0 " * 89)
        text = """constantForce on
            restartFreq 10
            run 10
            moveallby [vecscale -1 [centerOfMass]]
            reloadCharges none
            consForceConfig 3 [list [centerOfNumber]]
            run 20
            if {[file exists stop]} { abort }
            run 10"""
        self.run_deck(DRY + text)
        whole = vectors("out.coor")
        (self.folder / "stop").touch()
        self.fail_with(self.write(DRY + text), "aborted")
        (self.folder / "stop").unlink()
        self.assertIn("at step 30", self.run_deck(DRY + text, "--resume"))
        self.assertEqual(vectors("out.coor"), whole)

    def test_each_atom_has_its_own_coupling(self):
        """In a step too short for forces to act, a bath a million times too hot scales v by exp(c dt 1e6)."""
        self.mark("rates.pdb", lambda atom: atom % 3 * 400)
        start = DRY + "timestep 1e-7\n"
        kelvin = energies(self.run_deck(start + "run 0"))["TEMP"][0]
        self.run_deck(start + f"tCouple on\ntCoupleTemp {kelvin * 1e6}\ntCoupleFile rates.pdb\noutput before\nrun 1")
        for atom, (before, after) in enumerate(zip(vectors("before.vel"), vectors("out.vel"), strict=True)):
            self.assert_close(after, [v * math.exp(atom % 3 * 0.04) for v in before], 1e-5)

    def test_a_pull_continues_from_wrapped_restart_files(self):
        self.mark("pulled.pdb", lambda atom: atom < 9)
        cell = "cellBasisVector1 40 0 0\ncellBasisVector2 0 40 0\ncellBasisVector3 0 0 40\ncellOrigin 70 0 0\n"
        pull = DRY + cell + "wrapAll on\nSMD on\nSMDFile pulled.pdb\nSMDk 5\nSMDVel 0.05\nSMDDir 1 0 0\n"
        ended = energies(self.run_deck(pull + "run 20"))["MISC"][-1]
        started = energies(self.run_deck(pull + "binCoordinates out.coor\nfirstTimestep 20\nrun 0"))["MISC"][0]
        self.assertGreater(ended, 1)
        self.assertAlmostEqual(started, ended, delta=1e-3)

    def test_occupancies_weigh_a_target_that_ends_early(self):
        self.mark("target.pdb", lambda atom: (1, 3, 0)[atom % 3], atoms=60)
        steer = "TMD on\nTMDFile target.pdb\nTMDLastStep 10\nTMDInitialRMSD 2\nTMDFinalRMSD 3\n"
        log = self.run_deck(DRY + steer + "move 1 by {0.5 0 0}\nmove 2 by {0.5 0 0}\nrun 0")
        rmsd = float(next(line for line in log.splitlines() if line.startswith("TMD ")).split()[-1])
        # A fit can only lower the plain weighted RMSD of the two moved atoms.
        self.assertTrue(0.85 < rmsd / math.sqrt(0.25 * 4 / 80) < 1, rmsd)
        self.assertAlmostEqual(energies(log)["MISC"][0], 2 / 40 * (2 - rmsd) ** 2 / 2, delta=1e-4)


if __name__ == "__main__":
    main()
