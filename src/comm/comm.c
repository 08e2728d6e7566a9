#include "comm/comm.h"

#include "base/memory.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#include <stdlib.h>
#include <string.h>

/* MPI's default handler ends all ranks when a call fails, so no call is checked here. */
struct comm {
    MPI_Comm all;
    bool launched;
    int rank, size, rank_on_node, size_on_node;
    int64_t bytes_sent, messages_sent;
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
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &comm->rank_on_node);
    MPI_Comm_size(node, &comm->size_on_node);
    MPI_Comm_free(&node);
    return comm;
}

void comm_destroy(struct comm *comm)
{
    if (comm->launched)
        MPI_Finalize();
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

bool comm_is_cuda_aware(const struct comm *comm)
{
    bool aware = false;
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    aware = comm->launched && MPIX_Query_cuda_support();
#endif
    return comm->launched && aware;
}

void comm_broadcast(struct comm *comm, void *data, size_t bytes)
{
    const size_t piece = (size_t)1 << 30;
    for (size_t done = 0; comm->size > 1 && done < bytes; done += piece)
        MPI_Bcast((char *)data + done, (int)(bytes - done < piece ? bytes - done : piece), MPI_BYTE, ROOT, comm->all);
}

void *comm_broadcast_array(struct comm *comm, void *array, int *count, size_t size)
{
    comm_broadcast(comm, count, sizeof *count);
    if (comm->rank != ROOT)
        array = *count ? memory_allocate(*count, size) : NULL;
    comm_broadcast(comm, array, *count * size);
    return array;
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
        if (count == 0)
            continue;
        MPI_Isend((char *)sending.items + sending.first[rank] * item_size, count, item, rank, 0, comm->all,
                  &requests[pending++]);
        comm->bytes_sent += count * (int64_t)item_size;
        comm->messages_sent++;
    }
    MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&item);
    free(requests);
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

void comm_traffic(const struct comm *comm, int64_t *bytes, int64_t *messages)
{
    *bytes = comm->bytes_sent;
    *messages = comm->messages_sent;
}

char *comm_library_name(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(text, &length);
    return memory_format("%.*s", (int)strcspn(text, ",\n"), text);
}
