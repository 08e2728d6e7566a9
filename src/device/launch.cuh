/* Launching a kernel from a .cu file. */
#pragma once

#include "device/device.h"

#include <cuda_runtime.h>

enum { WARP = 32, ITEM_BLOCK = 128 };
#define WHOLE_WARP 0xffffffffu

extern "C" void cuda_check(cudaError_t status, const char *what);

/* On the current stream. No blocks, no launch. */
#define TS_LAUNCH_BLOCKS(device, kernel, blocks, threads, shared_bytes, ...) \
    do { \
        cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization}; \
        overlap.val.programmaticStreamSerializationAllowed = 1; \
        cudaLaunchConfig_t launch = { \
            dim3(blocks), dim3(threads),         (size_t)(shared_bytes), (cudaStream_t)(device)->stream, \
            &overlap,     (device)->overlap_next}; \
        (device)->overlap_next = false; \
        if (launch.gridDim.x > 0) \
            cuda_check(cudaLaunchKernelEx(&launch, kernel, __VA_ARGS__), #kernel); \
    } while (0)

/* The `shared_bytes` of the launch, aligned to 16. */
#define TS_DYNAMIC_SHARED(type, name) \
    extern __shared__ int4 dynamic_shared[]; \
    type *name = (type *)dynamic_shared

/* Warps in a block, if each needs this much dynamic shared memory. All GPUs give a block 48 kB. */
static inline int warps_that_fit(int wanted, size_t bytes_per_warp)
{
    const size_t available = 46 * 1024;
    TS_REQUIRE(bytes_per_warp <= available);
    return bytes_per_warp * wanted <= available ? wanted : (int)(available / bytes_per_warp);
}

/* All lanes must call. */
static __device__ __forceinline__ int warp_min(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(WHOLE_WARP, value);
#else
    for (int distance = 1; distance < WARP; distance *= 2)
        value = min(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
#endif
}
