/* The user's tables as kernels see them, for ordinary pairs and 1-4 pairs alike. Lengths are in cutoffs. */
#pragma once

#include "device/device.h"
#include "model/pair_physics.h"

enum { TABULATED_INTERVALS = 8192 };

/* The energy and the force at the start of an interval, and how each changes over it. */
struct __attribute__((aligned(16))) tabulated_row {
    float energy, energy_change, force, force_change;
};

/* Forces are in kcal/mol/Å times `scale`, and energies in that times the cutoff. NULL if the topology has no tables. */
const struct tabulated_row *tabulated_upload(struct device *device, const struct topology *topology,
                                             const struct nonbonded_physics *physics, double scale);

struct __attribute__((aligned(8))) lj_coefficients {
    float a, b;
};

/* Those of lj_term, times `scale`. A tabulated pair has a = -infinity, and its first row as b. */
struct lj_coefficients lj_coefficients_of(struct lj_pair lj, const struct nonbonded_physics *physics, double scale);

/* Replaces `plain` in the lanes that have a table. Tables are not switched, and end at the cutoff. */
TS_OUTLINE struct pair_term tabulated_replace(const struct tabulated_row *rows, struct pair_term plain, lane u,
                                              lane inverse, lane a, lane b)
{
    lane_mask has_table = a == -INFINITY, inside = u < 1.f;
    if (!lane_any(has_table))
        return plain;
    lane place = u * inverse * (float)TABULATED_INTERVALS;
    ilane interval = lane_round(lane_min(lane_max(place - 0.5f, lane_set(0)), lane_set(TABULATED_INTERVALS - 1)));
    lane t = place - lane_from_int(interval);
    struct lane_rows row = lane_load_rows(rows, lane_round(lane_select(has_table, b, lane_set(0))) + interval);
    lane energy = lane_fma(t, lane_from_bits(row.y), lane_from_bits(row.x));
    lane force = lane_fma(t, lane_from_bits(row.w), lane_from_bits(row.z)) * inverse;
    struct pair_term term = {lane_select(has_table, lane_select(inside, force, lane_set(0)), plain.force),
                             lane_select(has_table, lane_select(inside, energy, lane_set(0)), plain.energy)};
    return term;
}
