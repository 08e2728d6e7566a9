#include "device/device.h"

#include "base/memory.h"
#include "device/runtime_gpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int device_gpu_count(void)
{
    int count = 0;
    ON_GPU(count = cuda_gpu_count());
    return count;
}

struct device *device_create(enum device_kind kind, int gpu, int threads, struct error *error)
{
    int gpus = kind == DEVICE_CPU ? 0 : device_gpu_count();
    if (kind == DEVICE_GPU && gpus == 0) {
        const char *cause = "this tessera was built without CUDA";
        ON_GPU(cause = "no GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES");
        error_set(error, "cannot use a GPU: %s, or use --device cpu", cause);
        return NULL;
    }
    struct device *device = TS_NEW(struct device, 1);
    device->is_gpu = gpus > 0;
    device->isa = isa_detect();
    if (device->is_gpu) {
        device->threads = 1;
        ON_GPU(cuda_open(device, gpu % gpus));
    } else {
        device->threads = threads > 0 ? threads : omp_get_max_threads();
        device->crew = crew_create(device->threads);
        snprintf(device->name, sizeof device->name, "CPU (%s, %d thread%s)", isa_name(device->isa), device->threads,
                 device->threads == 1 ? "" : "s");
    }
    return device;
}

void device_destroy(struct device *device)
{
    if (!device)
        return;
    crew_destroy(device->crew);
    device_free_all(device, device->scratch, STREAM_COUNT);
    if (device->is_gpu)
        ON_GPU(cuda_close(device));
    free(device);
}

struct device device_for_thread(const struct device *device)
{
    struct device own = {.is_gpu = device->is_gpu,
                         .threads = 1,
                         .multiprocessors = device->multiprocessors,
                         .gpu = device->gpu,
                         .isa = device->isa};
    if (own.is_gpu)
        ON_GPU(cuda_attach_thread(&own));
    return own;
}

void *device_allocate(struct device *device, size_t count, size_t size)
{
    device->bytes_allocated += count * size;
    if (device->is_gpu)
        ON_GPU(return cuda_allocate(device, count * size));
    return memory_allocate(count, size);
}

void *device_duplicate(struct device *device, const void *host, size_t count, size_t size)
{
    void *block = device_allocate(device, count, size);
    device_upload(device, block, host, count * size);
    return block;
}

void device_free(struct device *device, void *block)
{
    if (device->is_gpu)
        ON_GPU(cuda_free(block));
    else
        free(block);
}

void device_free_all(struct device *device, void *const *blocks, int count)
{
    for (int i = 0; i < count; i++)
        device_free(device, blocks[i]);
}

void *device_allocate_pinned(struct device *device, size_t bytes)
{
    if (device->is_gpu)
        ON_GPU(return cuda_allocate_pinned(bytes));
    return memory_allocate(bytes, 1);
}

void device_free_pinned(struct device *device, void *block)
{
    if (device->is_gpu)
        ON_GPU(cuda_free_pinned(block));
    else
        free(block);
}

void device_copy(struct device *device, void *to, const void *from, size_t bytes)
{
    if (bytes == 0)
        return;
    if (device->is_gpu)
        ON_GPU(cuda_copy(device, to, from, bytes));
    else
        memcpy(to, from, bytes);
}

void device_zero(struct device *device, void *block, size_t bytes)
{
    if (bytes == 0)
        return;
    if (device->is_gpu)
        ON_GPU(cuda_zero(device, block, bytes));
    else
        memset(block, 0, bytes);
}

void device_upload(struct device *device, void *to, const void *host, size_t bytes)
{
    device_copy(device, to, host, bytes);
    device_wait(device);
}

void device_download(struct device *device, void *host, const void *from, size_t bytes)
{
    device_copy(device, host, from, bytes);
    device_wait(device);
}

void device_wait(struct device *device)
{
    if (device->is_gpu)
        ON_GPU(cuda_wait(device));
}

void device_yield_when_waiting(struct device *device)
{
    crew_never_spin(device->crew);
    if (device->is_gpu)
        ON_GPU(cuda_yield_when_waiting());
}

void device_use_stream(struct device *device, enum stream stream)
{
    device->current = stream;
    device->stream = device->streams[stream];
}

void device_order_streams(struct device *device, enum stream waiter, enum stream awaited)
{
    if (device->is_gpu)
        ON_GPU(cuda_order_streams(device, waiter, awaited));
}

void device_reserve_scan(struct device *device, int count)
{
    size_t bytes = 0;
    if (device->is_gpu)
        ON_GPU(bytes = cuda_scan_bytes(count));
    if (bytes <= device->scratch_bytes)
        return;
    device_free_all(device, device->scratch, STREAM_COUNT);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        device->scratch[stream] = device_allocate(device, bytes, 1);
    device->scratch_bytes = bytes;
}

void device_scan(struct device *device, int32_t *sums, const int32_t *values, int count)
{
    if (device->is_gpu) {
        ON_GPU(cuda_scan(device, sums, values, count));
        return;
    }
    int32_t sum = 0;
    for (int i = 0; i < count; i++) {
        int32_t value = values[i];
        sums[i] = sum;
        sum += value;
    }
}

void device_begin_graph(struct device *device)
{
    TS_REQUIRE(device->is_gpu);
    ON_GPU(cuda_begin_graph(device));
}

struct graph *device_end_graph(struct device *device)
{
    struct graph *graph = NULL;
    ON_GPU(graph = cuda_end_graph(device));
    return graph;
}

void device_launch_graph(struct device *device, struct graph *graph)
{
    ON_GPU(cuda_launch_graph(device, graph));
}

void device_destroy_graph(struct graph *graph)
{
    if (graph)
        ON_GPU(cuda_destroy_graph(graph));
}
