#include "nonbonded/force_table.h"

void force_table_fill(struct table_row *rows, enum lj_form form, const struct lj_switch *lj,
                      const struct split_polynomial *split)
{
    for (int row = 0; row < TABLE_INTERVALS + 2; row++) {
        float u = float_min((float)row / TABLE_INTERVALS, 1);
        struct pair_term smooth = split_term(split, SPLIT_LONG, split_centre(split->terms), u);
        /* The LJ factors are constant near 0, where the terms themselves overflow, and taken from inside at 1. */
        u = float_min(float_max(u, 1e-3f), nextafterf(1, 0));
        float inverse = lane_rsqrt(u), u3 = u * u * u;
        struct pair_term repulsion = lj_term(form, lj, u, inverse, u3, 0),
                         attraction = lj_term(form, lj, u, inverse, 0, -1);
        rows[row] = (struct table_row){.force12 = repulsion.force * u3 * u,
                                       .force6 = attraction.force * u3 * u,
                                       .energy12 = repulsion.energy * u3,
                                       .energy6 = attraction.energy * u3,
                                       .split_force = smooth.force,
                                       .split_energy = smooth.energy};
    }
}
