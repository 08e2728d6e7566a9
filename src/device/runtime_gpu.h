/* The CUDA side of device.h, for this folder only. */
#pragma once

#include "device/gpu_facts.h"
#include "device/peer.h"

TS_BEGIN_C

/* Runs a statement on a GPU device, and nothing in a build without CUDA. */
#ifdef TS_HAVE_CUDA
#define ON_GPU(statement) statement
#else
#define ON_GPU(statement) (void)0
#endif

int cuda_gpu_count(void);
void cuda_pci_address(int gpu, char *address, int size);
void cuda_read_facts(int gpu, struct gpu_facts *facts);
bool cuda_is_peer(int from, int to);
void cuda_yield_when_waiting(void);
void cuda_open(struct device *device, int gpu);
void cuda_attach_thread(struct device *device);
void cuda_close(struct device *device);
void *cuda_allocate(struct device *device, size_t bytes);
void cuda_free(void *block);
void *cuda_allocate_pinned(size_t bytes);
void cuda_free_pinned(void *block);
void cuda_copy(struct device *device, void *to, const void *from, size_t bytes);
void cuda_zero(struct device *device, void *block, size_t bytes);
void cuda_wait(struct device *device);
void cuda_order_streams(struct device *device, enum stream waiter, enum stream awaited);
size_t cuda_scan_bytes(int count);
void cuda_scan(struct device *device, int32_t *sums, const int32_t *values, int count);
void cuda_begin_graph(struct device *device);
struct graph *cuda_end_graph(struct device *device);
void cuda_launch_graph(struct device *device, struct graph *graph);
void cuda_destroy_graph(struct graph *graph);

void *cuda_create_event(void);
void cuda_record_event(struct device *device, void *event);
void cuda_wait_for_event(void *event);
void cuda_destroy_event(void *event);
/* An event that has been recorded, with its time. */
void *cuda_mark_time(struct device *device);
double cuda_seconds_between(void *earlier, void *later);

void *cuda_peer_allocate(struct device *device, struct peer_handle *handle);
void *cuda_peer_open(const struct peer_handle *handle);
void cuda_peer_close(void *block);
void cuda_peer_deliver(struct device *device, struct delivery *deliveries, int count, const void *items,
                       size_t item_size, uint64_t round);
void cuda_peer_await(struct device *device, uint64_t *const *flags, int count, uint64_t round);

TS_END_C
