#include "domdec/exchange.h"

#include "base/memory.h"

#include <stdlib.h>

void exchange_reserve(struct domain *domain, size_t bytes)
{
    if (bytes <= domain->outgoing_bytes)
        return;
    domain->outgoing_bytes = bytes + bytes / 4;
    device_free(domain->device, domain->outgoing);
    domain->outgoing = device_allocate(domain->device, domain->outgoing_bytes, 1);
}

/* Lays spans of these lengths end to end, and returns their total. */
static int fill_spans(struct span *spans, const int32_t *counts, int ranks)
{
    int total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        spans[rank] = (struct span){total, counts[rank]};
        total += counts[rank];
    }
    return total;
}

void exchange_plan(struct domain *domain, struct route *route, int sorts)
{
    int ranks = comm_size(domain->comm), count = ranks * sorts;
    int32_t *cursors = TS_NEW(int32_t, count), *sending = TS_NEW(int32_t, ranks), *receiving = TS_NEW(int32_t, ranks);
    device_download(domain->device, cursors, domain->cursors, count * sizeof *cursors);
    for (int cursor = 0, first = 0; cursor < count; cursor++) {
        int items = cursors[cursor];
        sending[cursor / sorts] += items;
        cursors[cursor] = first;
        first += items;
    }
    device_upload(domain->device, domain->cursors, cursors, count * sizeof *cursors);
    enum phase interrupted = meter_enter(domain->meter, PHASE_WAITING);
    comm_exchange_counts(domain->comm, sending, receiving);
    meter_enter(domain->meter, interrupted);
    route->sent_count = fill_spans(route->sent, sending, ranks);
    route->received_count = fill_spans(route->received, receiving, ranks);
    free(cursors);
    free(sending);
    free(receiving);
}

bool exchange_has_room(struct domain *domain, int atom_count)
{
    int32_t short_of_room = atom_count > domain->atoms.capacity;
    comm_max_int32(domain->comm, &short_of_room, 1);
    return !short_of_room;
}

const void *exchange_items(struct domain *domain, const struct route *route, size_t item_size)
{
    const void *inbox = channel_route(domain->at_search, route->sent, route->received, item_size);
    channel_send(domain->at_search, domain->outgoing, item_size);
    channel_receive(domain->at_search);
    return inbox;
}

/* MPI libraries reduce device buffers on the host anyway. */
static void sum_over_ranks(struct domain *domain, void *values, int count, size_t size)
{
    if (domain_is_alone(domain))
        return;
    void *host = values;
    if (domain->device->is_gpu) {
        if (count * size > domain->sum_bytes) {
            domain->sum_bytes = count * size;
            device_free_pinned(domain->device, domain->pinned_sums);
            domain->pinned_sums = device_allocate_pinned(domain->device, domain->sum_bytes);
        }
        host = domain->pinned_sums;
        device_download(domain->device, host, values, count * size);
    }
    enum phase interrupted = meter_enter(domain->meter, PHASE_WAITING);
    if (size == sizeof(int32_t))
        comm_sum_int32(domain->comm, host, count);
    else
        comm_sum_int64(domain->comm, host, count);
    meter_enter(domain->meter, interrupted);
    if (domain->device->is_gpu)
        device_upload(domain->device, values, host, count * size);
}

void domain_sum_int32(struct domain *domain, int32_t *values, int count)
{
    sum_over_ranks(domain, values, count, sizeof *values);
}

void domain_sum_int64(struct domain *domain, int64_t *values, int count)
{
    sum_over_ranks(domain, values, count, sizeof *values);
}

/* Brings `count` items of every rank to the root, rank after rank, in a new allocation. */
static char *gather(struct domain *domain, const void *device_items, int count, size_t item_size, int *total)
{
    char *mine = memory_allocate(count, item_size);
    device_download(domain->device, mine, device_items, count * item_size);
    *total = count;
    if (domain_is_alone(domain))
        return mine;
    char *all = comm_gather(domain->comm, mine, count, item_size, total);
    free(mine);
    return all;
}

void domain_collect(struct domain *domain, const void *items, size_t item_size, void *all)
{
    int total = 0, count = domain->atoms.home_count;
    struct coarse_point *owners =
        (struct coarse_point *)gather(domain, domain->atoms.coarse, count, sizeof *owners, &total);
    char *gathered = gather(domain, items, count, item_size, &total);
    for (int i = 0; i < total; i++)
        memcpy((char *)all + owners[i].global * item_size, gathered + i * item_size, item_size);
    free(owners);
    free(gathered);
}
