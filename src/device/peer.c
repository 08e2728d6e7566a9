#include "device/peer.h"

#include "device/idle.h"
#include "device/runtime_gpu.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map(int descriptor, size_t bytes)
{
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return block == MAP_FAILED ? NULL : block;
}

static int64_t inode_of(int descriptor)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 ? (int64_t)file.st_ino : -1;
}

/* A file without a name is not bounded by the size of /dev/shm, and does not outlive a killed run. */
void *peer_allocate(struct device *device, size_t bytes, struct peer_handle *handle)
{
    *handle = (struct peer_handle){.bytes = (int64_t)bytes, .is_gpu = device->is_gpu};
    device->bytes_allocated += bytes;
    if (device->is_gpu)
        ON_GPU(return cuda_peer_allocate(device, handle));
    int descriptor = memfd_create("tessera", MFD_CLOEXEC);
    void *block = descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0 ? map(descriptor, bytes) : NULL;
    if (!block) {
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    handle->file.process = getpid();
    handle->file.descriptor = descriptor;
    handle->file.inode = inode_of(descriptor);
    return block;
}

void peer_free(void *block, const struct peer_handle *handle)
{
    if (handle->is_gpu) {
        ON_GPU(cuda_free(block));
    } else if (block) {
        munmap(block, handle->bytes);
        close((int)handle->file.descriptor);
    }
}

void *peer_open(struct device *device, const struct peer_handle *handle)
{
    if (handle->is_gpu != device->is_gpu)
        return NULL;
    if (device->is_gpu)
        ON_GPU(return cuda_peer_open(handle));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle->file.process, (int)handle->file.descriptor);
    /* In another container, the same number is another process. */
    struct stat file;
    if (stat(path, &file) != 0 || (int64_t)file.st_ino != handle->file.inode || file.st_size != handle->bytes)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    void *block = map(descriptor, handle->bytes);
    close(descriptor);
    return block;
}

void peer_close(void *block, const struct peer_handle *handle)
{
    if (block && handle->is_gpu)
        ON_GPU(cuda_peer_close(block));
    else if (block)
        munmap(block, handle->bytes);
}

void peer_deliver(struct device *device, struct delivery *deliveries, int count, const void *items, size_t item_size,
                  uint64_t round)
{
    if (device->is_gpu) {
        ON_GPU(cuda_peer_deliver(device, deliveries, count, items, item_size, round));
        return;
    }
    for (const struct delivery *to = deliveries; to < deliveries + count; to++) {
        memcpy(to->inbox + to->place * item_size, (const char *)items + to->first * item_size, to->count * item_size);
        __atomic_store_n(to->flag, round, __ATOMIC_RELEASE);
    }
}

bool peer_has_arrived(uint64_t *const *flags, int count, uint64_t round)
{
    for (int i = 0; i < count; i++)
        if (__atomic_load_n(flags[i], __ATOMIC_ACQUIRE) != round)
            return false;
    return true;
}

void peer_await(struct device *device, uint64_t *const *flags, int count, uint64_t round)
{
    if (device->is_gpu) {
        ON_GPU(cuda_peer_await(device, flags, count, round));
        return;
    }
    while (!peer_has_arrived(flags, count, round))
        idle_briefly(true);
}
