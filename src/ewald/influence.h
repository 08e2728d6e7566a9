/* The mesh in reciprocal space: the influence function that minimises the force error, and its energy and virial. */
#pragma once

#include "device/fft.h"
#include "device/kernel.h"
#include "domdec/atoms.h"
#include "ewald/prolate.h"

/* From struct window_mode, with phases as wave numbers: turns across the cell. */
struct __attribute__((aligned(16))) axis_mode {
    float wave[2], share[2]; /* Of the mode and its nearest alias; the share is of `power`. */
    float power;             /* The sum of U^2 over all aliases. */
    float mean, variance;    /* Of the wave number, weighted by U^2. */
};

/* The split's transform on one interval, as a cubic in the fraction of it. */
struct __attribute__((aligned(16))) wave_cubic {
    float c[4];
};

/* A line holds the modes along the first edge, and the lines are numbered as size[1] x (size[2] / 2 + 1). A rank stores
   size[0] x `lines` modes. */
struct influence {
    int size[3], first_line, lines;
    const struct axis_mode *modes[3];
    const struct wave_cubic *transform;
    float cutoff, factor; /* The second multiplies q q / r. */
    const struct box *box;
    float *stored; /* The influence function, for the steps that need nothing else. */
    bool refresh;  /* Compute and store it, because the cell has changed. */
    enum wanted wanted;
    struct tallies *tallies;
};

struct mode_response {
    float value, strain[TENSOR]; /* The second is minus its derivative by the strain. */
};

TS_INLINE struct mode_response influence_at(const struct influence *a, int x, int y, int z)
{
    const struct axis_mode mode[3] = {a->modes[0][x], a->modes[1][y], a->modes[2][z]};
    struct lane3 basis[3], mean = lane3_zero();
    float spread[TENSOR] = {0}, change[TENSOR] = {0}, all = 1, overlap = 0;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        basis[axis] = lane3_scale(matrix_row(a->box->reciprocal, axis), (float)(2 * PI / TURN));
        mean = lane3_add_scaled(mean, mode[axis].mean, basis[axis]);
        lane_add_outer(spread, basis[axis], lane3_scale(basis[axis], mode[axis].variance));
        all *= mode[axis].power;
    }
    lane_add_outer(spread, mean, mean);
    TS_UNROLL
    for (int aliased = -1; aliased < 3; aliased++) {
        struct lane3 k = lane3_zero();
        float weight = 1;
        TS_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            k = lane3_add_scaled(k, mode[axis].wave[axis == aliased], basis[axis]);
            weight *= mode[axis].share[axis == aliased];
        }
        float length = sqrtf(lane3_dot(k, k) + 1e-20f), per_wave = a->cutoff * ((float)WAVE_INTERVALS / WAVE_RANGE);
        int row = int_min((int)(length * per_wave), WAVE_INTERVALS);
        const struct wave_cubic cubic = a->transform[row];
        float t = length * per_wave - (float)row;
        overlap += weight * lane_polynomial(cubic.c, 4, t);
        lane_add_outer(
            change, k,
            lane3_scale(k, weight * (cubic.c[1] + t * (2 * cubic.c[2] + 3 * t * cubic.c[3])) * per_wave / length));
    }
    float squared = spread[0] + spread[1] + spread[2];
    float inverse_volume =
        fabsf(lane3_dot(basis[0], lane3_cross(basis[1], basis[2]))) * (float)(1 / (8 * PI * PI * PI));
    float scale = x + y + z == 0 ? 0 : (float)(4 * PI) * a->factor * inverse_volume / (all * squared);
    struct mode_response response = {scale * overlap, {0}};
    TS_UNROLL
    for (int k = 0; k < TENSOR; k++)
        response.strain[k] = response.value * ((float)(k < 3) - 2 * spread[k] / (squared + 1e-30f)) + scale * change[k];
    return response;
}

/* Whether the stored function is all that this step needs. */
TS_INLINE bool influence_is_stored(const struct influence *a)
{
    return !a->refresh && a->wanted == WANT_FORCES;
}

/* Turns one mode of the charges into that of the potential. */
TS_INLINE struct complex_float influence_apply(const struct influence *a, int index, struct complex_float charge)
{
    float value;
    if (!influence_is_stored(a)) {
        int half = a->size[2] / 2 + 1, line = a->first_line + index % a->lines, z = line % half;
        struct mode_response response = influence_at(a, index / a->lines, line / half, z);
        a->stored[index] = value = response.value;
        if (a->wanted != WANT_FORCES) {
            /* Most modes stand for their mirror images too. */
            float power = (z == 0 || 2 * z == a->size[2] ? 0.5f : 1) * (charge.re * charge.re + charge.im * charge.im);
            TS_UNROLL
            for (int k = 0; k < TENSOR; k++)
                response.strain[k] *= power;
            tally_add_tensor(a->tallies, TALLY_VIRIAL, response.strain, 1, a->wanted);
            if (a->wanted == WANT_ENERGY)
                tally_add(a->tallies, ENERGY_COULOMB, power * value, 1);
        }
    } else {
        value = a->stored[index];
    }
    struct complex_float potential = {charge.re * value, charge.im * value};
    return potential;
}

/* Converts the integer grid and clears it. */
struct take_charges_args {
    int32_t *charges;
    float *converted;
};
TS_DECLARE_KERNEL(take_charges)

struct solve_modes_args {
    struct influence influence;
    struct complex_float *modes;
};
TS_DECLARE_KERNEL(solve_modes)
