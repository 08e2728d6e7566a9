#include "domdec/exchange.h"

#include "base/memory.h"

#include <stdlib.h>

static bool through_host(const struct domain *domain)
{
    return domain->device->is_gpu && !comm_is_cuda_aware(domain->comm);
}

void exchange_reserve(struct domain *domain, size_t bytes)
{
    if (bytes <= domain->buffer_bytes)
        return;
    struct device *device = domain->device;
    domain->buffer_bytes = bytes + bytes / 4;
    TS_DEVICE_FREE(device, domain->outgoing, domain->incoming, domain->sent_atoms);
    domain->sent_atoms = TS_DEVICE_NEW(device, int32_t, domain->buffer_bytes / sizeof(struct point));
    domain->outgoing = device_allocate(device, domain->buffer_bytes, 1);
    domain->incoming = device_allocate(device, domain->buffer_bytes, 1);
    for (int side = 0; side < 2 && through_host(domain); side++) {
        device_free_pinned(device, domain->pinned[side]);
        domain->pinned[side] = device_allocate_pinned(device, domain->buffer_bytes);
    }
}

void exchange_plan(struct domain *domain, struct route route)
{
    int ranks = comm_size(domain->comm);
    device_download(domain->device, route.first_sent + 1, domain->cursors, ranks * sizeof(int32_t));
    comm_exchange_counts(domain->comm, route.first_sent + 1, route.first_received + 1);
    for (int rank = 0; rank < ranks; rank++) {
        route.first_sent[rank + 1] += route.first_sent[rank];
        route.first_received[rank + 1] += route.first_received[rank];
    }
    device_upload(domain->device, domain->cursors, route.first_sent, ranks * sizeof(int32_t));
}

bool exchange_has_room(struct domain *domain, int atom_count)
{
    int32_t short_of_room = atom_count > domain->atoms.capacity;
    comm_max_int32(domain->comm, &short_of_room, 1);
    return !short_of_room;
}

void exchange_items(struct domain *domain, struct route route, bool backwards, void *to, size_t item_size)
{
    int ranks = comm_size(domain->comm);
    struct comm_parcels sending = {domain->outgoing, backwards ? route.first_received : route.first_sent};
    struct comm_parcels receiving = {to, backwards ? route.first_sent : route.first_received};
    if (through_host(domain)) {
        sending.items = domain->pinned[0];
        receiving.items = domain->pinned[1];
        device_copy(domain->device, sending.items, domain->outgoing, sending.first[ranks] * item_size);
    }
    device_wait(domain->device);
    comm_exchange(domain->comm, sending, receiving, item_size);
    if (through_host(domain))
        device_upload(domain->device, to, receiving.items, receiving.first[ranks] * item_size);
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
    if (size == sizeof(int32_t))
        comm_sum_int32(domain->comm, host, count);
    else
        comm_sum_int64(domain->comm, host, count);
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
    int ranks = comm_size(domain->comm);
    char *mine = memory_allocate(count, item_size);
    device_download(domain->device, mine, device_items, count * item_size);
    *total = count;
    if (ranks == 1)
        return mine;
    int32_t *sent = TS_NEW(int32_t, ranks + 1), *received = TS_NEW(int32_t, ranks + 1);
    sent[ROOT + 1] = count;
    comm_exchange_counts(domain->comm, sent + 1, received + 1);
    for (int rank = 0; rank < ranks; rank++) {
        sent[rank + 1] += sent[rank];
        received[rank + 1] += received[rank];
    }
    *total = received[ranks];
    char *all = memory_allocate(*total, item_size);
    comm_exchange(domain->comm, (struct comm_parcels){mine, sent}, (struct comm_parcels){all, received}, item_size);
    free(mine);
    free(sent);
    free(received);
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
