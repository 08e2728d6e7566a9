/* What is to be evaluated: one orbital, or a density made of many. */
#pragma once

#include "model/gaussians.h"
#include "model/wavefunction.h"

/* Of orbitals psi with occupations n: psi, psi |psi|, and the sum of n psi^2. */
enum field_kind { FIELD_AMPLITUDE, FIELD_SIGNED_DENSITY, FIELD_DENSITY };

struct field {
    enum field_kind kind;
    struct gaussians gaussians;
    double *weights;     /* A row of term_count for each orbital. */
    double *occupations; /* Negative for the beta orbitals of a spin density. */
    int orbital_count;
};

/* What one orbital adds to a field; a macro, since it serves doubles and lanes. */
#define FIELD_TERM(kind, occupation, amplitude, magnitude) \
    ((kind) == FIELD_AMPLITUDE        ? (amplitude) \
     : (kind) == FIELD_SIGNED_DENSITY ? (amplitude) * (magnitude) \
                                      : (amplitude) * (amplitude) * (occupation))

TS_BEGIN_C

struct field field_of_orbital(const struct wavefunction *wavefunction, enum spin spin, int index, enum field_kind kind);

/* The density of all electrons, or that of alpha less that of beta electrons. */
bool field_of_density(const struct wavefunction *wavefunction, bool spin_density, struct field *field,
                      struct error *error);

void field_clear(struct field *field);

/* "bohr^-3/2" or "bohr^-3". */
const char *field_unit(const struct field *field);

TS_END_C
