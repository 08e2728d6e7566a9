#!/usr/bin/env python3
"""Kill a writing run at random moments. After each kill the files must open and no checkpoint may be lost; at the end
every output must equal that of a run that was never killed."""

import contextlib
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))  # This one is also run by hand.

import water_box as box
from program import argument_parser, options, read_options

STEPS_A_KILL = 70


def commands(kills, parts):
    """Several stages, with a loop that goes by results, and an analysis and a file that join in late."""
    stage = 10 * STEPS_A_KILL * (kills + 2) // 50
    return f"""{box.PRESSURE_BATH}{box.EVERY_OUTPUT}
h5mdParts {parts}
proc remember {{labels values}} {{ incr ::lines }}
callback remember
minimize 40
reinitvels 300
run {stage}
analyze rmsd late -every 20 -fit none -measure "resid 1 to 9"
for {{set i 0}} {{$i < 3}} {{incr i}} {{
    langevinTemp [expr {{290 + [analysis drift] + $lines % 7}}]
    run {stage}
}}
run {stage}"""


def kill_once(folder, chance):
    """Some kills fall into the startup and the trimming, the rest among the steps. False if the run ended first."""
    lines = chance.choice([0, *range(1, STEPS_A_KILL // 5)])
    with box.start(folder, "--resume") as process:
        for line in process.stdout:
            lines -= line.startswith("ENERGY:")
            if lines <= 0:
                break
        time.sleep(chance.uniform(0, 0.004))
        for pid in {*box.processes(process), process.pid}:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.stdout.read()
    assert process.returncode in (0, -signal.SIGKILL), f"a resumed run ended with status {process.returncode}"
    return process.returncode != 0


def torment(whole, folder, kills, chance):
    place, done = (0, 0), 0
    while done < kills and kill_once(folder, chance):
        done += 1
        reached = box.checkpoint_place(folder)
        assert reached >= place, f"the checkpoint went back from {place} to {reached}"
        place = reached
        if place > (0, 0) or (folder / "out.h5md").exists():
            box.assert_starts_the_same(whole / "out.h5md", folder / "out.h5md")
    box.run(folder, "--resume")
    box.assert_same_outputs(whole, folder)
    return done


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--parts", type=int, default=1, help="the files that hold the H5MD positions")
    read_options(parser)
    chance = random.Random(options.seed)
    deck = commands(min(options.kills, 40), options.parts)
    with tempfile.TemporaryDirectory() as scratch:
        whole = box.write_deck(Path(scratch, "whole"), deck)
        box.run(whole)
        kills = runs = 0
        while kills < options.kills:
            runs += 1
            assert runs <= options.kills, "the runs end before they can be killed"
            kills += torment(whole, box.write_deck(Path(scratch, str(runs)), deck), options.kills - kills, chance)
    print(f"{kills} kills over {runs} runs: every file opened, no checkpoint was lost, and all outputs are identical")


if __name__ == "__main__":
    main()
