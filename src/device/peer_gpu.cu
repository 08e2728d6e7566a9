/* The GPU's side of peer.h. A stream waits in the GPU's front end rather than in a kernel, so it takes no
   multiprocessor, and ranks that share a GPU do not spin through each other's turns. */
#include "device/launch.cuh"
#include "device/runtime_gpu.h"

#include <cuda.h>
#include <string.h>

static_assert(sizeof(cudaIpcMemHandle_t) == sizeof(peer_handle::cuda), "the handle must fit");

void *cuda_peer_allocate(struct device *device, peer_handle *handle)
{
    /* CUDA shares whole pages, which would otherwise hold other allocations too. */
    const int64_t page = 2 << 20;
    handle->bytes = (handle->bytes + page - 1) / page * page;
    void *block = cuda_allocate(device, handle->bytes);
    /* Without IPC the handle stays zero, which nobody can open. */
    if (cudaIpcGetMemHandle((cudaIpcMemHandle_t *)handle->cuda, block) != cudaSuccess)
        cudaGetLastError();
    return block;
}

void *cuda_peer_open(const peer_handle *handle)
{
    cudaIpcMemHandle_t ipc;
    memcpy(&ipc, handle->cuda, sizeof ipc);
    void *block;
    if (cudaIpcOpenMemHandle(&block, ipc, cudaIpcMemLazyEnablePeerAccess) == cudaSuccess)
        return block;
    cudaGetLastError();
    return NULL;
}

void cuda_peer_close(void *block)
{
    cuda_check(cudaIpcCloseMemHandle(block), "cudaIpcCloseMemHandle");
}

enum { BLOCK = 512, BLOCKS_PER_DELIVERY = 16 };

static __global__ void __launch_bounds__(BLOCK)
    deliver_kernel(delivery *deliveries, const int32_t *items, int words_per_item, uint64_t round)
{
    delivery &parcel = deliveries[blockIdx.x / BLOCKS_PER_DELIVERY];
    const int32_t *__restrict__ from = items + (size_t)parcel.first * words_per_item;
    int32_t *__restrict__ to = (int32_t *)parcel.inbox + (size_t)parcel.place * words_per_item;
    const size_t words = (size_t)parcel.count * words_per_item;
#pragma unroll 4
    for (size_t at = blockIdx.x % BLOCKS_PER_DELIVERY * BLOCK + threadIdx.x; at < words;
         at += BLOCKS_PER_DELIVERY * BLOCK)
        to[at] = from[at];
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    __threadfence_system();
    if (atomicAdd(&parcel.blocks_done, 1) == BLOCKS_PER_DELIVERY - 1) {
        parcel.blocks_done = 0;
        __threadfence_system();
        *(volatile uint64_t *)parcel.flag = round;
    }
}

void cuda_peer_deliver(struct device *device, delivery *deliveries, int count, const void *items, size_t item_size,
                       uint64_t round)
{
    TS_LAUNCH_BLOCKS(device, deliver_kernel, count * BLOCKS_PER_DELIVERY, BLOCK, 0, deliveries, (const int32_t *)items,
                     (int)(item_size / sizeof(int32_t)), round);
}

/* Linking the driver would keep the program from starting on a machine without one. */
static decltype(&cuStreamBatchMemOp) find_batch_function()
{
    void *function;
    cuda_check(cudaGetDriverEntryPointByVersion("cuStreamBatchMemOp", &function, 12000, cudaEnableDefault),
               "cudaGetDriverEntryPointByVersion");
    TS_REQUIRE(function);
    return (decltype(&cuStreamBatchMemOp))function;
}

void cuda_peer_await(struct device *device, uint64_t *const *flags, int count, uint64_t round)
{
    static const auto run_batch = find_batch_function();
    CUstreamBatchMemOpParams waits[32] = {};
    for (int done = 0; done < count; done += TS_COUNT(waits)) {
        int batch = int_min(count - done, TS_COUNT(waits));
        for (int i = 0; i < batch; i++) {
            waits[i].waitValue.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64;
            waits[i].waitValue.address = (CUdeviceptr)flags[done + i];
            waits[i].waitValue.value64 = round;
            waits[i].waitValue.flags = CU_STREAM_WAIT_VALUE_GEQ;
        }
        CUresult result = run_batch((CUstream)device->stream, batch, waits, 0);
        if (result != CUDA_SUCCESS)
            fatal("a CUDA stream cannot wait for other ranks (error %d); TESSERA_PEERS=1 does without", (int)result);
    }
}
