#include "domdec/fold.h"

#include "device/deal.h"

enum { BLOCK_VECTORS = 4 * FORCE_BLOCK / LANES };

/* Copy by copy, so that what comes from another core comes as a stream. */
static void fold_sums(const struct force_sums *sums, int slots)
{
    const struct stretch blocks = thread_share(divide_up(slots, FORCE_BLOCK));
    ulane *total = (ulane *)sums->narrow;
    for (int copy = 0; copy < sums->copies; copy++)
        __builtin_prefetch(force_open_flags(sums, copy) + blocks.first);
    for (int copy = 0; copy < sums->copies; copy++) {
        uint8_t *open = force_open_flags(sums, copy);
        const ulane *part = (const ulane *)force_rows(sums, copy);
        for (int block = blocks.first; block < blocks.end; block++) {
            if (!open[block])
                continue;
            open[block] = 0;
            for (int k = 0; copy > 0 && k < BLOCK_VECTORS; k++)
                total[(size_t)block * BLOCK_VECTORS + k] += part[(size_t)block * BLOCK_VECTORS + k];
        }
    }
}

void TS_SIMD_NAME(fold_forces_cpu)(struct device *device, int count, const struct fold_forces_args *args)
{
    const struct atoms *atoms = args->atoms;
#pragma omp parallel num_threads(device->threads)
    {
        fold_sums(&atoms->forces, count);
        if (atoms->slow_forces.narrow)
            fold_sums(&atoms->slow_forces, count);
        for (int m = 0; m < atoms->mirror_count; m++)
            fold_sums(&atoms->mirrors[m].forces, atoms->mirrors[m].forces.capacity);
    }
}

TS_SIMD_DISPATCH(fold_forces)
