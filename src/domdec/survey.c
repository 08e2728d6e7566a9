#include "domdec/survey.h"

#include "base/memory.h"

#include <stdlib.h>

enum { BIN_BITS = 14, BINS = 1 << BIN_BITS };

/* below[b] counts the atoms in the bins before b. */
static int *count_along(int axis, struct point_array points)
{
    int *below = TS_NEW(int, BINS + 1);
    for (int atom = 0; atom < points.count; atom++)
        below[(point_at(point_array_at(points, atom), axis) >> (32 - BIN_BITS)) + BINS / 2 + 1]++;
    for (int bin = 0; bin < BINS; bin++)
        below[bin + 1] += below[bin];
    return below;
}

/* In turns. */
static double quantile(const int *below, double fraction)
{
    int bin = 0;
    while (bin < BINS && below[bin] < fraction * below[BINS])
        bin++;
    return (double)bin / BINS - 0.5;
}

/* The mean, over atoms, of the density in a cell of about 8 Å around each. */
static double local_density(const struct survey *survey, struct point_array points)
{
    const double spacing = 8;
    size_t buckets = 2 * (size_t)points.count + 1;
    int *occupants = TS_NEW(int, buckets);
    double slices[3], volume = cell_volume(&survey->cell), neighbours = 0;
    for (int axis = 0; axis < 3; axis++) {
        slices[axis] = fmax(1, round(dvec3_length(survey->cell.edge[axis]) / spacing));
        volume /= slices[axis];
    }
    for (int atom = 0; atom < points.count; atom++) {
        double index = 0;
        for (int axis = 0; axis < 3; axis++)
            index = index * slices[axis] +
                    floor((point_at(point_array_at(points, atom), axis) / TURN + 0.5) * slices[axis]);
        neighbours += 2 * occupants[(size_t)index % buckets]++ + 1;
    }
    free(occupants);
    return fmax(neighbours / points.count / volume, points.count / cell_volume(&survey->cell));
}

struct survey survey_atoms(const struct cell *cell, const bool periodic[3], struct point_array points)
{
    struct survey survey = {.cell = *cell, .occupied = {{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}}};
    for (int axis = 0; axis < 3; axis++) {
        survey.periodic[axis] = periodic[axis];
        if (periodic[axis])
            continue;
        /* A few atoms may have evaporated. They stay right, in the outermost cells. */
        int *below = count_along(axis, points);
        double margin = 6 / dvec3_length(cell->edge[axis]);
        survey.occupied.low[axis] = fmax(quantile(below, 0.01) - margin, -0.5);
        survey.occupied.high[axis] = fmin(quantile(below, 0.99) + margin, 0.5);
        free(below);
    }
    survey.density = local_density(&survey, points);
    return survey;
}
