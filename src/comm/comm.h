/* Messages between ranks. Every function but the accessors is collective, and a failed MPI call is fatal.
   A program that no launcher started is a world of one rank and never initialises MPI. */
#pragma once

#include "base/error.h"

enum { ROOT = 0 };

struct comm;

struct comm *comm_create_world(int *argc, char ***argv);
void comm_destroy(struct comm *comm);

int comm_rank(const struct comm *comm);
int comm_size(const struct comm *comm);
int comm_rank_on_node(const struct comm *comm);
int comm_size_on_node(const struct comm *comm);

/* With several ranks: the rank that has this place on the caller's node. */
int comm_node_member(const struct comm *comm, int rank_on_node);

/* Whether buffers may lie in GPU memory. */
bool comm_is_cuda_aware(const struct comm *comm);

/* The same for a user: "yes", "no", or that only a launched program can tell. */
const char *comm_cuda_support(const struct comm *comm);

/* For a rank that shares its core: waiting for a message then gives the core away. Not collective. */
void comm_yield_when_waiting(struct comm *comm);

void comm_broadcast(struct comm *comm, void *data, size_t bytes);

/* Every rank gets the `bytes` of each rank of its node, in their order. */
void comm_gather_on_node(struct comm *comm, const void *own, void *all, size_t bytes);

/* In place, with the result on all ranks. Integer sums wrap. */
void comm_sum_int32(struct comm *comm, int32_t *values, int count);
void comm_sum_int64(struct comm *comm, int64_t *values, int count);
void comm_sum_double(struct comm *comm, double *values, int count);
void comm_max_int32(struct comm *comm, int32_t *values, int count);
void comm_max_float(struct comm *comm, float *values, int count);

/* True if `ok` on all ranks. Otherwise all get the error of the first rank that failed. */
bool comm_agree(struct comm *comm, bool ok, struct error *error);

/* Each rank learns how many items every other has for it. Both arrays have one entry a rank. */
void comm_exchange_counts(struct comm *comm, const int32_t *sending, int32_t *receiving);

/* Items for rank r are those from first[r] to first[r + 1]. Only ranks with items for each other communicate. */
struct comm_parcels {
    void *items;
    const int32_t *first;
};
void comm_exchange(struct comm *comm, struct comm_parcels sending, struct comm_parcels receiving, size_t item_size);

/* The same without knowing what will come, and on one rank too. Returns the items in a new allocation, rank by rank. */
void *comm_deliver(struct comm *comm, struct comm_parcels sending, size_t item_size, int *count);

/* The same for items that all go to the root. */
void *comm_gather(struct comm *comm, void *items, int count, size_t item_size, int *total);

/* With several ranks, and collective over a node. Both arrays have one item for each of its ranks. */
void comm_exchange_on_node(struct comm *comm, const void *sending, void *receiving, size_t item_size);
void comm_wait_for_node(struct comm *comm);

/* Messages of whole 32-bit words that travel while the caller works. Only the ranks at their ends take part. */
struct comm_message {
    int rank;
    bool incoming;
    void *data;
    size_t bytes;
};
struct comm_transfers;
struct comm_transfers *comm_transfers_start(struct comm *comm, int tag, const struct comm_message *messages, int count);
bool comm_transfers_are_done(struct comm_transfers *transfers);
void comm_transfers_finish(struct comm_transfers *transfers);

/* Keeps one series of transfers apart from others that are under way. Every rank must ask in the same order. */
int comm_new_tag(struct comm *comm);

/* Hands out 0, 1, 2, ... to whichever rank asks next. Taking a ticket is not collective. */
struct comm_tickets;
struct comm_tickets *comm_tickets_create(struct comm *comm);
int64_t comm_tickets_take(struct comm_tickets *tickets);
void comm_tickets_destroy(struct comm_tickets *tickets);

/* "Open MPI v4.1.4". Not collective. Release with free(). */
char *comm_library_name(void);
