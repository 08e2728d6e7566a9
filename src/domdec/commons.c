#include "domdec/commons.h"

#include "base/memory.h"
#include "device/peer.h"
#include "domdec/channel.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Ranks form teams of neighbours, which on a large node are likely to share a socket. */
enum { MOST_ARRAYS = 40, TEAM = 16 };

/* An array that could not be shared has an empty handle. */
struct array {
    void *address;
    struct peer_handle handle;
};

struct holdings {
    void *entrance;
    struct array arrays[MOST_ARRAYS];
};

struct mate {
    int member; /* Its rank on the node. */
    struct holdings holdings;
    void *views[MOST_ARRAYS], *entrance;
};

struct commons {
    struct comm *comm;
    struct device *device;
    struct holdings own;
    struct mate *mates;
    int mate_count;
};

struct commons *commons_create(struct comm *comm, struct device *device)
{
    struct commons *commons = TS_NEW(struct commons, 1);
    commons->comm = comm;
    commons->device = device;
    const int self = comm_rank_on_node(comm), group = channel_peer_group(comm);
    for (int member = 0; !device->is_gpu && device->threads == 1 && member < comm_size_on_node(comm); member++)
        if (member != self && member / group == self / group && member / TEAM == self / TEAM)
            TS_APPEND(commons->mates, commons->mate_count, (struct mate){.member = member});
    return commons;
}

void commons_destroy(struct commons *commons)
{
    for (const struct mate *mate = commons->mates; mate && mate < commons->mates + commons->mate_count; mate++)
        for (int k = 0; k < MOST_ARRAYS; k++)
            peer_close(mate->views[k], &mate->holdings.arrays[k].handle);
    free(commons->mates);
    free(commons);
}

bool commons_are_shared(const struct commons *commons)
{
    return commons->mate_count > 0;
}

static int index_of(const struct holdings *holdings, const void *address)
{
    int index = 0;
    while (holdings->arrays[index].address != address)
        TS_REQUIRE(++index < MOST_ARRAYS);
    return index;
}

void *commons_allocate(struct commons *commons, size_t count, size_t size)
{
    if (!commons_are_shared(commons))
        return device_allocate(commons->device, count, size);
    struct array *array = &commons->own.arrays[index_of(&commons->own, NULL)];
    array->address = peer_allocate(commons->device, (count + 1) * size, &array->handle);
    if (!array->address)
        *array = (struct array){.address = device_allocate(commons->device, count, size)};
    return array->address;
}

void commons_free(struct commons *commons, void *address)
{
    struct array *array =
        commons_are_shared(commons) && address ? &commons->own.arrays[index_of(&commons->own, address)] : NULL;
    if (array && array->handle.bytes > 0)
        peer_free(address, &array->handle);
    else
        device_free(commons->device, address);
    if (array)
        *array = (struct array){.address = NULL};
}

static void follow_mate(struct device *device, struct mate *mate, const struct holdings *now)
{
    bool reached = now->entrance != NULL;
    for (int k = 0; k < MOST_ARRAYS; k++) {
        const struct peer_handle *before = &mate->holdings.arrays[k].handle, *handle = &now->arrays[k].handle;
        if (handle->file.inode != before->file.inode) {
            peer_close(mate->views[k], before);
            mate->views[k] = handle->bytes > 0 ? peer_open(device, handle) : NULL;
        }
        reached = reached && (mate->views[k] || !now->arrays[k].address);
    }
    mate->holdings = *now;
    mate->entrance = reached ? mate->views[index_of(now, now->entrance)] : NULL;
}

void commons_publish(struct commons *commons, void *entrance)
{
    if (comm_size_on_node(commons->comm) == 1)
        return;
    commons->own.entrance = commons_are_shared(commons) ? entrance : NULL;
    struct holdings *all = TS_NEW(struct holdings, comm_size_on_node(commons->comm));
    comm_gather_on_node(commons->comm, &commons->own, all, sizeof *all);
    for (int mate = 0; mate < commons->mate_count; mate++)
        follow_mate(commons->device, &commons->mates[mate], &all[commons->mates[mate].member]);
    free(all);
    comm_wait_for_node(commons->comm);
}

void commons_release_pages(const struct commons *commons)
{
    const int64_t large = 16 << 20;
    for (int mate = 0; mate < commons->mate_count; mate++)
        for (int k = 0; k < MOST_ARRAYS; k++) {
            const int64_t bytes = commons->mates[mate].holdings.arrays[k].handle.bytes;
            if (commons->mates[mate].views[k] && bytes >= large)
                madvise(commons->mates[mate].views[k], bytes, MADV_DONTNEED);
        }
}

int commons_mate_count(const struct commons *commons)
{
    return commons->mate_count;
}

void *commons_entrance(const struct commons *commons, int mate)
{
    return commons->mates[mate].entrance;
}

void *commons_view(const struct commons *commons, int mate, const void *address)
{
    return commons->mates[mate].views[index_of(&commons->mates[mate].holdings, address)];
}
