/* Forces add up as integers, so the order in which threads arrive does not matter. Ordinary contributions go to 32-bit
   sums; the rare large ones, from clashes, go to 64-bit sums that are read only once one has been used. */
#pragma once

#include "base/box.h"
#include "base/status.h"

/* Units in 1 kcal/mol/Å. A narrow sum holds 32,768 kcal/mol/Å, but is believed only in the lower half of that range. To
   wrap around into it, 96 of the largest contributions that it takes would have to line up. */
#define FORCE_UNITS 65536.f
#define NARROW_LIMIT (512 * FORCE_UNITS)
#define NARROW_SUM_LIMIT (16384 * FORCE_UNITS)
#define WIDE_LIMIT 1.4e17f

struct force_sums {
    /* On the GPU, three planes of `capacity` (rows of four make atomics up to twice as slow on an H100).
       On the CPU, rows of four, a copy of all rows for each thread, and then each copy's flags. Only the first copy is
       ever read: domain_fold_forces adds the others to it. */
    int32_t *narrow;
    int64_t *wide; /* Rows of three. */
    int capacity, copies;
    const int32_t *global; /* The atom of each slot, `global_stride` words apart; for messages. */
    int global_stride;
    struct status *status;
};

/* A CPU thread opens a block of slots before it adds to it, and only open blocks are folded. */
enum { FORCE_BLOCK_BITS = 5, FORCE_BLOCK = 1 << FORCE_BLOCK_BITS };

TS_INLINE int32_t *force_rows(const struct force_sums *sums, int copy)
{
    return sums->narrow + (size_t)4 * copy * sums->capacity;
}

TS_INLINE size_t force_flag_bytes(int capacity)
{
    return ((size_t)capacity / FORCE_BLOCK / 64 + 1) * 64;
}

TS_INLINE uint8_t *force_open_flags(const struct force_sums *sums, int copy)
{
    return (uint8_t *)force_rows(sums, sums->copies) + copy * force_flag_bytes(sums->capacity);
}

TS_RARE void force_open_block(const struct force_sums *sums, int copy, int block)
{
    force_open_flags(sums, copy)[block] = 1;
    if (copy > 0)
        memset(force_rows(sums, copy) + (size_t)4 * FORCE_BLOCK * block, 0, sizeof(int32_t[FORCE_BLOCK][4]));
}

TS_OUTLINE void force_open_lanes(const struct force_sums *sums, int copy, ilane slot)
{
    for (int l = 0; l < LANES; l++)
        if (!force_open_flags(sums, copy)[ilane_at(slot, l) >> FORCE_BLOCK_BITS])
            force_open_block(sums, copy, ilane_at(slot, l) >> FORCE_BLOCK_BITS);
}

TS_INLINE bool force_lanes_are_open(const struct force_sums *sums, int copy, ilane slot)
{
    const uint8_t *flags = force_open_flags(sums, copy);
    int32_t blocks[LANES];
    uint8_t open = 1;
    ilane_spill(slot >> FORCE_BLOCK_BITS, blocks);
    TS_UNROLL
    for (int l = 0; l < LANES; l++)
        open &= flags[blocks[l]];
    return open;
}

TS_INLINE void force_add_narrow(const struct force_sums *sums, int copy, ilane slot, int live, ilane x, ilane y,
                                ilane z)
{
    if (!TS_ON_GPU) {
        if (copy > 0 && !force_lanes_are_open(sums, copy, slot))
            force_open_lanes(sums, copy, slot);
        lane_store_fields(force_rows(sums, copy), slot, live, true, x, y, z, z);
    } else if (live > 0) {
        int32_t *sum = sums->narrow + ilane_at(slot, 0);
        shared_add_int32(sum, ilane_at(x, 0));
        shared_add_int32(sum + sums->capacity, ilane_at(y, 0));
        shared_add_int32(sum + (size_t)2 * sums->capacity, ilane_at(z, 0));
    }
}

TS_INLINE void force_add_wide(const struct force_sums *sums, int slot, float x, float y, float z, int term)
{
    float size = fabsf(x) + fabsf(y) + fabsf(z), factor = size > WIDE_LIMIT ? WIDE_LIMIT / size : 1;
    if (!(size <= (sums->status->cap_forces ? 1e37f : WIDE_LIMIT))) {
        status_raise(sums->status, FAULT_FORCE, sums->global[(size_t)slot * sums->global_stride], term);
        return;
    }
    sums->status->wide_used = 1;
    int64_t *sum = sums->wide + (size_t)3 * slot;
    atomic_add_int64(sum, llrintf(x * factor));
    atomic_add_int64(sum + 1, llrintf(y * factor));
    atomic_add_int64(sum + 2, llrintf(z * factor));
}

TS_OUTLINE void force_add_wide_lanes(const struct force_sums *sums, ilane slot, unsigned which, lane x, lane y, lane z,
                                     int term)
{
    TS_UNROLL_ON_GPU
    for (int l = 0; l < LANES; l++)
        if (which >> l & 1)
            force_add_wide(sums, ilane_at(slot, l), lane_at(x, l), lane_at(y, l), lane_at(z, l), term);
}

/* False for NaN too. */
TS_INLINE lane_mask force_fits_narrow(struct lane3 f)
{
    return lane_abs(f.x) + lane_abs(f.y) + lane_abs(f.z) < NARROW_LIMIT;
}

/* Adds a force that is already in FORCE_UNITS. `copy` is thread_copy(); `term` names the energy term in a fault. */
TS_INLINE void force_add_units(const struct force_sums *sums, int copy, ilane slot, int live, struct lane3 f, int term)
{
    lane_mask fits = force_fits_narrow(f);
    if (__builtin_expect(lane_bits(fits) != (1U << LANES) - 1, 0)) {
        force_add_wide_lanes(sums, slot, ~lane_bits(fits) & ((1U << live) - 1), f.x, f.y, f.z, term);
        if (LANES == 1)
            return;
        f = lane3_select(fits, f, lane3_zero());
    }
    force_add_narrow(sums, copy, slot, live, lane_round(f.x), lane_round(f.y), lane_round(f.z));
}

TS_INLINE void force_add(const struct force_sums *sums, ilane slot, int live, struct lane3 f, int term)
{
    force_add_units(sums, thread_copy(), slot, live, lane3_scale(f, lane_set(FORCE_UNITS)), term);
}

/* Adds the narrow sums of `slot` to `total`. */
TS_INLINE void force_collect(const struct force_sums *sums, ilane slot, int live, bool clear, struct lane_rows *total)
{
    const struct lane_rows none = {ilane_set(0), ilane_set(0), ilane_set(0), ilane_set(0)};
    struct lane_rows part;
    if (TS_ON_GPU) {
        int32_t *x = sums->narrow + ilane_at(slot, 0), *y = x + sums->capacity, *z = y + sums->capacity;
        part.x = ilane_set(*x), part.y = ilane_set(*y), part.z = ilane_set(*z), part.w = none.w;
        if (clear)
            *x = *y = *z = 0;
    } else {
        part = lane_load_rows(sums->narrow, slot);
        if (clear)
            lane_store_rows(sums->narrow, slot, live, none);
    }
    total->x = ilane_wrapping_add(total->x, part.x);
    total->y = ilane_wrapping_add(total->y, part.y);
    total->z = ilane_wrapping_add(total->z, part.z);
}

TS_INLINE void force_clear(const struct force_sums *sums, ilane slot, int live)
{
    struct lane_rows unused = {slot, slot, slot, slot};
    force_collect(sums, slot, live, true, &unused);
}

/* GPU: one of `items` threads that together clear the narrow sums. */
TS_INLINE void force_clear_share(const struct force_sums *sums, int item, int items)
{
    const struct lane_rows none = {ilane_set(0), ilane_set(0), ilane_set(0), ilane_set(0)};
    for (int row = item; row < sums->capacity / 4 * 3; row += items)
        lane_store_rows(sums->narrow, ilane_set(row), 1, none);
}

/* Adds the wide sums of `slot` to `total`. */
TS_INLINE void force_collect_wide(const struct force_sums *sums, int slot, bool clear, int64_t total[3])
{
    for (int axis = 0; axis < 3; axis++) {
        total[axis] += sums->wide[(size_t)3 * slot + axis];
        if (clear)
            sums->wide[(size_t)3 * slot + axis] = 0;
    }
}
