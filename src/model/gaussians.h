/* The one form in which orbitals are computed: a sum of Gaussians, each times a polynomial. Atomic units.

   With (u, v, w) = sqrt(exponent) (r - centre), a Gaussian has a term u^i v^j w^k exp(-u^2 - v^2 - w^2) for each
   i + j + k up to its degree, with k running fastest. A function is an array of weights, one for each term. */
#pragma once

#include "base/vector.h"

enum { MAX_DEGREE = 4, MAX_TERMS = 35 };

struct gaussian {
    struct dvec3 centre;
    double exponent;
    int degree, first_term;
};

struct gaussians {
    struct gaussian *items;
    int count, term_count;
};

TS_INLINE int terms_up_to(int degree)
{
    return (degree + 1) * (degree + 2) * (degree + 3) / 6;
}

TS_INLINE int term_index(int degree, int i, int j, int k)
{
    return terms_up_to(degree) - terms_up_to(degree - i) + j * (degree - i + 1) - j * (j - 1) / 2 + k;
}

TS_BEGIN_C

/* Sets overlaps[t] to the integral of term t of `bra` times the function that `weights` makes of `ket`. */
void gaussians_overlap(const struct gaussians *bra, const struct gaussians *ket, const double *weights,
                       double *overlaps);

/* Moves a function rigidly, in place: what was at r is then at (rows[0] . r, rows[1] . r, rows[2] . r) + shift. */
void gaussians_move(struct gaussians *gaussians, double *weights, const struct dvec3 rows[3], struct dvec3 shift);

TS_END_C
