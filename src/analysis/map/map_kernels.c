#include "analysis/map/map.h"

TS_INLINE void map_align_item(const struct map_align_args *a, int atom)
{
    a->aligned[atom] = motion_apply(&a->workspace->motion, a->positions[atom]);
}

TS_KERNEL(map_align)

TS_INLINE void map_add_item(const struct map_add_args *a, int point)
{
    a->sums[point] += a->latest[point];
}

TS_KERNEL(map_add)
