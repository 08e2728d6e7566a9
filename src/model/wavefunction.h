/* Molecular orbitals over contracted Gaussian shells, with the numbers as their source gave them. Atomic units. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum { MAX_ANGULAR = 4 };
enum spin { SPIN_ALPHA, SPIN_BETA };

/* Of Cartesian components. Spherical ones always run m = 0, +1, -1, +2, ... */
enum component_order { ORDER_MOLDEN, ORDER_FCHK, ORDER_GAMESS };

/* With N = (2a/pi)^(3/4) (4a)^(l/2), P = (2i-1)!! (2j-1)!! (2k-1)!! and L = (2l-1)!!, a standard Cartesian function is
   the sum of c N x^i y^j z^k exp(-a r^2) / sqrt(P) over its primitives, and a spherical one has the same norm.
   A convention says how to get there from a source's numbers. All zero is the standard. */
enum shell_scale { SHELL_AS_WRITTEN, SHELL_NORMALISED, SHELL_ROOT_L, SHELL_ROOT_3_FOR_G };
enum cartesian_scale { CARTESIAN_AS_WRITTEN, CARTESIAN_ROOT_P, CARTESIAN_ROOT_P_OVER_L };
struct convention {
    const char *name;
    enum shell_scale shell;
    enum cartesian_scale cartesian;
    bool includes_norm; /* The source gives c N for c. */
    bool flipped;       /* Components with |m| of 3 and 4 have the other sign. */
};

struct primitive {
    double exponent, coefficient;
};

struct shell {
    int atom, l, first_primitive, primitive_count;
    bool spherical; /* Means nothing for S and P, which are 1 and x, y, z. */
};

struct orbital {
    double energy, occupation;
};

struct orbital_set {
    struct orbital *orbitals;
    double *coefficients; /* A row of function_count for each orbital. */
    int count;
};

struct wavefunction {
    int *elements;
    struct dvec3 *positions;
    struct shell *shells;
    struct primitive *primitives;
    int atom_count, shell_count, primitive_count, function_count;
    enum component_order order;
    struct convention convention;
    struct orbital_set spins[2]; /* A restricted wavefunction has no beta orbitals, and occupations up to 2. */
};

TS_INLINE int shell_size(const struct shell *shell)
{
    return shell->spherical ? 2 * shell->l + 1 : (shell->l + 1) * (shell->l + 2) / 2;
}

TS_BEGIN_C

/* For sources that grow a wavefunction piece by piece. A primitive joins the last shell. */
void wavefunction_add_atom(struct wavefunction *wavefunction, int element, struct dvec3 position);
void wavefunction_add_shell(struct wavefunction *wavefunction, int atom, int l, bool spherical);
void wavefunction_add_primitive(struct wavefunction *wavefunction, double exponent, double coefficient);

/* Fills the first orbitals of each spin with one electron each. */
void wavefunction_occupy(struct wavefunction *wavefunction, int alpha_electrons, int beta_electrons);

/* Frees the arrays and leaves an empty wavefunction. */
void wavefunction_clear(struct wavefunction *wavefunction);

/* The orbitals that electrons of this spin occupy: the alpha set, if restricted. */
const struct orbital_set *wavefunction_set(const struct wavefunction *wavefunction, enum spin spin);

/* The index in that set of "homo", "lumo+1" and the like, or of a number that counts from 1 in the source's order. */
bool wavefunction_find_orbital(const struct wavefunction *wavefunction, enum spin spin, const char *name, int *index,
                               struct error *error);

/* "alpha" or "beta", in any case. */
bool spin_from_name(const char *name, enum spin *spin, struct error *error);

TS_END_C
