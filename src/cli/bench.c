#include "cli/bench.h"

#include "base/memory.h"
#include "device/gauge.h"
#include "domdec/channel.h"

#include <omp.h>
#include <stdlib.h>

enum { ITEM_BYTES = 16, SMALL_BYTES = 1 << 10, SMALL_TRIPS = 100, LARGE_BYTES = 1 << 24, LARGE_TRIPS = 4 };

static void route_in_ring(struct comm *comm, struct channel *channel, int direction, int bytes)
{
    const int size = comm_size(comm);
    struct span *sent = TS_NEW(struct span, size), *received = TS_NEW(struct span, size);
    sent[int_wrap(comm_rank(comm) + direction, size)].count = bytes / ITEM_BYTES;
    received[int_wrap(comm_rank(comm) - direction, size)].count = bytes / ITEM_BYTES;
    channel_route(channel, sent, received, ITEM_BYTES);
    free(sent);
    free(received);
}

/* The seconds for one message, while each rank sends to the next and back, by the path of a step's halo. */
static double ring_seconds(struct comm *comm, struct device *device, int bytes, int trips, bool *through_peers)
{
    struct meter meter = meter_create(device);
    struct channel *channels[2] = {channel_create(comm, &meter), channel_create(comm, &meter)};
    route_in_ring(comm, channels[0], 1, bytes);
    route_in_ring(comm, channels[1], -1, bytes);
    void *items = device_allocate(device, bytes, 1);
    double start = 0;
    for (int trip = -1; trip < trips; trip++) {
        for (int way = 0; way < 2; way++) {
            channel_send(channels[way], items, ITEM_BYTES);
            channel_receive(channels[way]);
        }
        if (trip < 0) {
            device_wait(device);
            start = omp_get_wtime();
        }
    }
    device_wait(device);
    double seconds = (omp_get_wtime() - start) / (2 * trips);
    *through_peers = channel_peer_count(channels[0]) > 0;
    channel_destroy(channels[0]);
    channel_destroy(channels[1]);
    device_free(device, items);
    meter_destroy(&meter);
    return seconds;
}

static void bench_exchange(struct comm *comm, struct device *device, FILE *lines)
{
    bool peers = false;
    double small = ring_seconds(comm, device, SMALL_BYTES, SMALL_TRIPS, &peers);
    double large = ring_seconds(comm, device, LARGE_BYTES, LARGE_TRIPS, &peers);
    fprintf(lines, "    To the next rank  %.1f us for 1 kB, %.1f GB/s, through %s\n", 1e6 * small,
            1e-9 * LARGE_BYTES / large, peers ? "peer memory" : "MPI");
}

bool bench_rank(struct comm *comm, struct device *device, const char *folder, FILE *lines, struct error *error)
{
    double disk = 0;
    bool used_cufile = false;
    if (!comm_agree(comm, gauge_disk(device, folder, &disk, &used_cufile, error), error))
        return error_append(error, "; name another folder with --folder");
    struct device_rates rates = gauge_device(device);
    fprintf(lines, "    Multiply-adds     %.1f billion a second, in float32\n", 1e-9 * rates.multiply_adds);
    fprintf(lines, "    Memory            copies %.1f GB/s, read and written; %.0f ns a load\n", 1e-9 * rates.memory,
            1e9 * rates.latency);
    if (device->is_gpu)
        fprintf(lines, "    Host              %.1f GB/s to the GPU, %.1f GB/s from it\n", 1e-9 * rates.to_gpu,
                1e-9 * rates.from_gpu);
    fprintf(lines, "    Disk to device    %.2f GB/s from %s%s\n", 1e-9 * disk, folder,
            used_cufile      ? ", through cuFile"
            : device->is_gpu ? ", through pinned memory"
                             : "");
    if (comm_size(comm) > 1)
        bench_exchange(comm, device, lines);
    return true;
}
