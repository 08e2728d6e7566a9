#include "device/crew.h"

#include "base/memory.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Some tens of microseconds. After that a thread offers its core, in case the one that it waits for needs it. */
enum { SPINS = 2000 };

/* Counters only ever grow, and wrap. What different threads write lies in different pairs of cache lines. */
struct crew {
    int threads, spins, first_core;
    int on_shift; /* Threads, or 0 between shifts. */
    char apart_from_job[128];
    crew_job *job; /* NULL ends the shift. */
    const void *args;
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
    return crew;
}

void crew_destroy(struct crew *crew)
{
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
    for (int spins = crew->spins; atomic_load_explicit(counter, memory_order_acquire) != value;) {
        if (spins == 0) {
            sched_yield();
            continue;
        }
        spins--;
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
}

static void give(struct crew *crew, crew_job *job, const void *args)
{
    crew->job = job;
    crew->args = args;
    atomic_fetch_add_explicit(&crew->jobs_given, 1, memory_order_release);
}

static void serve(struct crew_member worker)
{
    struct crew *crew = worker.crew;
    for (unsigned job = 1;; job++) {
        wait_until(crew, &crew->jobs_given, job);
        if (!crew->job)
            return;
        crew->job(crew->args, worker);
        atomic_fetch_add_explicit(&crew->finished, 1, memory_order_release);
    }
}

static bool lead(struct crew *crew, bool (*work)(void *context), void *context)
{
    cpu_set_t before, own;
    const bool pins = crew->first_core >= 0 && sched_getaffinity(0, sizeof before, &before) == 0;
    if (pins) {
        CPU_ZERO(&own);
        CPU_SET(crew->first_core, &own);
        sched_setaffinity(0, sizeof own, &own);
    }
    crew->on_shift = omp_get_num_threads();
    const bool result = work(context);
    crew->on_shift = 0;
    give(crew, NULL, NULL);
    if (pins)
        sched_setaffinity(0, sizeof before, &before);
    return result;
}

bool crew_shift(struct crew *crew, bool (*work)(void *context), void *context)
{
    if (!crew || crew->on_shift)
        return work(context);
    bool result = false;
    crew->jobs_given = crew->finished = 0;
#pragma omp parallel num_threads(crew->threads)
    {
        if (omp_get_thread_num() == 0)
            result = lead(crew, work, context);
        else
            serve((struct crew_member){crew, omp_get_thread_num(), omp_get_num_threads()});
    }
    return result;
}

void crew_run(struct crew *crew, crew_job *job, const void *args)
{
    if (!crew && omp_get_thread_num() == 0) {
        job(args, (struct crew_member){NULL, 0, 1});
    } else if (crew && crew->on_shift) {
        give(crew, job, args);
        job(args, (struct crew_member){crew, 0, crew->on_shift});
        wait_until(crew, &crew->finished, crew->jobs_given * (crew->on_shift - 1));
    } else {
#pragma omp parallel num_threads(crew ? crew->threads : 1)
        job(args, (struct crew_member){crew, omp_get_thread_num(), omp_get_num_threads()});
    }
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
