/* Where kernels run: one GPU, or this rank's CPU threads. On the CPU, "device memory" is host memory and every call
   finishes before it returns. A failed CUDA call, running out of memory included, is fatal. */
#pragma once

#include "base/error.h"
#include "base/isa.h"
#include "device/crew.h"

TS_BEGIN_C

enum device_kind { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU };

/* Work goes to the current stream. The first two streams of pairs yield to that of boundary pairs, and it to the rest.
 */
enum stream { STREAM_MAIN, STREAM_PAIRS, STREAM_MORE_PAIRS, STREAM_BOUNDARY, STREAM_HALO, STREAM_COUNT };

struct device {
    bool is_gpu;
    char name[256];
    int threads;         /* OpenMP threads; 1 for a GPU, as the count of copies of per-thread sums. */
    int multiprocessors; /* 0 for the CPU. */
    int gpu;             /* CUDA's number for it. */
    enum isa isa;
    size_t bytes_allocated; /* In all, including what was freed since. */
    void *stream;           /* The current cudaStream_t. */
    void *streams[STREAM_COUNT], *event;
    void *scratch[STREAM_COUNT]; /* For scans, which streams may run at once. */
    enum stream current;
    bool can_overlap, overlap_next;
    size_t scratch_bytes;
    struct crew *crew;
};

/* 0 without a driver, or in a build without CUDA. */
int device_gpu_count(void);

/* `gpu` is taken modulo the number of GPUs, so ranks can pass their rank on the node. `threads` 0: OpenMP's default. */
struct device *device_create(enum device_kind kind, int gpu, int threads, struct error *error);
void device_destroy(struct device *device);

/* The same device for the calling thread, which is not the one that made it: with a stream of that thread's own, and
   on the CPU with no further threads. It serves for copies and launches, and needs no release. */
struct device device_for_thread(const struct device *device);

/* Zeroed. */
void *device_allocate(struct device *device, size_t count, size_t size);
void *device_duplicate(struct device *device, const void *host, size_t count, size_t size);
void device_free(struct device *device, void *block);
#define TS_DEVICE_NEW(device, type, count) ((type *)device_allocate(device, count, sizeof(type)))
#define TS_DEVICE_FREE(device, ...) \
    device_free_all(device, (void *[]){__VA_ARGS__}, TS_COUNT(((void *[]){__VA_ARGS__})))
void device_free_all(struct device *device, void *const *blocks, int count);

/* Page-locked host memory. */
void *device_allocate_pinned(struct device *device, size_t bytes);
void device_free_pinned(struct device *device, void *block);

/* Queued on the current stream. Either side of a copy may be device or pinned memory. */
void device_copy(struct device *device, void *to, const void *from, size_t bytes);
void device_zero(struct device *device, void *block, size_t bytes);

/* These wait for the current stream. */
void device_upload(struct device *device, void *to, const void *host, size_t bytes);
void device_download(struct device *device, void *host, const void *from, size_t bytes);
void device_wait(struct device *device);

/* For a rank that shares its core: waiting for the GPU then gives the core away. */
void device_yield_when_waiting(struct device *device);

void device_use_stream(struct device *device, enum stream stream);

/* Lets the next kernel start before its predecessor has finished, where the GPU can: see base/intrinsics.h. */
static inline void device_overlap_next(struct device *device)
{
    device->overlap_next = device->can_overlap;
}

/* Later work on `waiter` starts after the work now queued on `awaited`. */
void device_order_streams(struct device *device, enum stream waiter, enum stream awaited);

/* sums[i] is the sum of the values before i. The largest count must have been reserved outside any recording. */
void device_reserve_scan(struct device *device, int count);
void device_scan(struct device *device, int32_t *sums, const int32_t *values, int count);

/* GPU only: work queued between begin and end, from STREAM_MAIN and back to it, is recorded instead of run. */
struct graph;
void device_begin_graph(struct device *device);
struct graph *device_end_graph(struct device *device);
void device_launch_graph(struct device *device, struct graph *graph);
void device_destroy_graph(struct graph *graph);

TS_END_C
