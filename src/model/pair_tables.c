#include "model/pair_tables.h"

#include "base/memory.h"

#include <stdlib.h>

/* The forces that make the curvature continuous, and zero at both ends, solve a tridiagonal system. */
static void fit_spline(struct table_point *points, int count)
{
    double *upper = TS_NEW(double, count);
    for (int i = 0; i < count; i++) {
        const struct table_point *here = &points[i];
        double before = i > 0 ? 1 / (here->distance - here[-1].distance) : 0;
        double after = i + 1 < count ? 1 / (here[1].distance - here->distance) : 0;
        double pivot = 2 * (before + after), right = 0;
        if (i > 0) {
            right = 3 * before * before * (here[-1].energy - here->energy) - before * here[-1].force;
            pivot -= before * upper[i - 1];
        }
        if (i + 1 < count)
            right += 3 * after * after * (here->energy - here[1].energy);
        upper[i] = after / pivot;
        points[i].force = right / pivot;
    }
    for (int i = count - 2; i >= 0; i--)
        points[i].force -= upper[i] * points[i + 1].force;
    free(upper);
}

int pair_tables_add(struct topology *topology, const struct table_point *points, int count, bool cubic)
{
    int first = topology->table_point_count;
    for (int i = 0; i < count; i++)
        TS_APPEND(topology->table_points, topology->table_point_count, points[i]);
    if (cubic)
        fit_spline(topology->table_points + first, count);
    TS_APPEND(topology->pair_tables, topology->pair_table_count, (struct pair_table){first, count, cubic});
    return topology->pair_table_count;
}

struct table_point pair_tables_at(const struct topology *topology, int table, double distance)
{
    const struct pair_table *own = &topology->pair_tables[table - 1];
    const struct table_point *low = topology->table_points + own->first, *high = low + own->count - 1;
    if (distance > high->distance)
        return (struct table_point){distance, 0, 0};
    if (distance < low->distance)
        return (struct table_point){distance, low->energy + low->force * (low->distance - distance), low->force};
    while (high - low > 1) {
        const struct table_point *middle = low + (high - low) / 2;
        *(middle->distance <= distance ? &low : &high) = middle;
    }
    double width = high->distance - low->distance, t = (distance - low->distance) / width, s = 1 - t;
    double energy = s * low->energy + t * high->energy;
    if (!own->cubic)
        return (struct table_point){distance, energy, s * low->force + t * high->force};
    double mean_force = (low->energy - high->energy) / width;
    double at_low = low->force - mean_force, at_high = high->force - mean_force;
    return (struct table_point){distance, energy - width * s * t * (s * at_low - t * at_high),
                                mean_force + s * (1 - 3 * t) * at_low + t * (1 - 3 * s) * at_high};
}
