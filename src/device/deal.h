/* Deals a range of items to the workers of a job, so that they finish together and each still gets one
   unbroken stretch: neighbouring items share data, and data that crosses between cores is dear. A thread starts in
   the middle of its even share and works outwards, until it meets its neighbours. Who gets what depends on timing. */
#pragma once

#include "base/intrinsics.h"
#include "device/crew.h"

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

/* A worker's even share of `count` items. */
TS_INLINE struct stretch worker_share(struct crew_member worker, int count)
{
    return (struct stretch){(int)((int64_t)count * worker.index / worker.count),
                            (int)((int64_t)count * (worker.index + 1) / worker.count)};
}

TS_INLINE int deal_start(int count, int thread, int threads)
{
    return int_clamp((int)((int64_t)count * (2 * thread + 1) / (2 * threads)), 0, count);
}

/* Items go out at least `least` at a time. */
TS_INLINE struct deal deal_join(struct crew_member worker, struct deal_gap *gaps, int first, int count, int least)
{
    int thread = worker.index, last = worker.count - 1, start = deal_start(count, thread, worker.count);
    /* The outer threads begin with the side that no one shares. */
    return (struct deal){
        gaps + thread,
        {start - deal_start(count, thread - 1, worker.count), deal_start(count, thread + 1, worker.count) - start},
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

/* What a kernel's job gets as its arguments. */
struct launch {
    const void *args;
    int count;
    void *shared; /* What the workers need to agree among themselves, such as a deal's gaps. */
};

TS_INLINE void launch_job(struct crew *crew, crew_job *job, struct launch launch, size_t args_bytes,
                          size_t shared_bytes)
{
    launch.args = crew_keep(crew, launch.args, args_bytes);
    if (launch.shared)
        launch.shared = crew_keep(crew, launch.shared, shared_bytes);
    crew_run(crew, job, crew_keep(crew, &launch, sizeof launch));
}

TS_INLINE void launch_dealt(struct crew *crew, int threads, crew_job *job, int count, const void *args,
                            size_t args_bytes)
{
    struct deal_gap gaps[threads + 1];
    memset(gaps, 0, sizeof gaps);
    if (count > 0)
        launch_job(crew, job, (struct launch){args, count, gaps}, args_bytes, sizeof gaps);
}
