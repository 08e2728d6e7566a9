#include "analysis/bins.h"

enum { MOST_CELLS_IN_RADIUS = 8 };

void bins_clear(struct device *device, struct bins *bins)
{
    device_free(device, bins->first);
    device_free(device, bins->occupancy);
    device_free(device, bins->chunk_sums);
    device_free(device, bins->unordered);
    device_free(device, bins->arrivals);
    device_free(device, bins->atoms);
    *bins = (struct bins){0};
}

static void allocate(struct device *device, struct bins *bins, int count)
{
    bins_clear(device, bins);
    bins->count = count;
    bins->bin_capacity = 64 + 2 * int_min(count, 1 << 28);
    bins->chunk_size = (int)ceil(sqrt(bins->bin_capacity));
    bins->first = TS_DEVICE_NEW(device, int32_t, bins->bin_capacity + 1);
    bins->occupancy = TS_DEVICE_NEW(device, int32_t, bins->bin_capacity);
    bins->chunk_sums = TS_DEVICE_NEW(device, int32_t, bins->chunk_size);
    bins->unordered = TS_DEVICE_NEW(device, int32_t, count);
    bins->arrivals = TS_DEVICE_NEW(device, struct bin_arrival, count);
    bins->atoms = TS_DEVICE_NEW(device, struct binned_atom, count);
}

/* A walk takes a whole row of bins at once, so they can be thin along the last axis at no cost. */
static void choose_sizes(struct bins *bins)
{
    static const double bins_per_radius[3] = {2, 2, 8};
    for (int axis = 0; axis < 3; axis++)
        bins->size[axis] = (int)fmax(1, fmin(bins_per_radius[axis] / bins->reach[axis], 1024));
    while (bins->size[0] * bins->size[1] * bins->size[2] > bins->bin_capacity)
        for (int axis = 0; axis < 3; axis++)
            bins->size[axis] = int_max(1, bins->size[axis] * 7 / 8);
}

static bool choose_shape(struct bins *bins, const struct cell *cell, double radius, struct error *error)
{
    /* Condensed matter with this many atoms spans about 2.2 cbrt(count) Å. */
    struct cell full = cell_completed(cell, fmax(4 * radius, 3 * cbrt(bins->count + 1)));
    for (int axis = 0; axis < 3; axis++) {
        double width = cell_width(&full, axis);
        if (!(width > 0 && width < INFINITY))
            return error_set(error, "the edges of the periodic cell lie in one plane");
        if (radius > MOST_CELLS_IN_RADIUS * width)
            return error_set(error, "a distance of %g Å is more than %d times the width of the periodic cell, %g Å",
                             radius, MOST_CELLS_IN_RADIUS, width);
        bins->edge[axis] = cell->edge[axis];
        bins->reciprocal[axis] = cell_reciprocal(&full, axis);
        bins->reach[axis] = (radius + 1e-4) / width;
    }
    choose_sizes(bins);
    return true;
}

bool bins_fill(struct device *device, struct bins *bins, const struct dvec3 *positions, const int *atoms, int count,
               const struct cell *cell, double radius, struct error *error)
{
    if (!bins->first || count != bins->count)
        allocate(device, bins, count);
    if (!choose_shape(bins, cell, radius, error))
        return false;
    bins->bin_count = bins->size[0] * bins->size[1] * bins->size[2];
    device_zero(device, bins->occupancy, bins->bin_count * sizeof(int32_t));
    for (enum bins_pass pass = BINS_ASSIGN; pass <= BINS_ORDER; pass++) {
        bool by_chunks = pass == BINS_SUM_CHUNK || pass == BINS_SCAN_CHUNK;
        struct bins_args args = {pass, *bins, positions, atoms};
        TS_LAUNCH(device, bins, by_chunks ? divide_up(bins->bin_count, bins->chunk_size) : count, &args);
    }
    return true;
}
