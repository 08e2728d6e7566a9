#include "ewald/slabs.h"

TS_INLINE void move_run(enum brick_move move, int32_t *__restrict__ array, int32_t *__restrict__ message, int start,
                        int count)
{
    const int stride = items_per_row(TS_ON_GPU);
    if (move == BRICKS_PACK)
        for (int at = start; at < count; at += stride)
            message[at] = array[at];
    else if (move == BRICKS_UNPACK)
        for (int at = start; at < count; at += stride)
            array[at] = message[at];
    else if (move == BRICKS_ADD)
        for (int at = start; at < count; at += stride)
            shared_add_int32(&array[at], message[at]);
    else
        for (int at = start; at < count; at += stride)
            message[at] = array[at], array[at] = 0;
}

TS_INLINE int past_origin(int index, int origin, int size)
{
    return index - origin + (index < origin ? size : 0);
}

TS_INLINE bool footprint_covers(const struct footprint *footprint, int axis, int index)
{
    return !footprint || (index >= MOST_GRID_SIZE - footprint->first_from_end[axis] && index < footprint->end[axis]);
}

TS_INLINE void move_bricks_item(const struct move_bricks_args *a, int item)
{
    const int row = item / items_per_row(TS_ON_GPU), start = item % items_per_row(TS_ON_GPU);
    const int x = row / a->size[1], y = row % a->size[1];
    int32_t *array = a->array + (size_t)row * a->size[2];
    for (const struct packed_brick *packed = a->bricks; packed < a->bricks + a->brick_count; packed++) {
        const struct brick brick = packed->brick;
        int i = x - brick.origin[0], j = past_origin(y, brick.origin[1], a->size[1]);
        if (item == 0 && a->move == BRICKS_SEND_OFF)
            ((struct footprint *)packed->words)[-1] = *packed->footprint;
        if (i < 0 || i >= brick.size[0] || j >= brick.size[1] ||
            !footprint_covers(packed->footprint, 0, packed->first_plane + i) ||
            !footprint_covers(packed->footprint, 1, j))
            continue;
        int32_t *message = packed->words + ((size_t)i * brick.size[1] + j) * brick.size[2];
        /* Another core has written it. */
        for (int at = 0; !TS_ON_GPU && (a->move == BRICKS_ADD || a->move == BRICKS_UNPACK) && at < brick.size[2];
             at += 16)
            prefetch_to_read(message + (a->move == BRICKS_ADD ? 3 : 1) * brick.size[2] + at);
        int before_wrap = int_min(brick.size[2], a->size[2] - brick.origin[2]);
        move_run(a->move, array + brick.origin[2], message, start, before_wrap);
        move_run(a->move, array, message + before_wrap, start, brick.size[2] - before_wrap);
    }
}

TS_KERNEL(move_bricks)
