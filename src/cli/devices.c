#include "base/memory.h"
#include "cli/command.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINE_SIZE = 512, LARGE_BYTES = 1 << 26, LARGE_REPEATS = 8, SMALL_BYTES = 1 << 10, SMALL_REPEATS = 200 };

static const struct command_option options[] = {
    {"--bench", NULL, "Measure copies in the device's memory, to a GPU, and between ranks"},
    {0},
};

/* In GB/s. The first copy is not timed, as it maps the pages. */
static double copy_speed(struct device *device, void *to, const void *from)
{
    double start = 0;
    for (int repeat = -1; repeat < LARGE_REPEATS; repeat++) {
        device_copy(device, to, from, LARGE_BYTES);
        device_wait(device);
        if (repeat < 0)
            start = omp_get_wtime();
    }
    return 1e-9 * LARGE_BYTES * LARGE_REPEATS / (omp_get_wtime() - start);
}

/* The seconds in which each rank sends a message to the next. */
static double ring_time(struct comm *comm, void *to, void *from, int bytes, int repeats)
{
    int size = comm_size(comm), next = (comm_rank(comm) + 1) % size, previous = int_wrap(comm_rank(comm) - 1, size);
    int32_t *sent = TS_NEW(int32_t, size + 1), *received = TS_NEW(int32_t, size + 1);
    for (int rank = 0; rank <= size; rank++) {
        sent[rank] = rank > next ? bytes : 0;
        received[rank] = rank > previous ? bytes : 0;
    }
    double start = 0;
    for (int repeat = -1; repeat < repeats; repeat++) {
        comm_exchange(comm, (struct comm_parcels){from, sent}, (struct comm_parcels){to, received}, 1);
        if (repeat < 0)
            start = omp_get_wtime();
    }
    free(sent);
    free(received);
    return (omp_get_wtime() - start) / repeats;
}

static void measure(struct comm *comm, struct device *device, FILE *line)
{
    char *near = device_allocate(device, 2, LARGE_BYTES),
         *host = device_allocate_pinned(device, 2 * (size_t)LARGE_BYTES);
    fprintf(line, "; copies %.1f GB/s", copy_speed(device, near + LARGE_BYTES, near));
    if (device->is_gpu)
        fprintf(line, ", from the host %.1f GB/s", copy_speed(device, near, host));
    if (comm_size(comm) > 1) {
        char *buffer = comm_is_cuda_aware(comm) ? near : host;
        double small = ring_time(comm, buffer + LARGE_BYTES, buffer, SMALL_BYTES, SMALL_REPEATS);
        double large = ring_time(comm, buffer + LARGE_BYTES, buffer, LARGE_BYTES, LARGE_REPEATS);
        fprintf(line, "; to the next rank %.1f us for 1 kB, %.1f GB/s", 1e6 * small, 1e-9 * LARGE_BYTES / large);
    }
    device_free(device, near);
    device_free_pinned(device, host);
}

static void print_in_rank_order(struct comm *comm, char line[LINE_SIZE])
{
    int size = comm_size(comm);
    if (size == 1) {
        puts(line);
        return;
    }
    int32_t *sent = TS_NEW(int32_t, size + 1), *received = TS_NEW(int32_t, size + 1);
    char *lines = memory_allocate(size, LINE_SIZE);
    for (int rank = 1; rank <= size; rank++) {
        sent[rank] = 1;
        received[rank] = comm_rank(comm) == ROOT ? rank : 0;
    }
    comm_exchange(comm, (struct comm_parcels){line, sent}, (struct comm_parcels){lines, received}, LINE_SIZE);
    for (int rank = 0; rank < received[size]; rank++)
        puts(lines + (size_t)rank * LINE_SIZE);
    free(sent);
    free(received);
    free(lines);
}

static int list_devices(const struct invocation *invocation, struct error *error)
{
    struct comm *comm = invocation->comm;
    struct device *device = invocation->device;
    if (invocation->operand_count > 0) {
        error_set(error, "`tessera devices` takes no operand, but was given `%s`", invocation->operands[0]);
        return EXIT_FAILURE;
    }
    if (comm_rank(comm) == ROOT) {
        printf("Cores: %d, with %s kernels\nGPUs: %d\n", omp_get_num_procs(), isa_name(device->isa),
               device_gpu_count());
        if (comm_size(comm) > 1)
            printf("MPI can send from GPU memory: %s\n", comm_is_cuda_aware(comm) ? "yes" : "no");
    }
    char text[LINE_SIZE] = "", host[256] = "";
    gethostname(host, sizeof host - 1);
    FILE *line = fmemopen(text, sizeof text - 1, "w");
    TS_REQUIRE(line);
    fprintf(line, "Rank %d on %s: %s", comm_rank(comm), host, device->name);
    if (device->is_gpu)
        fprintf(line, ", %d multiprocessors", device->multiprocessors);
    if (option_text(invocation, "--bench"))
        measure(comm, device, line);
    fclose(line);
    print_in_rank_order(comm, text);
    return EXIT_SUCCESS;
}

const struct command devices_command = {
    .name = "devices",
    .usage = "[--bench]",
    .summary = "Show the cores and GPUs, and the device that each rank would use",
    .example = "mpirun -n 2 tessera devices --bench",
    .options = options,
    .run = list_devices,
};
