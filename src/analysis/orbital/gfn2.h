/* GFN2-xTB wavefunctions (Bannwarth, Ehlert and Grimme 2019) from libxtb, which is loaded when first needed. */
#pragma once

#include "analysis/orbital/region.h"
#include "model/wavefunction.h"

/* libxtb keeps arrays as large as the square of the basis on the stack. */
#define GFN2_STACK_BYTES ((size_t)1 << 30)

struct gfn2_settings {
    int charge, unpaired, iterations;
};

struct gfn2;

/* Also fills an empty wavefunction with the basis and the occupations. The caller clears it, after a failure too. */
struct gfn2 *gfn2_create(const int *elements, int count, struct gfn2_settings settings,
                         struct wavefunction *wavefunction, struct error *error);
void gfn2_destroy(struct gfn2 *gfn2);

/* Sets that wavefunction's positions, energies and coefficients; false if the charges do not converge. Each call
   starts afresh, so its result depends on no earlier one. Any thread may call it. */
bool gfn2_solve(const struct gfn2 *gfn2, const struct embedding *embedding, struct wavefunction *wavefunction,
                struct error *error);
