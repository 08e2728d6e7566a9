#!/usr/bin/env python3
"""Print src/analysis/orbital/xtb_basis_table.h from the Molden files that the xtb program writes.

libxtb returns orbital coefficients but not the basis that they refer to.
"""

import math
import subprocess
import tempfile
from pathlib import Path

LAST_ELEMENT = 86
HEADER = """\
/* The GFN2-xTB basis, written by scripts/make_xtb_basis.py. Each shell is a Slater function fitted by Gaussians, so
   shells share a few shapes and differ in size. */
#pragma once

#include "model/wavefunction.h"

/* Exponents are relative to the first; coefficients follow the standard convention. */
struct xtb_shape {
    int l, count;
    struct primitive primitives[6];
};

/* An element's list ends at an exponent of 0. */
struct xtb_shell {
    int shape;
    double first_exponent;
};
"""

Shape = tuple[int, list[tuple[float, float]]]


def hydride_basis(element: int) -> list[list[str]]:
    """The lines that describe an element's shells, split into words. xtb writes no file for some lone atoms."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.xyz").write_text(f"2\n\n{element} 0 0 0\nH 0 0 1.7\n")
        command = ["xtb", "in.xyz", "--molden", "--etemp", "5000"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        text = Path(folder, "molden.input").read_text()
    lines = [line.split() for line in text.split("[GTO]")[1].strip().splitlines()]
    return lines[1 : lines.index([])]


def shells_of(element: int) -> list[tuple[float, Shape]]:
    """Each shell's first exponent and shape."""
    lines, shells = hydride_basis(element), []
    while lines:
        momentum, count = "spd".index(lines[0][0]), int(lines[0][1])
        primitives = [(float(a), float(c)) for a, c in lines[1 : 1 + count]]
        lines = lines[1 + count :]
        first, root = primitives[0][0], math.sqrt(3 if momentum == 2 else 1)
        shape = [(a / first, c * root / (2 * a / math.pi) ** 0.75 / (4 * a) ** (momentum / 2)) for a, c in primitives]
        shells.append((first, (momentum, shape)))
    return shells


def shape_text(shape: Shape) -> str:
    """A C initialiser, with few enough digits that equal shapes give equal text."""
    momentum, primitives = shape
    pairs = ", ".join(f"{{{a:.10g}, {c:.10g}}}" for a, c in primitives)
    return f"{{{momentum}, {len(primitives)}, {{{pairs}}}}}"


def main() -> None:
    shapes: dict[str, int] = {}
    rows = []
    for element in range(1, LAST_ELEMENT + 1):
        shells = [(shapes.setdefault(shape_text(shape), len(shapes)), first) for first, shape in shells_of(element)]
        rows.append(f"[{element}] = {{" + ", ".join(f"{{{shape}, {first:.10g}}}" for shape, first in shells) + "}")
    print(HEADER)
    print("static const struct xtb_shape xtb_shapes[] = {\n" + ",\n".join(shapes) + ",\n};\n")
    print("static const struct xtb_shell xtb_shells[][4] = {\n" + ",\n".join(rows) + ",\n};")


if __name__ == "__main__":
    main()
