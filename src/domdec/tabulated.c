#include "domdec/tabulated.h"

#include "base/memory.h"
#include "model/pair_tables.h"

#include <stdlib.h>

/* Tables often start with values that no float holds. This is past the wide sums in any unit. */
static float bounded(double value)
{
    return (float)fmin(fmax(value, -1e25), 1e25);
}

const struct tabulated_row *tabulated_upload(struct device *device, const struct topology *topology,
                                             const struct nonbonded_physics *physics, double scale)
{
    int count = topology->pair_table_count * TABULATED_INTERVALS;
    if (count == 0)
        return NULL;
    struct tabulated_row *rows = TS_NEW(struct tabulated_row, count);
    double force_unit = scale * physics->scaling, energy_unit = force_unit / physics->cutoff;
    for (int row = 0; row < count; row++) {
        float energy[2], force[2];
        for (int end = 0; end < 2; end++) {
            struct table_point point =
                pair_tables_at(topology, row / TABULATED_INTERVALS + 1,
                               physics->cutoff * (row % TABULATED_INTERVALS + end) / TABULATED_INTERVALS);
            energy[end] = bounded(point.energy * energy_unit);
            force[end] = bounded(point.force * force_unit);
        }
        rows[row] = (struct tabulated_row){energy[0], energy[1] - energy[0], force[0], force[1] - force[0]};
    }
    const struct tabulated_row *uploaded = device_duplicate(device, rows, count, sizeof *rows);
    free(rows);
    return uploaded;
}

struct lj_coefficients lj_coefficients_of(struct lj_pair lj, const struct nonbonded_physics *physics, double scale)
{
    if (lj.table)
        return (struct lj_coefficients){-INFINITY, (float)((lj.table - 1) * TABULATED_INTERVALS)};
    return (struct lj_coefficients){(float)(scale * 12 * physics->scaling * pow(physics->cutoff, -13) * lj.a),
                                    (float)(scale * 6 * physics->scaling * pow(physics->cutoff, -7) * lj.b)};
}
