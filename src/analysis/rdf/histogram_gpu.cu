#include "analysis/rdf/histogram.h"

static __global__ void __launch_bounds__(HISTOGRAM_BATCH)
    histogram_kernel(int count, const __grid_constant__ struct histogram_args args)
{
    extern __shared__ int32_t counts[];
    for (int bin = threadIdx.x; bin < args.bin_count; bin += HISTOGRAM_BATCH)
        counts[bin] = 0;
    __syncthreads();
    int centre = blockIdx.x * HISTOGRAM_BATCH + threadIdx.x;
    if (centre < count)
        histogram_count_around(&args, centre, counts);
    __syncthreads();
    for (int bin = threadIdx.x; bin < args.bin_count; bin += HISTOGRAM_BATCH)
        if (counts[bin])
            atomic_add_int64(&args.counts[bin], (uint32_t)counts[bin]);
}

void histogram_gpu(struct device *device, int count, const struct histogram_args *args)
{
    TS_LAUNCH_BLOCKS(device, histogram_kernel, divide_up(count, HISTOGRAM_BATCH), HISTOGRAM_BATCH,
                     args->bin_count * sizeof(int32_t), count, *args);
}
