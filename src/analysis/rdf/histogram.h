/* Counts pair distances into bins. */
#pragma once

#include "analysis/bins.h"
#include "base/intrinsics.h"

/* A histogram of 32-bit counts fits in a GPU block's shared memory, and takes the pairs of one batch of centres. */
enum { MOST_HISTOGRAM_BINS = 10000, HISTOGRAM_BATCH = 128 };

struct histogram_args {
    const struct binned_atom *centres; /* In the order of bins, so that neighbours in it meet the same atoms. */
    struct bins around;
    float low, high, bins_per_length;
    int bin_count;
    int64_t *counts;
};
TS_DECLARE_KERNEL(histogram)

/* A separate first pass keeps the pairs in range, so that no branch depends on a distance. */
enum { HISTOGRAM_KEPT = TS_ON_GPU ? 1 : 256 };

TS_INLINE void histogram_add(const struct histogram_args *a, const float *squares, int count, int32_t *counts)
{
    for (int i = 0; i < count; i++) {
        int bin = (int)((sqrtf(squares[i]) - a->low) * a->bins_per_length);
        shared_add_int32(&counts[int_min(bin, a->bin_count - 1)], 1);
    }
}

TS_INLINE void histogram_count_around(const struct histogram_args *a, int centre, int32_t *counts)
{
    const struct binned_atom self = a->centres[centre], *atoms = a->around.atoms;
    float low = a->low * a->low, high = a->high * a->high, kept[HISTOGRAM_KEPT] = {0};
    int count = 0;
    struct bin_walk walk = bin_walk_start(&a->around, dvec3_from(self.position));
    while (bin_walk_next(&a->around, &walk))
        for (int slot = walk.first; slot < walk.end; slot++) {
            struct binned_atom other = atoms[slot];
            struct vec3 d = vec3_sub(other.position, walk.centre);
            float square = vec3_dot(d, d);
            kept[count] = square;
            count += (int)(square >= low) & (int)(square < high) & (int)(other.atom != self.atom);
            if (count == HISTOGRAM_KEPT) {
                histogram_add(a, kept, count, counts);
                count = 0;
            }
        }
    histogram_add(a, kept, count, counts);
}
