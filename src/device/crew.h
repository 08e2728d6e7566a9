/* The CPU threads that run a device's kernels. An OpenMP region costs two system calls even with one thread, and a step
   has a dozen kernels of some ten microseconds. So a shift keeps one region open for many kernels: the first thread
   goes on with the host's code, and the others wait for its jobs. */
#pragma once

#include "base/compiler.h"

TS_BEGIN_C

struct crew;

struct crew_member {
    struct crew *crew;
    int index, count; /* The index is also thread_copy(). */
};

typedef void crew_job(const void *args, struct crew_member worker);

struct crew *crew_create(int threads);
void crew_destroy(struct crew *crew);

/* For threads that outnumber the cores. */
void crew_never_spin(struct crew *crew);
/* During a shift the first thread keeps to this core; else it could land on one that another thread is pinned to. */
void crew_pin_first(struct crew *crew, int core);

/* Calls `work` on the calling thread. A NULL crew is that thread alone, here and below. */
bool crew_shift(struct crew *crew, bool (*work)(void *context), void *context);

/* Runs the job on every thread, and returns when all have finished. Outside a shift, it makes one. */
void crew_run(struct crew *crew, crew_job *job, const void *args);

/* The few jobs between these two must not depend on each other, nor the host on them. In a shift they then run with
   no wait between them, so a thread that is early in one makes up for it in the next. */
void crew_begin_overlap(struct crew *crew);
void crew_end_overlap(struct crew *crew);

/* Gives a job's arguments an address that lasts as long as the job. */
void *crew_keep(struct crew *crew, const void *data, size_t bytes);

/* Within a job: `taken` is 0 while the lock is free. */
void crew_lock(struct crew_member worker, int32_t *taken);
void crew_unlock(int32_t *taken);

/* Within a job: waits until all its workers have called this. */
void crew_meet(struct crew_member worker);

TS_END_C
