#include "device/seating.h"

#include "base/memory.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

static cpu_set_t common_cores(const cpu_set_t *one, const cpu_set_t *other)
{
    cpu_set_t both;
    CPU_AND(&both, one, other);
    return both;
}

static bool overlap(const cpu_set_t *one, const cpu_set_t *other)
{
    cpu_set_t both = common_cores(one, other);
    return CPU_COUNT(&both) > 0;
}

cpu_set_t seat_slice(const struct node *node, const cpu_set_t *cores, int index, int count)
{
    int total = CPU_COUNT(cores), first = index * total / count, end = (index + 1) * total / count, seen = 0;
    cpu_set_t slice;
    CPU_ZERO(&slice);
    for (hwloc_obj_t core = hwloc_get_obj_by_type(node->topology, HWLOC_OBJ_PU, 0); core; core = core->next_cousin) {
        if (!CPU_ISSET(core->os_index, cores))
            continue;
        if (seen >= first && seen < end)
            CPU_SET(core->os_index, &slice);
        seen++;
    }
    /* A sandbox may describe other cores than it schedules. */
    return seen == total ? slice : *cores;
}

struct claim {
    const struct gpu_site *gpu;
    cpu_set_t cores; /* Those that the rank would like a share of. */
};

static int users_of(const struct gpu_site *gpu, const struct claim *claims, int count)
{
    int users = 0;
    for (int rank = 0; rank < count; rank++)
        users += claims[rank].gpu && !strcmp(claims[rank].gpu->address, gpu->address);
    return users;
}

/* In each round a GPU gets one more rank: a near one if there is any. An idle GPU costs more than a far one. */
static void share_gpus(const struct seat_request *requests, int count, struct claim *claims)
{
    for (int pass = 0; pass < 2 * count; pass++) {
        int round = pass / 2;
        bool near_only = pass % 2 == 0;
        for (int rank = 0; rank < count; rank++) {
            const struct seat_request *request = &requests[rank];
            for (int i = 0; i < request->gpu_count && !claims[rank].gpu; i++) {
                const struct gpu_site *gpu = &request->gpus[i];
                if ((!near_only || overlap(&gpu->near, &request->allowed)) && users_of(gpu, claims, count) <= round)
                    claims[rank].gpu = gpu;
            }
        }
    }
}

/* The ranks that have an eye on some of a rank's cores, itself included. */
struct rivals {
    int count, before, threads;
    bool alike; /* All want the very same cores and as many threads, so that the cores can be cut up. */
};

static struct rivals rivals_of(const struct seat_request *requests, const struct claim *claims, int count, int rank)
{
    struct rivals rivals = {.count = 1, .threads = int_max(requests[rank].threads, 1), .alike = true};
    for (int other = 0; other < count; other++) {
        if (other == rank || !overlap(&claims[other].cores, &claims[rank].cores))
            continue;
        rivals.count++;
        rivals.before += other < rank;
        rivals.threads += int_max(requests[other].threads, 1);
        rivals.alike &=
            CPU_EQUAL(&claims[other].cores, &claims[rank].cores) && requests[other].threads == requests[rank].threads;
    }
    return rivals;
}

/* Ranks keep to the cores near their GPUs, unless that leaves one of them short. */
static void claim_cores(const struct seat_request *requests, int count, struct claim *claims)
{
    for (int rank = 0; rank < count; rank++) {
        const cpu_set_t *allowed = &requests[rank].allowed;
        const struct gpu_site *gpu = claims[rank].gpu;
        claims[rank].cores = gpu && overlap(&gpu->near, allowed) ? common_cores(&gpu->near, allowed) : *allowed;
    }
    bool enough = true;
    for (int rank = 0; rank < count; rank++)
        enough &= rivals_of(requests, claims, count, rank).threads <= CPU_COUNT(&claims[rank].cores);
    for (int rank = 0; rank < count && !enough; rank++)
        claims[rank].cores = requests[rank].allowed;
}

static int count_physical(const struct node *node, const cpu_set_t *cores)
{
    int count = 0;
    hwloc_obj_t last = NULL;
    for (hwloc_obj_t core = hwloc_get_obj_by_type(node->topology, HWLOC_OBJ_PU, 0); core; core = core->next_cousin) {
        if (!CPU_ISSET(core->os_index, cores))
            continue;
        count += core->parent != last || core->parent->type != HWLOC_OBJ_CORE;
        last = core->parent;
    }
    return count;
}

struct seat seat_choose(const struct node *node, const struct seat_request *requests, int count, int rank)
{
    struct claim *claims = TS_NEW(struct claim, count);
    share_gpus(requests, count, claims);
    claim_cores(requests, count, claims);
    struct rivals rivals = rivals_of(requests, claims, count, rank);
    struct seat seat = {
        claims[rank].gpu ? claims[rank].gpu->number : -1, requests[rank].threads, claims[rank].cores, false, -1, false};
    free(claims);

    int cores = CPU_COUNT(&seat.cores), share = cores / rivals.count;
    bool rationed = node->quota > 0 && node->quota / count < share;
    if (rationed)
        share = node->quota / count;
    if (seat.threads == 0)
        seat.threads = int_max(share, 1);
    seat.crowded = seat.threads > share;
    /* Cores that this job leaves idle may be another job's, and only the scheduler knows which. */
    bool fills = seat.threads == share || seat.threads * rivals.count == count_physical(node, &seat.cores);
    seat.pinned = fills && rivals.alike && !seat.crowded && !rationed;
    if (seat.pinned)
        seat.cores = seat_slice(node, &seat.cores, rivals.before, rivals.count);
    return seat;
}
