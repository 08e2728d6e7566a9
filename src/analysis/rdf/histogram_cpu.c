#include "analysis/rdf/histogram.h"

void histogram_cpu(struct device *device, int count, const struct histogram_args *args)
{
#pragma omp parallel for schedule(dynamic) num_threads(device->threads) if (count > HISTOGRAM_BATCH)
    for (int first = 0; first < count; first += HISTOGRAM_BATCH) {
        const struct histogram_args copy = *args;
        int32_t counts[MOST_HISTOGRAM_BINS];
        memset(counts, 0, copy.bin_count * sizeof *counts);
        for (int centre = first; centre < int_min(first + HISTOGRAM_BATCH, count); centre++)
            histogram_count_around(&copy, centre, counts);
        for (int bin = 0; bin < copy.bin_count; bin++)
            if (counts[bin])
                atomic_add_int64(&copy.counts[bin], (uint32_t)counts[bin]);
    }
}
