#include "cli/placement.h"

#include "base/memory.h"
#include "device/node.h"

#include <omp.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024 };

static bool make_request(const struct invocation *invocation, const struct node *node, enum device_kind kind,
                         struct seat_request *request, struct error *error)
{
    request->allowed = node_allowed_cores();
    request->threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : 0;
    int present = kind == DEVICE_CPU ? 0 : device_gpu_count(), listed = -1;
    if (!option_integer(&invocation->options, "--threads", 1, MOST_THREADS, &request->threads, error) ||
        (kind != DEVICE_CPU &&
         !option_gpu(&invocation->options, present, comm_rank_on_node(invocation->comm), &listed, error)))
        return false;
    for (int gpu = 0; gpu < present && request->gpu_count < MOST_GPUS; gpu++)
        if (listed < 0 || gpu == listed)
            request->gpus[request->gpu_count++] = node_gpu_site(node, gpu);
    return true;
}

static bool take_seat(const struct invocation *invocation, bool host_only, enum device_kind *kind, struct seat *seat,
                      struct error *error)
{
    struct comm *comm = invocation->comm;
    struct node node = node_open();
    struct seat_request own = {0};
    bool ok = option_device(&invocation->options, kind, error);
    *kind = host_only ? DEVICE_CPU : *kind;
    ok = comm_agree(comm, ok && make_request(invocation, &node, *kind, &own, error), error);
    if (ok) {
        struct seat_request *requests = TS_NEW(struct seat_request, comm_size_on_node(comm));
        comm_gather_on_node(comm, &own, requests, sizeof own);
        *seat = seat_choose(&node, requests, comm_size_on_node(comm), comm_rank_on_node(comm));
        node_take_seat(&node, seat);
        free(requests);
    }
    node_close(&node);
    return ok;
}

bool placement_open_device(struct invocation *invocation, bool host_only, struct error *error)
{
    enum device_kind kind = DEVICE_AUTO;
    struct seat *seat = &invocation->seat;
    if (!take_seat(invocation, host_only, &kind, seat, error))
        return false;
    /* After the binding, so that the GPU's pinned memory and threads lie near it. */
    invocation->device = device_create(kind, int_max(seat->gpu, 0), seat->threads, error);
    if (invocation->device)
        crew_pin_first(invocation->device->crew, seat->first_core);
    if (invocation->device && seat->crowded) {
        device_yield_when_waiting(invocation->device);
        comm_yield_when_waiting(invocation->comm);
    }
    return comm_agree(invocation->comm, invocation->device != NULL, error);
}

char *placement_describe(const struct seat *seat)
{
    char *cores = node_list_cores(&seat->cores);
    char *text = memory_format("%d thread%s %s core%s %s%s", seat->threads, seat->threads == 1 ? "" : "s",
                               seat->pinned ? "pinned to" : "on", CPU_COUNT(&seat->cores) == 1 ? "" : "s", cores,
                               seat->crowded ? ", with less than a core each" : "");
    free(cores);
    return text;
}
