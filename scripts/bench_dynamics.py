#!/usr/bin/env python3
"""Times dynamics: from the command to the first ENERGY line, and a step in the second half of the deck's last run.

Without decks it times DHFR, tiled to three sizes, at constant volume and at constant pressure.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

DHFR = Path(__file__).resolve().parent.parent / "inputs" / "dhfr"
TILINGS = {1: "1 1 1", 4: "2 2 1", 48: "4 4 3"}
DEFAULT_STEPS = {"cpu": 200, "gpu": 12_000}
ENERGY_INTERVALS = 10

DYNAMICS = """\
timestep 2
rigidBonds all
seed 1
temperature 300
langevin on
langevinTemp 300
langevinDamping 1
"""

SETTINGS = f"""
amber on
parmfile {{{DHFR / "dhfr.prmtop.gz"}}}
ambercoor {{{DHFR / "dhfr.rst7.gz"}}}
exclude scaled1-4
cutoff 9
switching off
LJcorrection on
PME on
{DYNAMICS}"""

ENSEMBLES = {
    "nvt": "",
    "npt": """
langevinPiston on
langevinPistonTarget 1.01325
langevinPistonTemp 300
langevinPistonPeriod 2000
langevinPistonDecay 1000
""",
}


@dataclass
class Timing:
    """Seconds count from the start of the command."""

    atoms: int = 0
    start_up: float | None = None
    arrivals: list[tuple[int, float]] = field(default_factory=list)  # Step and seconds of the last run's ENERGY lines.

    def note(self, line: str, seconds: float) -> None:
        match line.split():
            case ["Info:", count, "ATOMS"]:
                self.atoms = int(count)
            case ["TCL:", "Running" | "Minimizing", "for", *_]:
                self.arrivals.clear()
            case ["ENERGY:", step, *_]:
                self.arrivals.append((int(step), seconds))
                if self.start_up is None:
                    self.start_up = seconds

    def seconds_per_step(self) -> float | None:
        """None unless the second half has two ENERGY lines."""
        if not self.arrivals:
            return None
        last_step, end = self.arrivals[-1]
        middle = (self.arrivals[0][0] + last_step) / 2
        step, start = next(arrival for arrival in self.arrivals if arrival[0] >= middle)
        return (end - start) / (last_step - step) if step < last_step else None


def write_default_decks(folder: Path, sizes: list[int], steps: int) -> list[Path]:
    decks = []
    for copies in sizes:
        for ensemble, keywords in ENSEMBLES.items():
            deck = folder / f"dhfr_x{copies}_{ensemble}.namd"
            deck.write_text(
                f"{SETTINGS}{keywords}replicate {TILINGS[copies]}\noutputName {deck.stem}\n"
                f"outputEnergies {max(steps // ENERGY_INTERVALS, 1)}\nrun {steps}\n"
            )
            decks.append(deck)
    return decks


def time_command(command: list[str]) -> Timing:
    timing = Timing()
    start = time.perf_counter()
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as process:
            for line in process.stdout or ():
                timing.note(line, time.perf_counter() - start)
    except OSError as error:
        sys.exit(f"cannot start {command[0]}: {error.strerror}")
    if process.returncode != 0:
        sys.exit(f"`{' '.join(command)}` ended with status {process.returncode}")
    return timing


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tessera", help="the program")
    parser.add_argument("decks", nargs="*", type=Path, help="each writes its output as it would in any other run")
    parser.add_argument("--device", choices=DEFAULT_STEPS, default="cpu", help="default: cpu")
    parser.add_argument("--ranks", type=positive, default=1, help="more than one are started with mpirun")
    parser.add_argument("--threads", type=positive, help="of each rank")
    parser.add_argument(
        "--steps",
        type=positive,
        help=f"of a DHFR run (default: {DEFAULT_STEPS['cpu']} on a CPU, {DEFAULT_STEPS['gpu']} on a GPU); "
        "for given decks, the most that a run takes",
    )
    parser.add_argument("--copies", type=int, nargs="+", choices=TILINGS, default=list(TILINGS), help="of DHFR")
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = parse_arguments()
    launcher = ["mpirun", "-n", str(arguments.ranks)] if arguments.ranks > 1 else []
    options = ["--device", arguments.device]
    if arguments.threads:
        options += ["--threads", str(arguments.threads)]
    if arguments.steps:
        options += ["--max-steps", str(arguments.steps)]

    with tempfile.TemporaryDirectory() as folder:
        steps = arguments.steps or DEFAULT_STEPS[arguments.device]
        decks = arguments.decks or write_default_decks(Path(folder), arguments.copies, steps)
        print(f"{'deck':<24}{'atoms':>10}{'start-up/s':>12}{'us/step':>12}", flush=True)
        for deck in decks:
            timing = time_command([*launcher, arguments.tessera, "run", str(deck), *options])
            step = timing.seconds_per_step()
            if step is None:
                sys.exit(f"{deck}: the second half of the last run needs two ENERGY lines; lower outputEnergies")
            print(f"{deck.stem:<24}{timing.atoms:>10}{timing.start_up:>12.2f}{step * 1e6:>12.1f}", flush=True)


if __name__ == "__main__":
    main()
