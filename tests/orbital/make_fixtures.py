#!/usr/bin/env python3
"""Write the files in data/: random orthonormal orbitals over shells up to G, as each program would write them.

Overlaps and expected values come from PySCF. Nothing has symmetry, so every sign and order matters.
"""

import itertools
import math
from pathlib import Path

import numpy as np
from pyscf import gto

DATA = Path(__file__).parent / "data"
BOHR = 0.529177210903
ATOMS = [("O", 8, (0.2, -0.1, 0.1)), ("H", 1, (1.6, 0.8, 0.9)), ("H", 1, (-1.2, 1.0, -0.3))]
BASIS = {
    "O": [
        [0, (130.7, 0.15), (23.8, 0.54), (6.4, 0.44)],
        [0, (2.5, -0.1), (0.4, 0.9)],
        [1, (2.5, 0.3), (0.4, 0.7)],
        [2, (1.9, 0.4), (0.6, 0.7)],
        [3, (1.1, 1.0)],
        [4, (1.4, 0.5), (0.8, 0.6)],
    ],
    "H": [[0, (1.3, 0.3), (0.2, 0.8)]],
}
ENERGIES = [[-1.2, -0.7, -0.5, 0.1], [-1.1, -0.6, -0.1, 0.2]]
ELECTRONS = [3, 2]
MOLDEN = ["1", "x y z", "xx yy zz xy xz yz", "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz"]
MOLDEN.append("xxxx yyyy zzzz xxxy xxxz xyyy yyyz xzzz yzzz xxyy xxzz yyzz xxyz xyyz xyzz")
FCHK = [*MOLDEN[:4], "zzzz yzzz yyzz yyyz yyyy xzzz xyzz xyyz xyyy xxzz xxyz xxyy xxxz xxxy xxxx"]
GAMESS = [*MOLDEN[:3], "xxx yyy zzz xxy xxz xyy yyz xzz yzz xyz", MOLDEN[4]]


def odd_factorial(n):
    """(2n - 1)!!"""
    return math.prod(range(1, 2 * n, 2))


def norm(exponent, ell):
    return (2 * exponent / math.pi) ** 0.75 * (4 * exponent) ** (ell / 2)


def monomial_factor(label):
    """The P of docs/orbitals.md."""
    return math.prod(odd_factorial(label.count(axis)) for axis in "xyz")


class Orbitals:
    def __init__(self, cartesian):
        self.cartesian = cartesian
        self.mol = gto.M(atom=[(a[0], a[2]) for a in ATOMS], basis=BASIS, unit="bohr", cart=cartesian)
        overlap = self.mol.intor("int1e_ovlp")
        self.norms = np.sqrt(overlap.diagonal())
        self.sets = []
        for seed in (1, 2):
            raw = np.random.default_rng(seed).normal(size=(len(overlap), 4)) / self.norms[:, None]
            self.sets.append(raw @ np.linalg.inv(np.linalg.cholesky(raw.T @ overlap @ raw)).T)

    def shells(self):
        """Atom, l, exponents and normalised contraction coefficients."""
        mol = self.mol
        return [(mol.bas_atom(s), mol.bas_angular(s), mol.bas_exp(s), mol.bas_ctr_coeff(s)[:, 0]) for s in range(8)]

    def rows(self, spin, order):
        """For each function in a file's order: l, its monomial or m, and its standard coefficients."""
        standard = self.sets[spin] * self.norms[:, None]
        for (_, ell, _, _), first in zip(self.shells(), self.mol.ao_loc_nr(), strict=False):
            if self.cartesian or ell < 2:
                own = ["".join(c) or "1" for c in itertools.combinations_with_replacement("xyz", ell)]
                yield from ((ell, label, standard[first + own.index(label)]) for label in order[ell].split())
            else:
                for m in [0, *(sign * size for size in range(1, ell + 1) for sign in (1, -1))]:
                    yield ell, m, standard[first + ell + m]

    def expected(self):
        points = np.round(np.random.default_rng(3).normal(size=(12, 3)) * 0.7, 4)
        values = self.mol.eval_gto("GTOval", points / BOHR) @ np.hstack(self.sets)
        header = "x y z in Angstrom, then four alpha and four beta amplitudes; written by make_fixtures.py"
        name = "cartesian" if self.cartesian else "spherical"
        np.savetxt(DATA / f"{name}.expected", np.hstack([points, values]), "%.10g", header=header)


def molden(name, orbitals, radial=lambda a, ell: 1, angular=lambda ell, label: 1):
    lines = ["[Molden Format]", "[Atoms] AU"]
    lines += [f"{symbol} {i + 1} {z} {x[0]} {x[1]} {x[2]}" for i, (symbol, z, x) in enumerate(ATOMS)] + ["[GTO]"]
    for atom, shells in itertools.groupby(orbitals.shells(), lambda shell: shell[0]):
        lines.append(f"{atom + 1} 0")
        for _, ell, exponents, contraction in shells:
            lines.append(f" {'spdfg'[ell]} {len(exponents)} 1.00")
            lines += [f"  {a} {c * radial(a, ell):.10g}" for a, c in zip(exponents, contraction, strict=True)]
        lines.append("")
    lines += ["[MO]"] if orbitals.cartesian else ["[5D]", "[9G]", "[MO]"]
    for spin, i in itertools.product(range(2), range(4)):
        lines += [f"Ene= {ENERGIES[spin][i]}", f"Spin= {['Alpha', 'Beta'][spin]}", f"Occup= {i < ELECTRONS[spin]:d}"]
        rows = enumerate(orbitals.rows(spin, MOLDEN), 1)
        lines += [f"{n} {row[i] * angular(ell, label):.9f}" for n, (ell, label, row) in rows]
    (DATA / f"{name}.molden").write_text("\n".join(lines) + "\n")


def fchk(name, orbitals):
    def array(title, values):
        whole = isinstance(values[0], int)
        words, width = [f"{v:12d}" if whole else f"{v:16.8E}" for v in values], 6 if whole else 5
        rows = ["".join(words[i : i + width]) for i in range(0, len(words), width)]
        return [f"{title:43}{'I' if whole else 'R'}   N={len(values):12d}", *rows]

    shells = orbitals.shells()
    p_shell = shells.pop(2)
    types = [-1 if s == 1 else ell if orbitals.cartesian else -ell for s, (_, ell, _, _) in enumerate(shells)]
    counts = {"alpha electrons": ELECTRONS[0], "beta electrons": ELECTRONS[1], "basis functions": orbitals.mol.nao}
    lines = ["Random orbitals", "SP        UHF", *(f"{'Number of ' + k:43}I{v:17d}" for k, v in counts.items())]
    lines += array("Atomic numbers", [a[1] for a in ATOMS])
    lines += array("Current cartesian coordinates", [x for a in ATOMS for x in a[2]])
    lines += array("Shell types", [int(t) for t in types])
    lines += array("Number of primitives per shell", [len(s[2]) for s in shells])
    lines += array("Shell to atom map", [int(s[0]) + 1 for s in shells])
    lines += array("Primitive exponents", np.concatenate([s[2] for s in shells]))
    lines += array("Contraction coefficients", np.concatenate([s[3] for s in shells]))
    p_part = [p_shell[3] if s == 1 else np.zeros(len(shell[3])) for s, shell in enumerate(shells)]
    lines += array("P(S=P) Contraction coefficients", np.concatenate(p_part))
    for spin, word in enumerate(("Alpha", "Beta")):
        lines += array(f"{word} Orbital Energies", ENERGIES[spin])
    for spin, word in enumerate(("Alpha", "Beta")):
        lines += array(f"{word} MO coefficients", np.array([r[2] for r in orbitals.rows(spin, FCHK)]).T.ravel())
    (DATA / f"{name}.fchk").write_text("\n".join(lines) + "\n")


def gamess_basis(orbitals, bracketed):
    """The two hydrogens are listed as one atom that is unique by symmetry."""
    shells, lines, primitive = orbitals.shells(), ["     ATOMIC BASIS SET", "     ----------------", "", " O", ""], 0
    for number, parts in [(1, [0]), (2, [1, 2]), (3, [3]), (4, [4]), (5, [5]), (7, [7])]:
        lines += [" H", ""] if number == 7 else []
        label = "L" if len(parts) == 2 else "SPDFG"[shells[parts[0]][1]]
        for i, a in enumerate(shells[parts[0]][2]):
            primitive += 1
            pairs = [(shells[s][3][i] * norm(a, shells[s][1]), shells[s][3][i]) for s in parts]
            text = "".join(f"{bare:12.6f} ({c:12.8f})" if bracketed else f"{c:18.12f}" for bare, c in pairs)
            lines.append(f"{number:7d}   {label}{primitive:8d}{a:22.7f}{text}")
        lines.append("")
    return [*lines, " TOTAL NUMBER OF BASIS SET SHELLS             =    7"]


def gamess_orbitals(orbitals, spin, sign):
    lines = []
    for columns in (range(3), range(3, 4)):
        lines += ["", " " * 12 + "".join(f"{i + 1:11d}" for i in columns)]
        lines += [
            " " * 15 + "".join(f"{ENERGIES[spin][i]:11.4f}" for i in columns),
            " " * 11 + "          A" * len(columns),
        ]
        for n, (_, label, row) in enumerate(orbitals.rows(spin, GAMESS), 1):
            atom = max(1, n - 35)
            start = f"{n:5d}  {ATOMS[atom - 1][0]}{atom:3d}{label.upper().replace('1', 'S'):>4}"
            lines.append(start + "".join(f"{sign * row[i]:11.6f}" for i in columns))
    return [*lines, ""]


def gamess(name, orbitals, optimised):
    """An optimisation starts from another geometry, with orbitals of the other sign."""

    def atoms(scale):
        return [f" {symbol:10}{z:5.1f}" + "".join(f"{x * scale:20.10f}" for x in xyz) for symbol, z, xyz in ATOMS] + [
            ""
        ]

    lines = [" GAMESS layout, written by make_fixtures.py", " ATOM      ATOMIC                      COORDINATES (BOHR)"]
    lines += ["           CHARGE         X                   Y                   Z", *atoms(1.2 if optimised else 1)]
    lines += gamess_basis(orbitals, bracketed=optimised)
    lines += [f" NUMBER OF OCCUPIED ORBITALS ({w}) = {n}" for w, n in zip(("ALPHA", "BETA "), ELECTRONS, strict=True)]
    lines.append(" SCFTYP=UHF          RUNTYP=" + ("OPTIMIZE" if optimised else "ENERGY"))
    for spin, word in enumerate(("ALPHA", "BETA")):
        lines += [f"  ----- {word} SET ----- ", "", "     ------------", "     EIGENVECTORS", "     ------------"]
        lines += gamess_orbitals(orbitals, spin, -1 if optimised else 1)
    if optimised:
        lines += [" COORDINATES OF ALL ATOMS ARE (ANGS)", "   ATOM   CHARGE       X     Y     Z", " " + "-" * 60]
        lines += [*atoms(BOHR), "     ------------------", "     MOLECULAR ORBITALS", "     ------------------"]
        for spin, word in enumerate(("ALPHA", "BETA")):
            lines += ["", f"          **** {word} SET ****", *gamess_orbitals(orbitals, spin, 1)]
    (DATA / f"{name}.log").write_text("\n".join([*lines, " ...... END OF UHF CALCULATION ......"]) + "\n")


def main():
    cartesian, spherical = Orbitals(True), Orbitals(False)
    cartesian.expected()
    spherical.expected()

    def old_psi4(a, ell):
        return norm(a, ell) / math.sqrt(odd_factorial(ell))

    def one_norm_a_shell(ell, label):
        return math.sqrt(odd_factorial(ell) / monomial_factor(label))

    def orca_signs(ell, m):
        return -1 if ell > 2 and abs(m) > 2 else 1

    molden("spherical", spherical)
    molden("spherical_orca", spherical, lambda a, ell: norm(a, ell) / (math.sqrt(3) if ell == 4 else 1), orca_signs)
    molden("cartesian", cartesian)
    molden("cartesian_xtb", cartesian, old_psi4)
    molden("cartesian_tblite", cartesian, old_psi4, one_norm_a_shell)
    molden("cartesian_psi4", cartesian, lambda a, ell: 1.3, one_norm_a_shell)
    molden("cartesian_turbomole", cartesian, lambda a, ell: 1 / math.sqrt(odd_factorial(ell)))
    molden("cartesian_cfour", cartesian, angular=lambda ell, label: 1 / math.sqrt(monomial_factor(label)))
    fchk("spherical", spherical)
    fchk("cartesian", cartesian)
    gamess("cartesian", cartesian, optimised=False)
    gamess("cartesian_optimised", cartesian, optimised=True)


if __name__ == "__main__":
    main()
