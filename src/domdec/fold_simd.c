#include "domdec/fold.h"

#include "device/deal.h"

enum { BLOCK_VECTORS = 4 * FORCE_BLOCK / LANES };

/* Copy by copy, so that what comes from another core comes as a stream. */
static void fold_sums(const struct force_sums *sums, int slots, struct crew_member worker)
{
    const struct stretch blocks = worker_share(worker, divide_up(slots, FORCE_BLOCK));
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

TS_CPU_JOB(TS_SIMD_NAME(fold_forces_cpu), fold_forces)
{
    const struct atoms *atoms = args.atoms;
    fold_sums(&atoms->forces, count, worker);
    if (atoms->slow_forces.narrow)
        fold_sums(&atoms->slow_forces, count, worker);
    for (int m = 0; m < atoms->mirror_count; m++)
        fold_sums(&atoms->mirrors[m].forces, atoms->mirrors[m].forces.capacity, worker);
}

TS_SIMD_DISPATCH(fold_forces)
