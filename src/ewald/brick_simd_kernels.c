#include "ewald/slabs.h"

/* A window that wraps around covers the whole axis. */
TS_INLINE void widen_footprint(const struct enter_brick_args *a, int axis, ulane fraction)
{
    struct footprint *footprint = a->footprint;
    const ilane point = (ilane)ulane_mul_high(fraction, a->axis[axis].size), end = point + a->order;
    const ilane first_from_end = (int)MOST_GRID_SIZE - ilane_select(end > a->axis[axis].size, ilane_set(0), point);
    if (!lane_any((first_from_end > footprint->first_from_end[axis]) | (end > footprint->end[axis])))
        return;
    for (int l = 0; l < LANES; l++) {
        atomic_max_int32(&footprint->first_from_end[axis], ilane_at(first_from_end, l));
        atomic_max_int32(&footprint->end[axis], ilane_at(end, l));
    }
}

TS_INLINE ulane fraction_along(const struct enter_brick_args *a, int axis, ilane atoms, ilane coordinate)
{
    const struct brick_axis *brick = &a->axis[axis];
    ulane along = (ulane)coordinate - brick->start;
    const lane_mask strayed = along > brick->furthest;
    if (lane_any(strayed)) {
        for (int l = 0; l < LANES; l++)
            if (lane_bits(strayed) >> l & 1)
                status_raise(a->status, FAULT_STRAY, a->coarse[ilane_at(atoms, l)].global, 0);
        along = (ulane)ilane_select(strayed, ilane_set(0), (ilane)along);
    }
    return along * (uint32_t)(brick->stretch >> 32) + ulane_mul_high(along, (uint32_t)brick->stretch);
}

TS_INLINE void enter_brick_item(const struct enter_brick_args *a, int first)
{
    const int live = int_min(a->count - first, LANES);
    const ilane atoms = ilane_count_from(first, live);
    const struct lane_rows position = lane_load_rows(a->positions, atoms);
    const ulane x = fraction_along(a, 0, atoms, position.x), y = fraction_along(a, 1, atoms, position.y),
                z = fraction_along(a, 2, atoms, position.z);
    widen_footprint(a, 0, x);
    widen_footprint(a, 1, y);
    const struct lane_rows in_brick = {(ilane)x, (ilane)y, (ilane)z, position.w};
    lane_store_rows(a->in_brick, atoms, live, in_brick);
}

TS_LANE_KERNEL(enter_brick)
