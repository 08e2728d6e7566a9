/* Deals a range of items to the threads of a parallel region, so that they finish together and each still gets one
   unbroken stretch: neighbouring items share data, and data that crosses between cores is dear. A thread starts in
   the middle of its even share and works outwards, until it meets its neighbours. Who gets what depends on timing. */
#pragma once

#include "base/intrinsics.h"

/* What lies between the starting points of two threads. A deal needs threads + 1 of them, zeroed. */
struct __attribute__((aligned(64))) deal_gap {
    int32_t taken;
};

/* One thread's view. Side 0 works downwards and side 1 upwards. */
struct deal {
    struct deal_gap *gaps;
    int length[2], front[2];
    int side, least;
    bool alternates;
};

struct stretch {
    int first, end;
};

/* The calling thread's even share of `count` items. */
TS_INLINE struct stretch thread_share(int count)
{
    int64_t thread = thread_copy(), threads = thread_count();
    return (struct stretch){(int)(count * thread / threads), (int)(count * (thread + 1) / threads)};
}

TS_INLINE int deal_start(int count, int thread)
{
    return int_clamp((int)((int64_t)count * (2 * thread + 1) / (2 * thread_count())), 0, count);
}

/* Items go out at least `least` at a time. */
TS_INLINE struct deal deal_join(struct deal_gap *gaps, int first, int count, int least)
{
    int thread = thread_copy(), last = thread_count() - 1, start = deal_start(count, thread);
    /* The outer threads begin with the side that no one shares. */
    return (struct deal){gaps + thread,
                         {start - deal_start(count, thread - 1), deal_start(count, thread + 1) - start},
                         {first + start, first + start},
                         thread == last,
                         last == 0 ? count : least,
                         thread > 0 && thread < last};
}

/* False when nothing is left for this thread. */
TS_INLINE bool deal_next(struct deal *deal, struct stretch *next)
{
    for (int tries = 0; tries < 2; tries++, deal->side ^= 1) {
        const int side = deal->side, length = deal->length[side];
        int32_t *taken = &deal->gaps[side].taken;
        int count = int_max((length - __atomic_load_n(taken, __ATOMIC_RELAXED)) / 4, deal->least);
        count = length > 0 ? int_min(count, length - atomic_add_int32(taken, count)) : 0;
        if (count <= 0) {
            deal->length[side] = 0;
            continue;
        }
        next->first = deal->front[side] - (side ? 0 : count);
        next->end = next->first + count;
        deal->front[side] = side ? next->end : next->first;
        deal->side ^= deal->alternates;
        return true;
    }
    return false;
}

#define TS_NEW_GAPS(name, threads) \
    struct deal_gap name[(threads) + 1]; \
    memset(name, 0, sizeof name)
