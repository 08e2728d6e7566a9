#!/usr/bin/env python3
"""Time tessera's analysis commands, whole, on made-up trajectories.

On the CPU every program gets one thread and is charged its CPU time, beside mdtraj and MDAnalysis.
On the GPU the wall time counts, and only numpy and h5py are needed.
"""

import argparse
import mmap
import os
import struct
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from timing import timed

Array = NDArray[np.float64]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
JOBS = ["matrix", "rmsd", "rdf", "potential", "periodic", "ligand", "kernels"]
PLAIN_BLOCK = 4 << 20
COULOMB_FLOPS, LENNARD_JONES_FLOPS = 11, 15

# Each is run as `python -c PEER PSF TRAJECTORY OUT.npy`.
MDTRAJ = "import sys, mdtraj, numpy as np; t = mdtraj.load(sys.argv[2], top=sys.argv[1])\n"
MDANALYSIS = "import sys, warnings, MDAnalysis, numpy as np; warnings.simplefilter('ignore')\n"
MDANALYSIS += "u = MDAnalysis.Universe(sys.argv[1], sys.argv[2])\n"
MATRIX_PEERS = {
    "mdtraj, which computes both triangles": MDTRAJ
    + "t.center_coordinates()\n"
    + "np.save(sys.argv[3], [10 * mdtraj.rmsd(t, t, i, precentered=True) for i in range(len(t))])",
}
RMSD_PEERS = {
    "mdtraj": MDTRAJ + "np.save(sys.argv[3], 10 * mdtraj.rmsd(t, t, 0))",
    "MDAnalysis": MDANALYSIS
    + "from MDAnalysis.analysis.rms import RMSD\n"
    + "np.save(sys.argv[3], RMSD(u).run().results.rmsd[:, 2])",
}
RDF_PEERS = {
    "mdtraj": MDTRAJ
    + "pairs = np.transpose(np.triu_indices(t.n_atoms, 1))\n"
    + "np.save(sys.argv[3], mdtraj.compute_rdf(t, pairs, (0, 1), n_bins=100)[1])",
    "MDAnalysis": MDANALYSIS
    + "from MDAnalysis.analysis.rdf import InterRDF\n"
    + "np.save(sys.argv[3], InterRDF(u.atoms, u.atoms, 100, (0, 10), exclusion_block=(1, 1)).run().results.rdf)",
}


@dataclass
class System:
    psf: Path
    dcd: Path
    atoms: int
    frames: int


def record(data: bytes) -> bytes:
    return struct.pack("<i", len(data)) + data + struct.pack("<i", len(data))


def write_system(folder: Path, atoms: int, frames: int, density: float) -> System:
    """Atoms scattered over a periodic cube, each jumping about its place by 1 Å along each axis."""
    stem = folder / f"{atoms}x{frames}"
    system = System(stem.with_suffix(".psf"), stem.with_suffix(".dcd"), atoms, frames)
    lines = [
        f"{i + 1:8d} A    {i // 10 + 1:<4d} GAS  C{i % 10:<3d} C    {0.4 - 0.8 * (i % 2):10.6f}{12.011:14.4f}{0:12d}"
        for i in range(atoms)
    ]
    sections = "".join(f"\n{0:8d} !{name}\n\n" for name in ("NBOND: bonds", "NTHETA", "NPHI", "NIMPHI"))
    system.psf.write_text(
        f"PSF\n\n{1:8d} !NTITLE\n REMARKS\n\n{atoms:8d} !NATOM\n" + "\n".join(lines) + "\n" + sections
    )
    edge, random = (atoms / density) ** (1 / 3), np.random.default_rng(1)
    places = random.uniform(0, edge, (3, atoms))
    with system.dcd.open("wb") as file:
        file.write(record(struct.pack("<4s9if10i", b"CORD", frames, 0, 1, frames, *[0] * 5, 1, 1, *[0] * 8, 24)))
        file.write(record(struct.pack("<i80s", 1, b" " * 80)) + record(struct.pack("<i", atoms)))
        for _ in range(frames):
            file.write(record(struct.pack("<6d", edge, 0, edge, 0, 0, edge)))
            for row in places + random.standard_normal((3, atoms)):
                file.write(record(row.astype("<f4").tobytes()))
    return system


def plain_reading(paths: list[Path]) -> float:
    started, buffer = time.perf_counter(), bytearray(PLAIN_BLOCK)
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
    return time.perf_counter() - started


def plain_writing(path: Path, size: int, direct: bool) -> float:
    """With the sync that tessera also waits for: through the page cache, or past it on four threads."""
    block = mmap.mmap(-1, PLAIN_BLOCK)  # Aligned, as O_DIRECT needs.
    block.write(np.random.default_rng(1).bytes(PLAIN_BLOCK))
    started = time.perf_counter()
    file = os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_DIRECT if direct else 0))
    os.posix_fallocate(file, 0, size)
    with ThreadPoolExecutor(4 if direct else 1) as threads:
        list(threads.map(lambda offset: os.pwrite(file, block, offset), range(0, size - PLAIN_BLOCK, PLAIN_BLOCK)))
    os.fsync(file)
    seconds = time.perf_counter() - started
    os.close(file)
    path.unlink()
    return seconds


@dataclass
class Bench:
    program: Path
    gpu: bool
    folder: Path
    peak: float

    def run(self, *words: object) -> tuple[float, str]:
        done = timed(*words, environment=os.environ | ({} if self.gpu else ONE_THREAD))
        return done.wall_seconds if self.gpu else done.cpu_seconds, done.output

    def tessera(self, command: str, system: System, *words: object, repeats: int = 1) -> tuple[float, str]:
        device = ["--device", "gpu" if self.gpu else "cpu", *([] if self.gpu else ["--threads", 1])]
        return self.run(self.program, command, *device, "--top", system.psf, *words, *[system.dcd] * repeats)

    def compare(self, peers: dict[str, str], system: System, seconds: float, result: Array) -> None:
        for name, code in peers.items():
            path = self.folder / "peer.npy"
            theirs, _ = self.run(sys.executable, "-c", code, system.psf, system.dcd, path)
            difference = np.abs(np.load(path) - result).max()
            print(f"    {name}: {theirs:.2f} s, {theirs / seconds:.1f} times as long; differs by {difference:.1e}")

    def matrix(self, atoms: int, frames: int, repeats: int = 1) -> None:
        system, path = write_system(self.folder, atoms, frames, 0.1), self.folder / "matrix.h5"
        if self.gpu:  # The first run also loads CUDA's libraries from the disk.
            start = min(self.tessera("rmsd-matrix", system, "-o", path, "--last", 1)[0] for _ in range(2))
            print(f"rmsd-matrix, 2 frames of {atoms} atoms: {start:.2f} s")
        seconds, account = self.tessera("rmsd-matrix", system, "-o", path, repeats=repeats)
        count = frames * repeats
        rate = count * (count - 1) / 2 * atoms / seconds
        print(f"rmsd-matrix, {count} frames of {atoms} atoms: {seconds:.2f} s, {rate:.2e} pair-atoms/s")
        print("   ", account.strip("# \n"))
        with h5py.File(path) as file:
            if not self.gpu:
                self.compare(MATRIX_PEERS, system, seconds, file["rmsd"][:])
            elif not np.array_equal(file["rmsd"][0], file["rmsd"][:, 0]):
                sys.exit("the matrix is not symmetric")
        size = path.stat().st_size
        path.unlink()
        if self.gpu:
            print(f"    plainly reading the input: {plain_reading([system.dcd] * repeats):.2f} s")
            for way, direct in ("directly", True), ("through the page cache", False):
                print(f"    plainly writing {size / 1e9:.1f} GB {way}: {plain_writing(path, size, direct):.2f} s")

    def table(self, command: str, system: System, peers: dict[str, str], *words: object) -> None:
        seconds, output = self.tessera(command, system, *words)
        print(f"{command}, {system.frames} frames of {system.atoms} atoms: {seconds:.3f} s")
        if not self.gpu:
            self.compare(peers, system, seconds, np.loadtxt(output.splitlines())[:, 1])

    def rmsd(self, atoms: int, frames: int) -> None:
        self.table("rmsd", write_system(self.folder, atoms, frames, 0.1), RMSD_PEERS)

    def rdf(self, atoms: int, frames: int, peers: dict[str, str]) -> None:
        self.table("rdf", write_system(self.folder, atoms, frames, 0.0334), peers, "--a", "all")

    def grid(self, title: str, system: System, work: float, flops: int, *words: object) -> None:
        """`work` is the pairs of a grid point in one frame. On the GPU, a run of one frame gives the start-up."""
        path = self.folder / "grid.h5"
        command = title.split(",")[0]
        seconds, _ = self.tessera(command, system, "-o", path, *words)
        start = self.tessera(command, system, "-o", path, "--last", 0, *words)[0] if self.gpu else 0
        with h5py.File(path) as file:
            points = max(dataset.size for dataset in file.values())
        each = (seconds - start) / (system.frames - self.gpu)
        line = f"{title}, {system.frames} frames of {system.atoms} atoms, {points} points: {seconds:.2f} s"
        line += f", {each:.3g} s a frame"
        if work:
            line += f", {points * work / each:.2e} pairs/s"
        if work and self.gpu:
            line += f", {100 * flops * points * work / each / self.peak:.0f}% of the peak at {flops} flops a pair"
        print(line)

    def potential(self, atoms: int, frames: int) -> None:
        system = write_system(self.folder, atoms, frames, 0.1)
        self.grid("potential, direct", system, atoms, COULOMB_FLOPS, "--spacing", 0.5 if self.gpu else 1)

    def periodic(self, atoms: int, frames: int) -> None:
        self.grid("potential, periodic", write_system(self.folder, atoms, frames, 0.1), 0, 0, "--periodic")

    def ligand(self, atoms: int, frames: int) -> None:
        system = write_system(self.folder, atoms, frames, 0.1)
        parameters, probe = self.folder / "gas.prm", self.folder / "probe.txt"
        ligand = ["--parameters", parameters, "--padding", 0]
        parameters.write_text("* gas\n*\nNONBONDED\nC 0 -0.1 1.5\nEND\n")
        self.grid("ligand-map, oxygen", system, 0, 0, *ligand, "--probe", "oxygen")
        # Atoms without size exclude no trial, so each meets all atoms within the cutoff.
        parameters.write_text("* gas\n*\nNONBONDED\nC 0 -0.1 0.01\nEND\n")
        probe.write_text("0 0 0 0.1 0.01\n")
        places = 6 if self.gpu else 2
        pairs = places**3 * 0.1 * 4 / 3 * np.pi * 10**3
        unscreened = ["--probe", probe, "--subsample", places]
        self.grid("ligand-map, unscreened", system, pairs, LENNARD_JONES_FLOPS, *ligand, *unscreened)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the tessera binary, in its build folder")
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)} (default: all)")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--peak", type=float, default=67, help="the GPU's float32 TFLOP/s (default: an H100 SXM's)")
    args = parser.parse_intermixed_args()
    gpu, jobs = args.device == "gpu", args.jobs or JOBS
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.program.resolve(), gpu, Path(folder), 1e12 * args.peak)
        if "matrix" in jobs:
            for shape in [(3341, 1000, 20)] if gpu else [(214, 500, 1), (214, 5000, 1), (3341, 2000, 1)]:
                bench.matrix(*shape)
        if "rmsd" in jobs:
            bench.rmsd(3341, 5000)
        if "rdf" in jobs and gpu:
            bench.rdf(30000, 500, {})
        elif "rdf" in jobs:
            bench.rdf(1000, 100, RDF_PEERS)
            bench.rdf(10000, 20, {"MDAnalysis": RDF_PEERS["MDAnalysis"]})
        if "potential" in jobs:
            bench.potential(*((20000, 100) if gpu else (3341, 5)))
        if "periodic" in jobs:
            bench.periodic(*((20000, 100) if gpu else (3341, 1)))
        if "ligand" in jobs:
            bench.ligand(*((20000, 60) if gpu else (3341, 1)))
        if "kernels" in jobs:
            kernels = bench.program.parent / "tests/bin/bench_pairs"
            print(bench.run(kernels, args.device, 20000 if gpu else 2048, 3341)[1], end="")


if __name__ == "__main__":
    main()
