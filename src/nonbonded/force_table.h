/* Pair terms interpolated linearly in r^2. Only the smooth factors are tabulated; the powers of 1 / r stay analytic. */
#pragma once

#include "model/pair_physics.h"

enum { TABLE_INTERVALS = 8192 };

/* What multiplies the plain r^-12 and r^-6 terms, and the split term. */
struct __attribute__((aligned(16))) table_row {
    float force12, force6, energy12, energy6;
    float split_force, split_energy, unused[2];
};

/* Fills TABLE_INTERVALS + 2 rows from model/pair_physics.h. */
void force_table_fill(struct table_row *rows, enum lj_form form, const struct lj_switch *lj,
                      const struct split_polynomial *split);

struct table_factors {
    lane value[4];
};

/* The first or the second half of the row at u, which is at most 1. */
TS_OUTLINE struct table_factors table_factors_at(const struct table_row *rows, lane u, int half)
{
    lane place = u * (float)TABLE_INTERVALS;
    ilane row = lane_round(place - 0.5f);
    lane t = place - lane_from_int(row);
    struct lane_rows low = lane_load_rows(rows, 2 * row + half), high = lane_load_rows(rows, 2 * row + 2 + half);
    const ilane from[4] = {low.x, low.y, low.z, low.w}, to[4] = {high.x, high.y, high.z, high.w};
    struct table_factors factors;
    TS_UNROLL
    for (int k = 0; k < 4; k++)
        factors.value[k] = lane_fma(t, lane_from_bits(to[k]) - lane_from_bits(from[k]), lane_from_bits(from[k]));
    return factors;
}

TS_INLINE struct pair_term tabulated_lj_term(const struct table_row *rows, lane u, lane inverse, lane a, lane b)
{
    struct table_factors factors = table_factors_at(rows, u, 0);
    lane inverse2 = inverse * inverse, inverse6 = inverse2 * inverse2 * inverse2;
    lane repulsion = lane_select(u < 1.f, a * inverse6, lane_set(0)), attraction = lane_select(u < 1.f, b, lane_set(0));
    struct pair_term term = {(repulsion * factors.value[0] - attraction * factors.value[1]) * inverse6 * inverse2,
                             (repulsion * factors.value[2] - attraction * factors.value[3]) * inverse6};
    return term;
}

TS_INLINE struct pair_term tabulated_split_term(const struct table_row *rows, lane u)
{
    struct table_factors factors = table_factors_at(rows, u, 1);
    struct pair_term term = {factors.value[0], factors.value[1]};
    return term;
}
