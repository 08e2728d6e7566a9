/* Device memory that the other processes of a node can write to: CUDA IPC for a GPU, a shared mapping for the CPU. */
#pragma once

#include "device/device.h"

TS_BEGIN_C

/* Plain data that lets another process open a block. */
struct peer_handle {
    int64_t bytes, is_gpu;
    union {
        struct {
            int64_t process, descriptor, inode;
        } file;
        char cuda[64];
    };
};

/* Zeroed, and at least `bytes` long; NULL, with errno, if the system has no such memory to give. On a GPU, others must
   have closed a block before its owner frees it. */
void *peer_allocate(struct device *device, size_t bytes, struct peer_handle *handle);
void peer_free(void *block, const struct peer_handle *handle);

/* NULL if this process cannot reach the block: its GPU has no link to that one, or a container hides the owner. */
void *peer_open(struct device *device, const struct peer_handle *handle);
void peer_close(void *block, const struct peer_handle *handle);

/* Items from `first` on go to item `place` of the inbox, and then the flag is set. */
struct delivery {
    char *inbox;
    uint64_t *flag;
    int32_t first, count, place;
    int32_t blocks_done; /* 0; the GPU counts in it. */
};

/* Both are queued on the current stream, so the host does not wait for a GPU. Items are whole 32-bit words.
   `deliveries` is in device memory. `flags` is in host memory, and points into a block that this process owns. */
void peer_deliver(struct device *device, struct delivery *deliveries, int count, const void *items, size_t item_size,
                  uint64_t round);
void peer_await(struct device *device, uint64_t *const *flags, int count, uint64_t round);

/* CPU only. */
bool peer_has_arrived(uint64_t *const *flags, int count, uint64_t round);

TS_END_C
