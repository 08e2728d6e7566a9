#include "domdec/layout.h"

#include "base/memory.h"

#include <stdlib.h>

enum { BIN_BITS = 14, BINS = 1 << BIN_BITS };

static struct point point_of(const struct point *positions, size_t stride, int atom)
{
    return *(const struct point *)((const char *)positions + atom * stride);
}

/* below[b] counts the atoms in the bins before b. */
static int *count_along(int axis, const struct point *positions, size_t stride, int count)
{
    int *below = TS_NEW(int, BINS + 1);
    for (int atom = 0; atom < count; atom++)
        below[(point_at(point_of(positions, stride, atom), axis) >> (32 - BIN_BITS)) + BINS / 2 + 1]++;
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
static double local_density(const struct survey *survey, const struct point *positions, size_t stride, int count)
{
    const double spacing = 8;
    size_t buckets = 2 * (size_t)count + 1;
    int *occupants = TS_NEW(int, buckets);
    double slices[3], volume = cell_volume(&survey->cell), neighbours = 0;
    for (int axis = 0; axis < 3; axis++) {
        slices[axis] = fmax(1, round(dvec3_length(survey->cell.edge[axis]) / spacing));
        volume /= slices[axis];
    }
    for (int atom = 0; atom < count; atom++) {
        double index = 0;
        for (int axis = 0; axis < 3; axis++)
            index = index * slices[axis] +
                    floor((point_at(point_of(positions, stride, atom), axis) / TURN + 0.5) * slices[axis]);
        neighbours += 2 * occupants[(size_t)index % buckets]++ + 1;
    }
    free(occupants);
    return fmax(neighbours / count / volume, count / cell_volume(&survey->cell));
}

struct survey survey_atoms(const struct cell *cell, const bool periodic[3], const struct point *positions,
                           size_t stride, int count)
{
    struct survey survey = {.cell = *cell, .occupied = {{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}}};
    for (int axis = 0; axis < 3; axis++) {
        survey.periodic[axis] = periodic[axis];
        if (periodic[axis])
            continue;
        /* A few atoms may have evaporated. They stay right, in the outermost cells. */
        int *below = count_along(axis, positions, stride, count);
        double margin = 6 / dvec3_length(cell->edge[axis]);
        survey.occupied.low[axis] = fmax(quantile(below, 0.01) - margin, -0.5);
        survey.occupied.high[axis] = fmin(quantile(below, 0.99) + margin, 0.5);
        free(below);
    }
    survey.density = local_density(&survey, positions, stride, count);
    return survey;
}

static double imported_volume(const struct survey *survey, const int domains[3], double reach)
{
    double volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        double width = cell_width(&survey->cell, axis) * (survey->occupied.high[axis] - survey->occupied.low[axis]);
        /* Among equals, cut the first edges: that leaves the columns whole. */
        volume *= width / domains[axis] + (domains[axis] > 1 ? 2 * reach * (1 + 0.01 * axis) : 0);
    }
    return volume;
}

bool layout_plan(struct layout *layout, const struct survey *survey, int ranks, double reach,
                 const struct point *positions, size_t stride, int count, struct error *error)
{
    double least = INFINITY;
    for (int x = 1; x <= MOST_DOMAINS_ALONG; x++)
        for (int y = 1; y <= MOST_DOMAINS_ALONG; y++) {
            const int domains[3] = {x, y, ranks / (x * y)};
            if (x * y * domains[2] == ranks && domains[2] <= MOST_DOMAINS_ALONG &&
                imported_volume(survey, domains, reach) < least) {
                least = imported_volume(survey, domains, reach);
                *layout = (struct layout){.domains = {x, y, domains[2]}};
            }
        }
    if (isinf(least))
        return error_set(error,
                         "%d ranks cannot form a grid of domains; use a count that is a product of three numbers up to "
                         "%d, such as %d",
                         ranks, MOST_DOMAINS_ALONG, ranks / 8 * 8);
    for (int axis = 0; axis < 3; axis++) {
        int domains = layout->domains[axis], *below = count_along(axis, positions, stride, domains > 1 ? count : 0);
        for (int domain = 0; domain <= domains; domain++)
            layout->cut[axis][domain] =
                llround(TURN * (domain == domains ? 0.5 : quantile(below, (double)domain / domains)));
        free(below);
    }
    return true;
}

struct region layout_region(const struct layout *layout, const struct survey *survey, int rank, double margin)
{
    struct region region;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t *cut = &layout->cut[axis][layout_domain_of_rank(layout, rank, axis)];
        double grown = layout->domains[axis] > 1 ? margin / cell_width(&survey->cell, axis) : 0;
        region.low[axis] = fmax((double)cut[0] / TURN, survey->occupied.low[axis]) - grown;
        region.high[axis] = fmin((double)cut[1] / TURN, survey->occupied.high[axis]) + grown;
    }
    return region;
}
