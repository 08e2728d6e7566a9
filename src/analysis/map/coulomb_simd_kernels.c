#include "analysis/map/coulomb.h"

#include "analysis/map/lane_points.h"

/* Sums of this many terms are taken in single precision, and then added up in double. */
enum { TERMS_PER_SUM = 256 };

TS_INLINE void add_charges(const struct point_charge *charges, int count, const struct lane_points *points, lane *sums)
{
    for (int i = 0; i < count; i++) {
        struct point_charge source = charges[i];
        struct lane3 position = lane3_set(source.position.x, source.position.y, source.position.z);
        TS_UNROLL
        for (int k = 0; k < POINTS_PER_ITEM; k++) {
            struct lane3 d = lane3_sub(lane_points_get(points, k), position);
            lane square = lane3_dot(d, d);
            lane inverse =
                lane_select(square > COINCIDENT_DISTANCE * COINCIDENT_DISTANCE, lane_rsqrt(square), lane_set(0));
            sums[k] = lane_fma(lane_set(source.charge), inverse, sums[k]);
        }
    }
}

TS_INLINE void coulomb_direct_item(const struct coulomb_direct_args *a, int item)
{
    int first = item * POINTS_PER_ITEM;
    struct lane_points points;
    double totals[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        lane_points_put(&points, i, a->points[int_min(first + i, a->point_count - 1)]);
        totals[i] = 0;
    }
    for (int done = 0; done < a->charge_count; done += TERMS_PER_SUM) {
        lane sums[POINTS_PER_ITEM];
        for (int k = 0; k < POINTS_PER_ITEM; k++)
            sums[k] = lane_set(0);
        add_charges(a->charges + done, int_min(TERMS_PER_SUM, a->charge_count - done), &points, sums);
        for (int i = 0; i < WIDTH; i++)
            totals[i] += lane_at(sums[i / LANES], i % LANES);
    }
    for (int i = 0; i < WIDTH; i++)
        if (first + i < a->point_count)
            a->potential[first + i] = COULOMB_CONSTANT * totals[i];
}

TS_LANE_KERNEL(coulomb_direct)
