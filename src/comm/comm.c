#include "comm/comm.h"

#include "base/library.h"
#include "base/memory.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#include <stdlib.h>
#include <string.h>

/* MPI's default handler ends all ranks when a call fails, so no call is checked here. */
struct comm {
    MPI_Comm all, node;
    bool launched;
    int last_tag;
    int rank, size, rank_on_node, size_on_node;
    int *node_ranks; /* In ascending order. */
};

/* Starting MPI alone takes longer than many commands do. */
static bool started_by_launcher(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("PMI_SIZE");
}

struct comm *comm_create_world(int *argc, char ***argv)
{
    struct comm *comm = TS_NEW(struct comm, 1);
    comm->size = comm->size_on_node = 1;
    comm->launched = started_by_launcher();
    if (!comm->launched)
        return comm;
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    comm->all = MPI_COMM_WORLD;
    MPI_Comm_rank(comm->all, &comm->rank);
    MPI_Comm_size(comm->all, &comm->size);
    MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &comm->node);
    MPI_Comm_rank(comm->node, &comm->rank_on_node);
    MPI_Comm_size(comm->node, &comm->size_on_node);
    comm->node_ranks = TS_NEW(int, comm->size_on_node);
    MPI_Allgather(&comm->rank, 1, MPI_INT, comm->node_ranks, 1, MPI_INT, comm->node);
    return comm;
}

void comm_destroy(struct comm *comm)
{
    if (comm->launched)
        MPI_Finalize();
    free(comm->node_ranks);
    free(comm);
}

int comm_rank(const struct comm *comm)
{
    return comm->rank;
}

int comm_size(const struct comm *comm)
{
    return comm->size;
}

int comm_rank_on_node(const struct comm *comm)
{
    return comm->rank_on_node;
}

int comm_size_on_node(const struct comm *comm)
{
    return comm->size_on_node;
}

int comm_node_member(const struct comm *comm, int rank_on_node)
{
    return comm->node_ranks[rank_on_node];
}

bool comm_is_cuda_aware(const struct comm *comm)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    return comm->launched && MPIX_Query_cuda_support();
#else
    return false;
#endif
}

const char *comm_cuda_support(const struct comm *comm)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    if (!comm->launched)
        return "it is built for that; ask under mpirun whether that works here";
#endif
    return comm_is_cuda_aware(comm) ? "yes" : "no";
}

/* Open MPI counts a node's cores, not those that the job may use, and reads its own setting only when it starts. */
void comm_yield_when_waiting(struct comm *comm)
{
    bool (*set_yielding)(bool) = NULL;
    if (comm->launched && library_find(RTLD_DEFAULT, "opal_progress_set_yield_when_idle", (void *)&set_yielding))
        set_yielding(true);
}

void comm_broadcast(struct comm *comm, void *data, size_t bytes)
{
    const size_t piece = (size_t)1 << 30;
    for (size_t done = 0; comm->size > 1 && done < bytes; done += piece)
        MPI_Bcast((char *)data + done, (int)(bytes - done < piece ? bytes - done : piece), MPI_BYTE, ROOT, comm->all);
}

void comm_gather_on_node(struct comm *comm, const void *own, void *all, size_t bytes)
{
    if (comm->size_on_node > 1)
        MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm->node);
    else
        memcpy(all, own, bytes);
}

static void reduce(struct comm *comm, void *values, int count, MPI_Datatype type, MPI_Op operation)
{
    if (comm->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm->all);
}

void comm_sum_int32(struct comm *comm, int32_t *values, int count)
{
    reduce(comm, values, count, MPI_INT32_T, MPI_SUM);
}

void comm_sum_int64(struct comm *comm, int64_t *values, int count)
{
    reduce(comm, values, count, MPI_INT64_T, MPI_SUM);
}

void comm_sum_double(struct comm *comm, double *values, int count)
{
    reduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

void comm_max_int32(struct comm *comm, int32_t *values, int count)
{
    reduce(comm, values, count, MPI_INT32_T, MPI_MAX);
}

void comm_max_float(struct comm *comm, float *values, int count)
{
    reduce(comm, values, count, MPI_FLOAT, MPI_MAX);
}

bool comm_agree(struct comm *comm, bool ok, struct error *error)
{
    int32_t failed = ok ? comm->size : comm->rank;
    reduce(comm, &failed, 1, MPI_INT32_T, MPI_MIN);
    if (failed < comm->size && comm->size > 1)
        MPI_Bcast(error, sizeof *error, MPI_BYTE, failed, comm->all);
    return ok && failed == comm->size;
}

void comm_exchange_counts(struct comm *comm, const int32_t *sending, int32_t *receiving)
{
    if (comm->size > 1)
        MPI_Alltoall(sending, 1, MPI_INT32_T, receiving, 1, MPI_INT32_T, comm->all);
    else
        receiving[0] = sending[0];
}

void comm_exchange(struct comm *comm, struct comm_parcels sending, struct comm_parcels receiving, size_t item_size)
{
    TS_REQUIRE(comm->size > 1);
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)item_size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Request *requests = memory_allocate(2 * (size_t)comm->size, sizeof(MPI_Request));
    int pending = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        int count = receiving.first[rank + 1] - receiving.first[rank];
        if (count > 0)
            MPI_Irecv((char *)receiving.items + receiving.first[rank] * item_size, count, item, rank, 0, comm->all,
                      &requests[pending++]);
    }
    for (int rank = 0; rank < comm->size; rank++) {
        int count = sending.first[rank + 1] - sending.first[rank];
        if (count > 0)
            MPI_Isend((char *)sending.items + sending.first[rank] * item_size, count, item, rank, 0, comm->all,
                      &requests[pending++]);
    }
    MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&item);
    free(requests);
}

void *comm_deliver(struct comm *comm, struct comm_parcels sending, size_t item_size, int *count)
{
    int32_t *sent = TS_NEW(int32_t, comm->size), *first = TS_NEW(int32_t, comm->size + 1);
    for (int rank = 0; rank < comm->size; rank++)
        sent[rank] = sending.first[rank + 1] - sending.first[rank];
    comm_exchange_counts(comm, sent, first + 1);
    for (int rank = 0; rank < comm->size; rank++)
        first[rank + 1] += first[rank];
    *count = first[comm->size];
    void *items =
        comm->size > 1 ? memory_allocate(*count, item_size) : memory_duplicate(sending.items, *count, item_size);
    if (comm->size > 1)
        comm_exchange(comm, sending, (struct comm_parcels){items, first}, item_size);
    free(sent);
    free(first);
    return items;
}

void *comm_gather(struct comm *comm, void *items, int count, size_t item_size, int *total)
{
    int32_t *first = TS_NEW(int32_t, comm->size + 1);
    for (int rank = ROOT + 1; rank <= comm->size; rank++)
        first[rank] = count;
    void *all = comm_deliver(comm, (struct comm_parcels){items, first}, item_size, total);
    free(first);
    return all;
}

void comm_exchange_on_node(struct comm *comm, const void *sending, void *receiving, size_t item_size)
{
    MPI_Alltoall(sending, (int)item_size, MPI_BYTE, receiving, (int)item_size, MPI_BYTE, comm->node);
}

void comm_wait_for_node(struct comm *comm)
{
    MPI_Barrier(comm->node);
}

struct comm_transfers {
    MPI_Request *requests;
    int count;
};

/* Tag 0 is comm_exchange's. */
int comm_new_tag(struct comm *comm)
{
    const int most_tags = 32767;
    return comm->last_tag = comm->last_tag % most_tags + 1;
}

struct comm_transfers *comm_transfers_start(struct comm *comm, int tag, const struct comm_message *messages, int count)
{
    struct comm_transfers *transfers = TS_NEW(struct comm_transfers, 1);
    *transfers = (struct comm_transfers){memory_allocate(count, sizeof(MPI_Request)), count};
    for (int i = 0; i < count; i++) {
        const struct comm_message *message = &messages[i];
        int words = (int)(message->bytes / sizeof(int32_t));
        if (message->incoming)
            MPI_Irecv(message->data, words, MPI_INT32_T, message->rank, tag, comm->all, &transfers->requests[i]);
        else
            MPI_Isend(message->data, words, MPI_INT32_T, message->rank, tag, comm->all, &transfers->requests[i]);
    }
    return transfers;
}

bool comm_transfers_are_done(struct comm_transfers *transfers)
{
    int done = 0;
    MPI_Testall(transfers->count, transfers->requests, &done, MPI_STATUSES_IGNORE);
    return done;
}

void comm_transfers_finish(struct comm_transfers *transfers)
{
    MPI_Waitall(transfers->count, transfers->requests, MPI_STATUSES_IGNORE);
    free(transfers->requests);
    free(transfers);
}

struct comm_tickets {
    bool shared;
    MPI_Win window;
    int64_t next; /* Of a single rank. */
};

struct comm_tickets *comm_tickets_create(struct comm *comm)
{
    struct comm_tickets *tickets = TS_NEW(struct comm_tickets, 1);
    tickets->shared = comm->size > 1;
    if (!tickets->shared)
        return tickets;
    int64_t *counter = NULL;
    MPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL, comm->all, (void *)&counter, &tickets->window);
    *counter = 0;
    MPI_Win_lock_all(0, tickets->window);
    MPI_Win_sync(tickets->window);
    MPI_Barrier(comm->all);
    return tickets;
}

int64_t comm_tickets_take(struct comm_tickets *tickets)
{
    if (!tickets->shared)
        return tickets->next++;
    int64_t one = 1, ticket = 0;
    MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, ROOT, 0, MPI_SUM, tickets->window);
    MPI_Win_flush(ROOT, tickets->window);
    return ticket;
}

void comm_tickets_destroy(struct comm_tickets *tickets)
{
    if (tickets->shared) {
        MPI_Win_unlock_all(tickets->window);
        MPI_Win_free(&tickets->window);
    }
    free(tickets);
}

char *comm_library_name(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(text, &length);
    return memory_format("%.*s", (int)strcspn(text, ",\n"), text);
}
