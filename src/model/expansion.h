/* The linear map from a wavefunction's basis functions, under its convention, to the terms of model/gaussians.h. */
#pragma once

#include "model/gaussians.h"
#include "model/wavefunction.h"

/* Function `function` holds `factor` times term `term`. */
struct expansion_entry {
    int function, term;
    double factor;
};

/* Primitives of one atom with one exponent share a Gaussian. */
struct expansion {
    struct gaussians gaussians;
    struct expansion_entry *entries;
    int entry_count, function_count;
};

struct expansion expansion_create(const struct wavefunction *wavefunction);
void expansion_clear(struct expansion *expansion);

/* The weights of the orbital with these coefficients. */
void expansion_weights(const struct expansion *expansion, const double *coefficients, double *weights);

/* The overlap of each orbital of a set with the function that `weights` makes of `other`. */
void expansion_overlaps(const struct expansion *expansion, const struct orbital_set *set, const struct gaussians *other,
                        const double *weights, double *overlaps);
