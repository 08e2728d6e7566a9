"""A small box of water, decks for it, and tessera run on them."""

import math
import struct
import subprocess
import zlib
from pathlib import Path

import h5py
import program

STOPPED = 75
SPACING = 3.11

PARAMETERS = """* A three-site water
*
BONDS
OW HW 450.0 0.9572
ANGLES
HW OW HW 55.0 104.52
NONBONDED
OW 0.0 -0.1521 1.7682
HW 0.0 -0.046 0.2245
END
"""

SETUP = """structure water.psf
coordinates water.pdb
parameters water.prm
paraTypeCharmm on
exclude scaled1-4
cutoff 5.5
switchdist 4.5
PME on
temperature 300
outputName out
"""

PRESSURE_BATH = """langevin on
langevinTemp 300
langevinDamping 5
langevinPiston on
langevinPistonTarget 1
langevinPistonTemp 300
langevinPistonPeriod 2000
langevinPistonDecay 1000
"""

EVERY_OUTPUT = """outputEnergies 10
restartFreq 30
dcdFreq 10
velDcdFreq 20
xtcFreq 10
xstFreq 10
h5mdFreq 10
wrapAll on
analyze rmsd drift -every 10 -fit "name OW"
"""


def molecule(index, side):
    """Three positions on a lattice, turned by angles that never repeat."""
    centre = [SPACING * (index // side**axis % side - (side - 1) / 2) for axis in range(3)]
    turn, tilt = 2.4 * index, 1.1 * index
    positions = [centre]
    for bend in (turn, turn + math.radians(104.52)):
        arm = (math.cos(bend), math.sin(bend) * math.cos(tilt), math.sin(bend) * math.sin(tilt))
        positions.append([c + 0.9572 * a for c, a in zip(centre, arm, strict=True)])
    return positions


def psf_section(title, rows, per_line):
    numbers = [f"{number:8d}" for row in rows for number in row]
    lines = ["".join(numbers[first : first + per_line]) for first in range(0, len(numbers), per_line)]
    return "\n".join([f"{len(rows):8d} !{title}", *lines, "", ""])


def write_system(folder, side, clash=False):
    kinds = [("OW", "OW", -0.834, 15.9994), ("HW1", "HW", 0.417, 1.008), ("HW2", "HW", 0.417, 1.008)]
    molecules = [molecule(index, side) for index in range(side**3)]
    if clash:
        molecules[1] = [[x + 0.3, y + 0.3, z + 1.1] for x, y, z in molecules[0]]
    atoms, records = [], []
    for index, positions in enumerate(molecules):
        for (name, kind, charge, mass), (x, y, z) in zip(kinds, positions, strict=True):
            serial = len(atoms) + 1
            atoms.append(
                f"{serial:8d} W    {index + 1:<4d} HOH  {name:4s} {kind:4s} {charge:10.6f} {mass:13.4f}    0\n"
            )
            records.append(f"ATOM  {serial:5d}  {name:3s} HOH  {index + 1:4d}    {x:8.3f}{y:8.3f}{z:8.3f}")
            records.append(f"{index < 2:6.2f}  0.00      W\n")
    oxygens = range(1, len(atoms), 3)
    (folder / "water.psf").write_text(
        f"PSF\n\n       1 !NTITLE\n REMARKS water\n\n{len(atoms):8d} !NATOM\n{''.join(atoms)}\n"
        + psf_section("NBOND", [(o, o + h) for o in oxygens for h in (1, 2)], 8)
        + psf_section("NTHETA", [(o + 1, o, o + 2) for o in oxygens], 9)
        + psf_section("NPHI", [], 8)
        + psf_section("NIMPHI", [], 8)
    )
    (folder / "water.pdb").write_text("".join(records) + "END\n")
    (folder / "water.prm").write_text(PARAMETERS)


def write_deck(folder, commands, *, side=4, edge=None, clash=False, seed=1, timestep=2, rigid="all"):
    folder.mkdir(exist_ok=True)
    write_system(folder, side, clash)
    edge = edge or round(side * SPACING, 2)
    cell = f"cellBasisVector1 {edge} 0 0\ncellBasisVector2 0 {edge} 0\ncellBasisVector3 0 0 {edge}\n"
    choices = f"timestep {timestep}\nrigidBonds {rigid}\n" + (f"seed {seed}\n" if seed else "")
    (folder / "deck.namd").write_text(SETUP + cell + choices + commands + "\n")
    return folder


def deck_words(folder, *words, verb="run"):
    return verb, folder / "deck.namd", "--device", program.options.device, "--threads", 1, *words


def start(folder, *words):
    return subprocess.Popen(program.command(*deck_words(folder, *words)), stdout=subprocess.PIPE, text=True)


def call(folder, *words, verb="run", **arguments):
    """As program.call, with the errors in the log."""
    return program.call(*deck_words(folder, *words, verb=verb), stderr=subprocess.STDOUT, **arguments)


def run(folder, *words, **arguments):
    return call(folder, *words, **arguments).stdout


def processes(process):
    """The ranks that `start` made."""
    if program.options.ranks == 1:
        return [process.pid]
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


CLOCKED = "thermo/speed/value"  # The one dataset that differs between equal runs.


def growing_datasets(path):
    """Every step, time and value of an H5MD file."""
    found = {}

    def add(name, item):
        if isinstance(item, h5py.Dataset) and name.split("/")[-1] in ("step", "time", "value"):
            found[name] = item[()]

    with h5py.File(path, "r") as file:
        file.visititems(add)
        position = file.get("particles/trajectory/position")
        assert position is None or len(position["value"]) == len(position["step"]), "MDAnalysis would fail"
    return found


def contents(path):
    """The bytes of each part. A resumed H5MD file has its data at other offsets, and a DCD file counts its frames."""
    if path.suffix == ".h5md":
        return {name: values.tobytes() for name, values in growing_datasets(path).items() if name != CLOCKED}
    return {"frames": path.read_bytes()[24:]} if path.suffix == ".dcd" else {"all": path.read_bytes()}


def assert_starts_the_same(whole, unfinished):
    expected, found = contents(whole), contents(unfinished)
    assert any(found.values()), f"{unfinished.name} is empty"
    for name, part in found.items():
        assert expected[name].startswith(part), f"{unfinished.name}: {name} holds something else"


def assert_same_outputs(whole, folder):
    """Bit for bit, but for the copies kept of earlier states, which a kill may renew."""
    paths = [path for path in whole.glob("out.*") if path.is_file() and path.suffix not in (".checkpoint", ".old")]
    assert whole / "out.coor" in paths
    for path in paths:
        read = contents if path.suffix == ".h5md" else Path.read_bytes
        assert read(path) == read(folder / path.name), f"{path.name} differs"


def seal(checkpoint):
    """The bytes of a checkpoint with the checksum that docs/restarts.md specifies."""
    return checkpoint[:8] + struct.pack("<I", zlib.crc32(checkpoint[12:])) + checkpoint[12:]


def checkpoint_place(folder):
    """(command, steps done) of the newest checkpoint, after checking both files."""
    places = [(0, 0)]
    for path in (folder / "out.checkpoint", folder / "out.previous.checkpoint"):
        if path.exists():
            checkpoint = path.read_bytes()
            assert checkpoint == seal(checkpoint), f"{path.name} is damaged"
            places.append(struct.unpack_from("<2q", checkpoint, 64))
    return max(places)
