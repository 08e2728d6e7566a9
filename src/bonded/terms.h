/* The kinds of bonded term, the words that follow their atoms, and the kernel that computes them all. */
#pragma once

#include "domdec/tabulated.h"
#include "domdec/term_lists.h"

/* The dearest come first, so that they start first. */
enum bonded_kind {
    TERM_CMAP,         /* first patch, patches along an angle */
    TERM_DIHEDRAL,     /* k, cos and sin of the phase, n */
    TERM_IMPROPER,     /* the same */
    TERM_ANGLE,        /* k, the angle or its cosine, whether it is the cosine */
    TERM_PAIR,         /* product of charges, a, b; all for lengths in cutoffs */
    TERM_BOND,         /* k, lower and upper length, bend, the largest squared force for the narrow sums */
    TERM_UREY_BRADLEY, /* the same */
    BONDED_KINDS
};

/* The energy on one square of a map is the sum of c[i][j] t^i u^j. */
struct __attribute__((aligned(16))) cmap_patch {
    float c[4][4];
};

/* Fills size x size patches with the product of periodic cubic splines through the values. */
void cmap_fit(const double *values, int size, struct cmap_patch *patches);

struct bonded_forces_args {
    struct term_ranges terms;
    const struct point *positions;
    const struct box *box;
    const struct cmap_patch *patches;
    const struct tabulated_row *tabulated;
    enum lj_form lj;
    enum coulomb_form coulomb;
    struct lj_switch lj_switch;
    float cutoff;
    struct force_sums forces;
    enum wanted wanted;
    struct tallies *tallies;
};
TS_DECLARE_KERNEL(bonded_forces)
