#include "domdec/channel.h"

#include "base/memory.h"
#include "device/peer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* An inbox begins with a flag for each rank of the node, each in a cache line of its own. */
enum { FLAG_BYTES = 128 };

/* What a rank tells another of its node about its inbox. */
struct inbox_notice {
    struct peer_handle handle;
    int32_t generation, place;
};

struct peer {
    struct inbox_notice inbox;
    bool tried;
    char *block; /* NULL unless it is open. */
};

struct mpi_parcel {
    int rank;
    bool incoming;
    struct span span;
};

struct channel {
    struct comm *comm;
    struct meter *meter;
    struct device *device;
    int tag;
    int group; /* Of ranks on the node that try to share memory. */
    size_t largest_item, item_size;
    uint64_t round;
    struct peer own, *peers; /* The second by rank on the node. */

    struct delivery *deliveries; /* In device memory. */
    uint64_t **awaited;
    struct mpi_parcel *parcels;
    int delivery_count, awaited_count, parcel_count;
    size_t items_sent;
    int messages_sent, items_end;

    struct comm_message *messages;
    struct comm_transfers *transfers;
    char *pinned;
    size_t pinned_bytes;
};

int channel_peer_group(const struct comm *comm)
{
    const char *wanted = getenv("TESSERA_PEERS");
    long group = wanted ? strtol(wanted, NULL, 10) : 0;
    return group > 0 && group < comm_size_on_node(comm) ? (int)group : comm_size_on_node(comm);
}

struct channel *channel_create(struct comm *comm, struct meter *meter)
{
    struct channel *channel = TS_NEW(struct channel, 1);
    int node = comm_size_on_node(comm), parcels = 2 * comm_size(comm);
    *channel = (struct channel){.comm = comm,
                                .meter = meter,
                                .device = meter->device,
                                .tag = comm_new_tag(comm),
                                .group = channel_peer_group(comm),

                                .peers = TS_NEW(struct peer, node),
                                .deliveries = TS_DEVICE_NEW(meter->device, struct delivery, node),
                                .awaited = TS_NEW(uint64_t *, node),
                                .parcels = TS_NEW(struct mpi_parcel, parcels),
                                .messages = TS_NEW(struct comm_message, parcels)};
    return channel;
}

static void free_inbox(const struct channel *channel, const struct peer *own)
{
    if (channel->group > 1)
        peer_free(own->block, &own->inbox.handle);
    else
        device_free(channel->device, own->block);
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    for (int member = 0; member < comm_size_on_node(channel->comm); member++)
        peer_close(channel->peers[member].block, &channel->peers[member].inbox.handle);
    comm_wait_for_node(channel->comm);
    free_inbox(channel, &channel->own);
    device_free(channel->device, channel->deliveries);
    device_free_pinned(channel->device, channel->pinned);
    free(channel->peers);
    free((void *)channel->awaited);
    free(channel->parcels);
    free(channel->messages);
    free(channel);
}

int channel_peer_count(const struct channel *channel)
{
    int count = 0;
    for (int member = 0; member < comm_size_on_node(channel->comm); member++)
        count += channel->peers[member].block != NULL;
    return count;
}

static uint64_t *flag_in(char *block, int member)
{
    return (uint64_t *)(block + (size_t)member * FLAG_BYTES);
}

static char *inbox_in(const struct channel *channel, char *block)
{
    return (char *)flag_in(block, comm_size_on_node(channel->comm));
}

/* Returns the inbox that was outgrown, if any. */
static struct peer reserve_inbox(struct channel *channel, const struct span *received)
{
    struct peer *own = &channel->own, old = *own;
    size_t items = 0;
    for (int rank = 0; rank < comm_size(channel->comm); rank++)
        items += received[rank].count;
    size_t bytes = (size_t)comm_size_on_node(channel->comm) * FLAG_BYTES + items * channel->largest_item;
    if ((int64_t)bytes <= own->inbox.handle.bytes)
        return (struct peer){.block = NULL};
    bytes += bytes / 4;
    own->inbox.generation++;
    own->inbox.handle.bytes = (int64_t)bytes;
    own->block = channel->group > 1 ? peer_allocate(channel->device, bytes, &own->inbox.handle)
                                    : device_allocate(channel->device, bytes, 1);
    if (!own->block)
        fatal("cannot share %zu bytes with the other ranks: %s; TESSERA_PEERS=1 does without", bytes, strerror(errno));
    return old;
}

/* Opens the inboxes that this rank has items for. Returns, by rank on the node, who could open this one's. */
static bool *meet_peers(struct channel *channel, const struct span *sent, const struct span *received)
{
    struct comm *comm = channel->comm;
    int node = comm_size_on_node(comm), self = comm_rank_on_node(comm), group = channel->group;
    struct inbox_notice *told = TS_NEW(struct inbox_notice, node), *heard = TS_NEW(struct inbox_notice, node);
    bool *reaches = TS_NEW(bool, node), *reached_by = TS_NEW(bool, node);
    for (int member = 0; member < node; member++) {
        told[member] = channel->own.inbox;
        told[member].place = received[comm_node_member(comm, member)].first;
    }
    comm_exchange_on_node(comm, told, heard, sizeof *told);
    for (int member = 0; member < node; member++) {
        struct peer *peer = &channel->peers[member];
        if (heard[member].generation != peer->inbox.generation) {
            peer_close(peer->block, &peer->inbox.handle);
            *peer = (struct peer){.block = NULL};
        }
        peer->inbox = heard[member];
        if (!peer->tried && member != self && member / group == self / group &&
            sent[comm_node_member(comm, member)].count > 0) {
            peer->block = peer_open(channel->device, &peer->inbox.handle);
            peer->tried = true;
        }
        reaches[member] = peer->block || member == self;
    }
    comm_exchange_on_node(comm, reaches, reached_by, sizeof *reaches);
    free(told);
    free(heard);
    free(reaches);
    return reached_by;
}

/* Takes the spans that go through peer memory out of both arrays. */
static void route_on_node(struct channel *channel, struct span *sent, struct span *received)
{
    int node = comm_size_on_node(channel->comm), self = comm_rank_on_node(channel->comm);
    bool *reached_by = meet_peers(channel, sent, received);
    struct delivery *deliveries = TS_NEW(struct delivery, node);
    channel->delivery_count = channel->awaited_count = 0;
    /* Starting with the next rank keeps all from writing to the same one at once. */
    for (int turn = 1; turn <= node; turn++) {
        int member = (self + turn) % node, rank = comm_node_member(channel->comm, member);
        char *block = member == self ? channel->own.block : channel->peers[member].block;
        if (block && sent[rank].count > 0) {
            deliveries[channel->delivery_count++] = (struct delivery){inbox_in(channel, block),
                                                                      flag_in(block, self),
                                                                      sent[rank].first,
                                                                      sent[rank].count,
                                                                      channel->peers[member].inbox.place,
                                                                      0};
            sent[rank].count = 0;
        }
        if (reached_by[member] && received[rank].count > 0) {
            if (member != self)
                channel->awaited[channel->awaited_count++] = flag_in(channel->own.block, member);
            received[rank].count = 0;
        }
    }
    device_upload(channel->device, channel->deliveries, deliveries, channel->delivery_count * sizeof *deliveries);
    free(deliveries);
    free(reached_by);
}

static bool through_host(const struct channel *channel)
{
    return channel->device->is_gpu && !comm_is_cuda_aware(channel->comm);
}

static void route_through_mpi(struct channel *channel, const struct span *sent, const struct span *received)
{
    size_t bytes = 0;
    channel->parcel_count = 0;
    for (int incoming = 1; incoming >= 0; incoming--)
        for (int rank = 0; rank < comm_size(channel->comm); rank++) {
            struct span span = (incoming ? received : sent)[rank];
            if (span.count > 0)
                channel->parcels[channel->parcel_count++] = (struct mpi_parcel){rank, incoming, span};
            bytes += span.count * channel->largest_item;
        }
    if (through_host(channel) && bytes > channel->pinned_bytes) {
        device_free_pinned(channel->device, channel->pinned);
        channel->pinned_bytes = bytes + bytes / 4;
        channel->pinned = device_allocate_pinned(channel->device, channel->pinned_bytes);
    }
}

void *channel_route(struct channel *channel, const struct span *sent, const struct span *received, size_t largest_item)
{
    int ranks = comm_size(channel->comm);
    device_wait(channel->device);
    channel->largest_item = largest_item;
    channel->items_sent = channel->messages_sent = 0;
    channel->items_end = 0;
    for (int rank = 0; rank < ranks; rank++) {
        channel->items_end = int_max(channel->items_end, sent[rank].first + sent[rank].count);
        if (rank != comm_rank(channel->comm) && sent[rank].count > 0)
            channel->items_sent += sent[rank].count, channel->messages_sent++;
    }
    struct span *sent_far = memory_duplicate(sent, ranks, sizeof *sent),
                *received_far = memory_duplicate(received, ranks, sizeof *received);
    struct peer outgrown = reserve_inbox(channel, received);
    route_on_node(channel, sent_far, received_far);
    route_through_mpi(channel, sent_far, received_far);
    free_inbox(channel, &outgrown);
    free(sent_far);
    free(received_far);
    return inbox_in(channel, channel->own.block);
}

static char *parcel_address(const struct channel *channel, const struct mpi_parcel *parcel, const void *items)
{
    return (parcel->incoming ? inbox_in(channel, channel->own.block) : (char *)items) +
           parcel->span.first * channel->item_size;
}

struct outlet channel_outlet(const struct channel *channel, void *items, int first, size_t item_size)
{
    int end = channel->items_end;
    for (int i = 0; !channel->device->is_gpu && i < channel->delivery_count; i++) {
        const struct delivery *delivery = &channel->deliveries[i];
        const int skipped = first - delivery->first;
        if (skipped >= 0 && skipped < delivery->count)
            return (struct outlet){delivery->inbox + (delivery->place + skipped) * item_size,
                                   delivery->count - skipped};
        end = skipped < 0 ? int_min(end, delivery->first) : end;
    }
    return (struct outlet){(char *)items + first * item_size, end - first};
}

static void dispatch(struct channel *channel, const void *items, size_t item_size, bool peers_have_items)
{
    TS_REQUIRE(item_size <= channel->largest_item);
    channel->item_size = item_size;
    meter_count_traffic(channel->meter, channel->items_sent * item_size, channel->messages_sent);
    peer_deliver(channel->device, channel->deliveries, channel->delivery_count, items, peers_have_items ? 0 : item_size,
                 ++channel->round);
    if (channel->parcel_count == 0)
        return;
    size_t staged = 0;
    for (int i = 0; i < channel->parcel_count; i++) {
        const struct mpi_parcel *parcel = &channel->parcels[i];
        struct comm_message message = {parcel->rank, parcel->incoming, parcel_address(channel, parcel, items),
                                       parcel->span.count * item_size};
        if (through_host(channel)) {
            device_copy(channel->device, channel->pinned + staged, message.data, message.incoming ? 0 : message.bytes);
            message.data = channel->pinned + staged;
            staged += message.bytes;
        }
        channel->messages[i] = message;
    }
    device_wait(channel->device);
    channel->transfers = comm_transfers_start(channel->comm, channel->tag, channel->messages, channel->parcel_count);
}

void channel_send(struct channel *channel, const void *items, size_t item_size)
{
    dispatch(channel, items, item_size, false);
}

void channel_send_outlets(struct channel *channel, const void *items, size_t item_size)
{
    dispatch(channel, items, item_size, !channel->device->is_gpu);
}

bool channel_has_arrived(struct channel *channel)
{
    return (channel->parcel_count == 0 || comm_transfers_are_done(channel->transfers)) &&
           peer_has_arrived(channel->awaited, channel->awaited_count, channel->round);
}

/* MPI comes first, because its messages may move only while both ends are inside it. */
void channel_receive(struct channel *channel)
{
    enum phase interrupted = meter_enter(channel->meter, PHASE_WAITING);
    if (channel->parcel_count > 0)
        comm_transfers_finish(channel->transfers);
    for (int i = 0; through_host(channel) && i < channel->parcel_count && channel->parcels[i].incoming; i++)
        device_copy(channel->device, parcel_address(channel, &channel->parcels[i], NULL), channel->messages[i].data,
                    channel->messages[i].bytes);
    peer_await(channel->device, channel->awaited, channel->awaited_count, channel->round);
    meter_enter(channel->meter, interrupted);
}
