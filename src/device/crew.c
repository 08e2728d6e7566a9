#include "device/crew.h"

#include "base/error.h"
#include "base/memory.h"
#include "device/idle.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Some tens of microseconds. After that a thread offers its core, in case the one that it waits for needs it. */
enum { SPINS = 2000 };

enum { MOST_JOBS = 8, LINE = 64 };

/* Counters only ever grow, and wrap. What different threads write lies in different pairs of cache lines. */
struct crew {
    int threads, spins, first_core;
    int on_shift; /* Threads, or 0 between shifts. */
    char apart_from_overlap[128];
    bool overlaps;
    int overlapping;
    char *kept;
    size_t kept_bytes, kept_capacity;
    char apart_from_jobs[128];
    struct given_job {
        crew_job *job; /* NULL ends the shift. */
        const void *args;
    } jobs[MOST_JOBS];
    atomic_uint jobs_given;
    char apart_from_finished[128];
    atomic_uint finished;
    char apart_from_arrived[128];
    atomic_uint arrived;
    char apart_from_meetings[128];
    atomic_uint meetings;
};

struct crew *crew_create(int threads)
{
    if (threads < 2)
        return NULL;
    struct crew *crew = TS_NEW(struct crew, 1);
    crew->threads = threads;
    crew->spins = threads > omp_get_num_procs() ? 0 : SPINS;
    crew->first_core = -1;
    crew->kept_capacity = (size_t)MOST_JOBS * (16384 + LINE * threads);
    crew->kept = memory_reserve(crew->kept_capacity, 1);
    return crew;
}

void crew_destroy(struct crew *crew)
{
    if (crew)
        free(crew->kept);
    free(crew);
}

void crew_never_spin(struct crew *crew)
{
    if (crew)
        crew->spins = 0;
}

void crew_pin_first(struct crew *crew, int core)
{
    if (crew)
        crew->first_core = core;
}

static void wait_until(const struct crew *crew, const atomic_uint *counter, unsigned value)
{
    for (int spins = crew->spins; (int)(atomic_load_explicit(counter, memory_order_acquire) - value) < 0;
         spins -= spins > 0)
        idle_briefly(spins == 0);
}

static void wait_for_jobs(const struct crew *crew)
{
    wait_until(crew, &crew->finished, crew->jobs_given * (crew->on_shift - 1));
}

static void give(struct crew *crew, crew_job *job, const void *args)
{
    crew->jobs[crew->jobs_given % MOST_JOBS] = (struct given_job){job, args};
    atomic_fetch_add_explicit(&crew->jobs_given, 1, memory_order_release);
}

static void serve(struct crew_member worker)
{
    struct crew *crew = worker.crew;
    for (unsigned done = 0;; done++) {
        wait_until(crew, &crew->jobs_given, done + 1);
        const struct given_job given = crew->jobs[done % MOST_JOBS];
        if (!given.job)
            return;
        given.job(given.args, worker);
        atomic_fetch_add_explicit(&crew->finished, 1, memory_order_release);
    }
}

/* Returns whether `before` is to be restored. */
static bool pin_first(const struct crew *crew, cpu_set_t *before)
{
    if (crew->first_core < 0 || sched_getaffinity(0, sizeof *before, before) != 0)
        return false;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(crew->first_core, &own);
    return sched_setaffinity(0, sizeof own, &own) == 0;
}

bool crew_shift(struct crew *crew, bool (*work)(void *context), void *context)
{
    if (!crew || crew->on_shift)
        return work(context);
    cpu_set_t before;
    const bool pinned = pin_first(crew, &before);
    bool result = false;
    crew->jobs_given = crew->finished = 0;
#pragma omp parallel num_threads(crew->threads)
    if (omp_get_thread_num() > 0) {
        serve((struct crew_member){crew, omp_get_thread_num(), omp_get_num_threads()});
    } else {
        crew->on_shift = omp_get_num_threads();
        result = work(context);
        crew->on_shift = 0;
        give(crew, NULL, NULL);
    }
    if (pinned)
        sched_setaffinity(0, sizeof before, &before);
    return result;
}

struct lone_job {
    struct crew *crew;
    struct given_job given;
};

static bool run_on_shift(void *context)
{
    const struct lone_job *lone = context;
    struct crew *crew = lone->crew;
    TS_REQUIRE(!crew->overlaps || crew->overlapping++ < MOST_JOBS);
    give(crew, lone->given.job, lone->given.args);
    lone->given.job(lone->given.args, (struct crew_member){crew, 0, crew->on_shift});
    if (!crew->overlaps)
        wait_for_jobs(crew);
    return true;
}

void crew_run(struct crew *crew, crew_job *job, const void *args)
{
    const struct crew_member alone = {NULL, 0, 1};
    if (crew) {
        crew_shift(crew, run_on_shift, &(struct lone_job){crew, {job, args}});
    } else if (omp_get_thread_num() == 0) {
        job(args, alone);
    } else {
        /* Someone else's region; one of its own makes this thread the first. */
#pragma omp parallel num_threads(1)
        job(args, alone);
    }
}

void crew_begin_overlap(struct crew *crew)
{
    if (crew && crew->on_shift)
        crew->overlaps = true;
}

void crew_end_overlap(struct crew *crew)
{
    if (!crew || !crew->overlaps)
        return;
    wait_for_jobs(crew);
    crew->overlaps = false;
    crew->overlapping = 0;
    crew->kept_bytes = 0;
}

void *crew_keep(struct crew *crew, const void *data, size_t bytes)
{
    if (!crew || !crew->overlaps)
        return (void *)data;
    char *copy = crew->kept + crew->kept_bytes;
    crew->kept_bytes += (bytes / LINE + 1) * LINE;
    TS_REQUIRE(crew->kept_bytes <= crew->kept_capacity);
    return memcpy(copy, data, bytes);
}

void crew_lock(struct crew_member worker, int32_t *taken)
{
    while (__atomic_exchange_n(taken, 1, __ATOMIC_ACQUIRE))
        for (int spins = worker.crew->spins; __atomic_load_n(taken, __ATOMIC_RELAXED); spins -= spins > 0)
            idle_briefly(spins == 0);
}

void crew_unlock(int32_t *taken)
{
    __atomic_store_n(taken, 0, __ATOMIC_RELEASE);
}

void crew_meet(struct crew_member worker)
{
    struct crew *crew = worker.crew;
    if (worker.count == 1)
        return;
    const unsigned meeting = atomic_load(&crew->meetings) + 1;
    if (atomic_fetch_add(&crew->arrived, 1) + 1 < (unsigned)worker.count) {
        wait_until(crew, &crew->meetings, meeting);
        return;
    }
    atomic_store_explicit(&crew->arrived, 0, memory_order_relaxed);
    atomic_store_explicit(&crew->meetings, meeting, memory_order_release);
}
