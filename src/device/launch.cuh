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
        if ((blocks) > 0) { \
            kernel<<<blocks, threads, shared_bytes, (cudaStream_t)(device)->stream>>>(__VA_ARGS__); \
            cuda_check(cudaGetLastError(), #kernel); \
        } \
    } while (0)
