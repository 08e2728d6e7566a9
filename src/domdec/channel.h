/* A one-way path for the messages of a step, between device buffers. Ranks of a node write straight into each other's
   inboxes; the others use MPI, from device memory if it is CUDA-aware and else through pinned memory.
   TESSERA_PEERS=N splits a node into groups of N ranks, between which MPI is used.

   An inbox has room for one round. So channels come in pairs with opposite routes, which take turns: the reply on one
   shows that the message on the other has been used. */
#pragma once

#include "comm/comm.h"
#include "device/meter.h"

struct channel;

/* All are collective, unless they say otherwise. */
struct channel *channel_create(struct comm *comm, struct meter *meter);
void channel_destroy(struct channel *channel);

/* Items of one message, within an array. */
struct span {
    int32_t first, count;
};

/* Both arrays have a span for each rank, the caller included. It waits for the current stream, after which nothing may
   still read the old inbox, and returns the new one. */
void *channel_route(struct channel *channel, const struct span *sent, const struct span *received, size_t largest_item);

/* Both work on the current stream, and `items` must stay as they are in between. The host waits for a GPU only if
   some message goes through MPI. */
void channel_send(struct channel *channel, const void *items, size_t item_size);
void channel_receive(struct channel *channel);

/* Saves a copy where the CPU has the receiver's inbox open. The items from `first` on, `count` of them, are written to
   `to`, which is that inbox or else their place in `items`. It holds until the next route, and is not collective. */
struct outlet {
    void *to;
    int count;
};
struct outlet channel_outlet(const struct channel *channel, void *items, int first, size_t item_size);
/* In place of channel_send, once all items have been written to their outlets. */
void channel_send_outlets(struct channel *channel, const void *items, size_t item_size);

/* CPU only, between sending and receiving: whether receiving would not have to wait. */
bool channel_has_arrived(struct channel *channel);

/* The size of the groups of ranks on the node that may share memory. Not collective. */
int channel_peer_group(const struct comm *comm);

/* How many inboxes of other ranks are open. Not collective. */
int channel_peer_count(const struct channel *channel);
