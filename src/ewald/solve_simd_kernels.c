#include "ewald/influence.h"

TS_INLINE void solve_modes_item(const struct solve_modes_args *a, int index)
{
    const int live = LANES == 1 ? 1 : int_min(a->influence.size[0] * a->influence.lines - index, LANES);
    influence_apply(&a->influence, index, live, a->modes + index);
}

TS_LANE_KERNEL(solve_modes)
