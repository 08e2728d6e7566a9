/* A cell list, for finding the atoms near a point in any cell, periodic or not, with all their images.

   Bins divide the cell along its edges. A direction that is not periodic gets a made-up period, at which the bins
   repeat while the atoms stay where they are; so no bounding box is needed, and far atoms merely share a bin. */
#pragma once

#include "base/cell.h"
#include "device/kernel.h"

struct binned_atom {
    struct vec3 position; /* Wrapped into the cell. */
    int32_t atom;
} __attribute__((aligned(16)));

struct bin_arrival {
    struct vec3 position;
    int32_t bin, place;
};

/* Arrays are in device memory. Within a bin, atoms keep the order in which they were given. */
struct bins {
    struct dvec3 edge[3], reciprocal[3];
    int size[3];
    double reach[3]; /* The radius, in units of the edges. */
    int count, bin_capacity, bin_count, chunk_size;
    int32_t *first, *occupancy, *chunk_sums, *unordered;
    struct bin_arrival *arrivals;
    struct binned_atom *atoms;
};

/* The passes of a counting sort. The last undoes the order in which atomic additions happened to arrive. */
enum bins_pass { BINS_ASSIGN, BINS_SUM_CHUNK, BINS_SCAN_CHUNK, BINS_SCATTER, BINS_ORDER };

struct bins_args {
    enum bins_pass pass;
    struct bins bins;
    const struct dvec3 *positions;
    const int *atoms;
};

TS_DECLARE_KERNEL(bins)

/* Visits rows of bins. After bin_walk_next, atoms `first` to `end` - 1 are the next candidates, and `centre` is the
   image of the point that belongs with their wrapped positions. */
struct bin_walk {
    struct dvec3 wrapped;
    int low[3], high[3], at[3];
    int first, end;
    struct vec3 centre;
};

/* Returns the wrapped point, and its coordinates in units of the edges, from 0 to 1. */
TS_INLINE struct dvec3 bins_wrap(const struct bins *bins, struct dvec3 point, double fraction[3])
{
    struct dvec3 wrapped = point;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double along = dvec3_dot(bins->reciprocal[axis], point), turns = floor(along);
        fraction[axis] = along - turns >= 0 ? along - turns : 0;
        wrapped = dvec3_add_scaled(wrapped, -turns, bins->edge[axis]);
    }
    return wrapped;
}

TS_INLINE struct bin_walk bin_walk_start(const struct bins *bins, struct dvec3 point)
{
    double fraction[3];
    struct bin_walk walk;
    walk.wrapped = bins_wrap(bins, point, fraction);
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        walk.at[axis] = walk.low[axis] = (int)floor((fraction[axis] - bins->reach[axis]) * bins->size[axis]);
        walk.high[axis] = (int)floor((fraction[axis] + bins->reach[axis]) * bins->size[axis]);
        if (dvec3_dot(bins->edge[axis], bins->edge[axis]) == 0)
            walk.high[axis] = int_min(walk.high[axis], walk.low[axis] + bins->size[axis] - 1);
    }
    return walk;
}

TS_INLINE bool bin_walk_next(const struct bins *bins, struct bin_walk *walk)
{
    if (walk->at[0] > walk->high[0])
        return false;
    int bin[3];
    struct dvec3 centre = walk->wrapped;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        for (bin[axis] = walk->at[axis]; bin[axis] < 0; bin[axis] += bins->size[axis])
            centre = dvec3_add(centre, bins->edge[axis]);
        for (; bin[axis] >= bins->size[axis]; bin[axis] -= bins->size[axis])
            centre = dvec3_sub(centre, bins->edge[axis]);
    }
    int start = (bin[0] * bins->size[1] + bin[1]) * bins->size[2] + bin[2];
    int length = int_min(walk->high[2] + 1 - walk->at[2], bins->size[2] - bin[2]);
    walk->first = bins->first[start];
    walk->end = bins->first[start + length];
    walk->centre = vec3_from(centre);
    walk->at[2] += length;
    TS_UNROLL
    for (int axis = 2; axis > 0; axis--)
        if (walk->at[axis] > walk->high[axis]) {
            walk->at[axis] = walk->low[axis];
            walk->at[axis - 1]++;
        }
    return true;
}

TS_BEGIN_C

/* Bins start zeroed, and allocate what they need when they are filled. */
void bins_clear(struct device *device, struct bins *bins);

/* Sorts these atoms, so that walks find all within `radius`. Both arrays are in device memory. Fails if the radius
   spans many cells. */
bool bins_fill(struct device *device, struct bins *bins, const struct dvec3 *positions, const int *atoms, int count,
               const struct cell *cell, double radius, struct error *error);

TS_END_C
