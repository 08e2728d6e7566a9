#include "domdec/cell_sort.h"

enum { MOST_SLICES = 1 << 16 };

/* Slices end where the region does: a sliver of a column would make long, thin clusters. */
static struct sort_axis make_axis(double length, double low, double high, double spacing)
{
    double extent = fmin(fmax(high - low, spacing / length), 1);
    int count = (int)fmax(round(extent * fmin(length / spacing, MOST_SLICES)), 1);
    int per_turn = count + 2 * (int)round((fmin(count / extent, MOST_SLICES) - count) / 2);
    return (struct sort_axis){(int32_t)(uint32_t)llround((low + high) / 2 * TURN), per_turn, count};
}

struct cell_sort cell_sort_create(struct device *device, const struct cell *cell, struct region region,
                                  const double spacing[3], int usual_count, int capacity)
{
    struct cell_sort sort = {.cells = 0};
    /* In a region that is nearly empty, cells grow until they no longer outnumber the points by much. */
    double cells = INFINITY, growth = 1;
    while (cells > 4.0 * usual_count + 64) {
        cells = 1;
        for (int axis = 0; axis < 3; axis++) {
            sort.grid.axis[axis] =
                make_axis(dvec3_length(cell->edge[axis]), region.low[axis], region.high[axis], growth * spacing[axis]);
            cells *= sort.grid.axis[axis].count;
        }
        growth *= 1.2;
    }
    sort.cells = (int)cells;
    sort.counts = TS_DEVICE_NEW(device, int32_t, sort.cells + 1);
    sort.starts = TS_DEVICE_NEW(device, int32_t, sort.cells + 1);
    sort.cell_of = TS_DEVICE_NEW(device, int32_t, capacity);
    sort.arrival = TS_DEVICE_NEW(device, int32_t, capacity);
    sort.key_of = TS_DEVICE_NEW(device, uint64_t, capacity);
    sort.keys = TS_DEVICE_NEW(device, uint64_t, capacity);
    device_reserve_scan(device, sort.cells + 1);
    return sort;
}

void cell_sort_destroy(struct device *device, struct cell_sort *sort)
{
    TS_DEVICE_FREE(device, sort->counts, sort->starts, sort->cell_of, sort->arrival, sort->key_of, sort->keys);
}

void cell_sort_arrange(struct device *device, const struct cell_sort *sort, int items)
{
    device_scan(device, sort->starts, sort->counts, sort->cells + 1);
    TS_LAUNCH(device, group_keys, items, &(struct group_keys_args){*sort});
}
