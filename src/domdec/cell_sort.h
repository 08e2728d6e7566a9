/* Sorts points into columns along the third edge, and by height within each. The columns are walked like a snake, up
   one and down the next, so points that follow each other are always close. The order does not depend on the order
   of the input or of the threads. */
#pragma once

#include "base/box.h"
#include "device/kernel.h"

/* One turn is cut into `per_turn` slices, of which the `count` around `centre` are kept apart. The first and last of
   those also take what lies beyond them. */
struct sort_axis {
    int32_t centre, per_turn, count;
};

struct sort_grid {
    struct sort_axis axis[3];
};

/* A part of the cell, in turns. */
struct region {
    double low[3], high[3];
};

struct cell_sort {
    struct sort_grid grid;
    int cells;
    int32_t *counts, *starts;
    int32_t *cell_of, *arrival;
    uint64_t *key_of, *keys;
};

/* `spacing` is the wanted size of a cell along each edge, in Å. The order does not depend on `capacity`. */
struct cell_sort cell_sort_create(struct device *device, const struct cell *cell, struct region region,
                                  const double spacing[3], int usual_count, int capacity);
void cell_sort_destroy(struct device *device, struct cell_sort *sort);

/* Between a kernel that calls cell_sort_enter or cell_sort_omit for each item, and one that calls cell_sort_place. */
void cell_sort_arrange(struct device *device, const struct cell_sort *sort, int items);

/* From 0 at the start of the axis's turn, which lies opposite its centre. */
TS_INLINE uint32_t sort_axis_coordinate(struct sort_axis axis, int32_t coordinate)
{
    return (uint32_t)coordinate - (uint32_t)axis.centre + 0x80000000U;
}

TS_INLINE int sort_axis_skipped(struct sort_axis axis)
{
    return (axis.per_turn - axis.count) / 2;
}

TS_INLINE int sort_axis_cell(struct sort_axis axis, uint32_t along)
{
    return int_clamp((int)((uint64_t)along * (uint32_t)axis.per_turn >> 32) - sort_axis_skipped(axis), 0,
                     axis.count - 1);
}

/* The place of a column in the walk. Odd ones are walked downwards. */
TS_INLINE int sort_column(const struct sort_grid *grid, int x, int y)
{
    return x * grid->axis[1].count + (x % 2 ? grid->axis[1].count - 1 - y : y);
}

TS_INLINE int sort_cell(const struct sort_grid *grid, int column, int z)
{
    return column * grid->axis[2].count + (column % 2 ? grid->axis[2].count - 1 - z : z);
}

/* `tie` must differ between items, and orders those at one height. */
TS_INLINE void cell_sort_enter(const struct cell_sort *sort, int item, struct point point, int32_t tie)
{
    const struct sort_axis *axis = sort->grid.axis;
    uint32_t height = sort_axis_coordinate(axis[2], point.z);
    int column = sort_column(&sort->grid, sort_axis_cell(axis[0], sort_axis_coordinate(axis[0], point.x)),
                             sort_axis_cell(axis[1], sort_axis_coordinate(axis[1], point.y)));
    int cell = sort_cell(&sort->grid, column, sort_axis_cell(axis[2], height));
    sort->cell_of[item] = cell;
    sort->key_of[item] = (uint64_t)(column % 2 ? ~height : height) << 32 | (uint32_t)tie;
    sort->arrival[item] = atomic_add_int32(&sort->counts[cell], 1);
}

TS_INLINE void cell_sort_omit(const struct cell_sort *sort, int item)
{
    sort->cell_of[item] = -1;
}

/* The item's index in the sorted order, or -1 if it was omitted. */
TS_INLINE int cell_sort_place(const struct cell_sort *sort, int item)
{
    int cell = sort->cell_of[item];
    if (cell < 0)
        return -1;
    uint64_t key = sort->key_of[item];
    int place = sort->starts[cell];
    for (int other = place, end = sort->starts[cell + 1]; other < end; other++)
        place += sort->keys[other] < key;
    return place;
}

/* How many items were entered; in device memory. */
TS_INLINE int32_t *cell_sort_total(const struct cell_sort *sort)
{
    return sort->starts + sort->cells;
}

struct group_keys_args {
    struct cell_sort sort;
};
TS_DECLARE_KERNEL(group_keys)
