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
    else
        for (int at = start; at < count; at += stride)
            shared_add_int32(&array[at], message[at]);
}

TS_INLINE int past_origin(int index, int origin, int size)
{
    return index - origin + (index < origin ? size : 0);
}

TS_INLINE void move_bricks_item(const struct move_bricks_args *a, int item)
{
    const int row = item / items_per_row(TS_ON_GPU), start = item % items_per_row(TS_ON_GPU);
    const int x = row / a->size[1], y = row % a->size[1];
    int32_t *array = a->array + (size_t)row * a->size[2];
    for (const struct packed_brick *packed = a->bricks; packed < a->bricks + a->brick_count; packed++) {
        const struct brick brick = packed->brick;
        int i = x - brick.origin[0], j = past_origin(y, brick.origin[1], a->size[1]);
        if (i < 0 || i >= brick.size[0] || j >= brick.size[1])
            continue;
        int32_t *message = a->message + packed->first + ((size_t)i * brick.size[1] + j) * brick.size[2];
        int before_wrap = int_min(brick.size[2], a->size[2] - brick.origin[2]);
        move_run(a->move, array + brick.origin[2], message, start, before_wrap);
        move_run(a->move, array, message + before_wrap, start, brick.size[2] - before_wrap);
    }
}

TS_KERNEL(move_bricks)

TS_INLINE void enter_brick_item(const struct enter_brick_args *a, int atom)
{
    const struct point position = a->positions[atom];
    int32_t fraction[3];
    TS_UNROLL
    for (int k = 0; k < 3; k++) {
        uint32_t along = (uint32_t)point_at(position, k) - a->axis[k].start;
        if (along > a->axis[k].furthest) {
            status_raise(a->status, FAULT_STRAY, a->coarse[atom].global, 0);
            along = 0;
        }
        fraction[k] = (int32_t)(along * a->axis[k].stretch >> 32);
    }
    const struct point in_brick = {fraction[0], fraction[1], fraction[2], position.charge};
    a->in_brick[atom] = in_brick;
}

TS_KERNEL(enter_brick)
