#include "analysis/bins.h"

#include "base/intrinsics.h"

TS_INLINE void assign_to_bin(const struct bins *bins, int item, struct dvec3 position)
{
    double fraction[3];
    bins->arrivals[item].position = vec3_from(bins_wrap(bins, position, fraction));
    int bin = 0;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        bin = bin * bins->size[axis] + int_min((int)(fraction[axis] * bins->size[axis]), bins->size[axis] - 1);
    bins->arrivals[item].bin = bin;
    bins->arrivals[item].place = atomic_add_int32(&bins->occupancy[bin], 1);
}

/* device_scan is not used, because reserving its scratch would move memory that the engine's graphs refer to. */
TS_INLINE void sum_chunk(const struct bins *bins, int chunk)
{
    int sum = 0;
    for (int bin = chunk * bins->chunk_size; bin < int_min((chunk + 1) * bins->chunk_size, bins->bin_count); bin++)
        sum += bins->occupancy[bin];
    bins->chunk_sums[chunk] = sum;
}

TS_INLINE void scan_chunk(const struct bins *bins, int chunk)
{
    int sum = 0;
    for (int earlier = 0; earlier < chunk; earlier++)
        sum += bins->chunk_sums[earlier];
    for (int bin = chunk * bins->chunk_size; bin < int_min((chunk + 1) * bins->chunk_size, bins->bin_count); bin++) {
        sum += bins->occupancy[bin];
        bins->first[bin + 1] = sum;
    }
}

TS_INLINE void store_in_order(const struct bins *bins, int item, int atom)
{
    int bin = bins->arrivals[item].bin, slot = bins->first[bin];
    for (int other = bins->first[bin]; other < bins->first[bin + 1]; other++)
        slot += bins->unordered[other] < item;
    bins->atoms[slot].position = bins->arrivals[item].position;
    bins->atoms[slot].atom = atom;
}

TS_INLINE void bins_item(const struct bins_args *a, int item)
{
    const struct bins *bins = &a->bins;
    if (a->pass == BINS_ASSIGN)
        assign_to_bin(bins, item, a->positions[a->atoms[item]]);
    else if (a->pass == BINS_SUM_CHUNK)
        sum_chunk(bins, item);
    else if (a->pass == BINS_SCAN_CHUNK)
        scan_chunk(bins, item);
    else if (a->pass == BINS_SCATTER)
        bins->unordered[bins->first[bins->arrivals[item].bin] + bins->arrivals[item].place] = item;
    else
        store_in_order(bins, item, a->atoms[item]);
}

TS_KERNEL(bins)
