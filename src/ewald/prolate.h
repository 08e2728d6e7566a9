/* Ewald summation with prolate spheroidal functions (Liang, Lu, Barnett, Greengard and Jiang 2025): the split of 1 / r
   and the window that spreads charges, in double precision on the host. docs/ewald.md has the formulas. */
#pragma once

#include "model/pair_physics.h"

enum { WAVE_INTERVALS = 1024, WAVE_RANGE = 64, MOST_WINDOW_ORDER = 12 };

/* The smooth part of 1 / r has the transform 4 pi / k^2 times this function of k times the cutoff. */
struct split_transform {
    double value[WAVE_INTERVALS + 1], slope[WAVE_INTERVALS + 1];
};

struct split {
    struct split_polynomial polynomial;
    struct split_transform transform;
    double at_zero;       /* The smooth part at r = 0, in 1 / cutoff. */
    double second_moment; /* The rest integrates over space to 2 pi cutoff^2 times this. */
};

/* The split's density is a sum of `terms` fixed polynomials times `weights`, of which the first must be 1. */
void split_make(struct split *split, const double *weights, int terms);

/* The transform of one of those polynomials. */
void split_transform_of_part(struct split_transform *transform, int part);

/* The classical split, for comparison; `sharpness` is the Ewald coefficient times the cutoff. */
void split_transform_gaussian(struct split_transform *transform, double sharpness);
double split_transform_at(const struct split_transform *transform, double wave);

/* An atom a fraction t past a grid point gives point k the weight sum of coefficient[m][k] (2 t - 1)^m. */
struct window {
    int order;
    double coefficient[MOST_WINDOW_ORDER][MOST_WINDOW_ORDER];
};

struct window window_prolate(int order, double bandwidth);
struct window window_b_spline(int order);

/* With U the window's transform at the phase `theta` per grid point and at its aliases theta + 2 pi m: */
struct window_mode {
    double theta[2], squared[2]; /* The phase and U^2 for m = 0, and for the nearest alias. */
    double sum[3];               /* Over all aliases, of U^2 times the phase to the power 0, 1 and 2. */
};

struct window_mode window_mode_at(const struct window *window, double theta);
