/* Per-item kernels. A file named *_kernels.c is compiled by the C compiler and again by nvcc. It holds

       TS_INLINE void drift_item(const struct drift_args *a, int item) { ... }
       TS_KERNEL(drift)

   a header holds `struct drift_args` and TS_DECLARE_KERNEL(drift), and host code calls
   TS_LAUNCH(device, drift, count, &args). Cooperative kernels define drift_cpu and drift_gpu by hand instead.

   A file named *_simd_kernels.c is compiled for each instruction set and by nvcc. It uses TS_LANE_KERNEL, and its
   item function takes the LANES items from `item` on. */
#pragma once

#include "device/device.h"

#define TS_DECLARE_KERNEL(name) \
    TS_BEGIN_C \
    void name##_cpu(struct device *device, int count, const struct name##_args *args); \
    void name##_gpu(struct device *device, int count, const struct name##_args *args); \
    TS_END_C

#ifdef TS_HAVE_CUDA
#define TS_LAUNCH(device, name, count, args) ((device)->is_gpu ? name##_gpu : name##_cpu)(device, count, args)
#else
#define TS_LAUNCH(device, name, count, args) name##_cpu(device, count, args)
#endif

#ifdef __CUDACC__
#include "device/launch.cuh"

/* A file may ask that this many blocks fit on a multiprocessor, which limits its kernels' registers. */
#ifndef TS_KERNEL_BLOCKS
#define TS_KERNEL_BLOCKS 0
#endif

#define TS_KERNEL(name) \
    static __global__ void __launch_bounds__(ITEM_BLOCK, TS_KERNEL_BLOCKS) \
        name##_kernel(int count, const __grid_constant__ struct name##_args args) \
    { \
        int item = blockIdx.x * ITEM_BLOCK + threadIdx.x; \
        if (item < count) \
            name##_item(&args, item); \
    } \
    void name##_gpu(struct device *device, int count, const struct name##_args *args) \
    { \
        TS_LAUNCH_BLOCKS(device, name##_kernel, divide_up(count, ITEM_BLOCK), ITEM_BLOCK, 0, count, *args); \
    }
#define TS_LANE_KERNEL(name) TS_KERNEL(name)
#define TS_RANGES_KERNEL(name, member, ranges) TS_KERNEL(name)
#else
#include "device/deal.h"

/* Defines `launcher`, and begins the body of its job, which has `args`, `count` and `worker`. */
#define TS_CPU_JOB(launcher, name) \
    TS_INLINE void name##_share(struct name##_args args, int count, struct crew_member worker); \
    static void name##_job(const void *context, struct crew_member worker) \
    { \
        const struct launch *launch = context; \
        name##_share(*(const struct name##_args *)launch->args, launch->count, worker); \
    } \
    void launcher(struct device *device, int count, const struct name##_args *args) \
    { \
        launch_job(count > 256 ? device->crew : NULL, name##_job, (struct launch){args, count, NULL}, sizeof *args, \
                   0); \
    } \
    TS_INLINE void name##_share(const struct name##_args args, int count, struct crew_member worker)

/* Each thread takes one stretch of the items, and so much the same atoms in every kernel. */
#define TS_KERNEL(name) \
    TS_CPU_JOB(name##_cpu, name) \
    { \
        const struct stretch items = worker_share(worker, count); \
        for (int item = items.first; item < items.end; item++) \
            name##_item(&args, item); \
    }

/* Items may differ much in cost, so threads take turns. */
#define TS_LANE_KERNEL(name) \
    TS_CPU_JOB(TS_SIMD_NAME(name##_cpu), name) \
    { \
        const int turn = 16 * LANES; \
        for (int first = worker.index * turn; first < count; first += worker.count * turn) \
            for (int item = first; item < int_min(first + turn, count); item += LANES) \
                name##_item(&args, item); \
    } \
    TS_SIMD_DISPATCH(name)

/* The same where the items form ranges of unlike cost, so that a thread takes its share of each. Range r starts at
   `member.first[r]` of the arguments. */
#define TS_RANGES_KERNEL(name, member, ranges) \
    TS_CPU_JOB(TS_SIMD_NAME(name##_cpu), name) \
    { \
        for (int range = 0; range < (ranges); range++) { \
            const int first = args.member.first[range]; \
            const int end = range + 1 < (ranges) ? args.member.first[range + 1] : count; \
            const struct stretch batches = worker_share(worker, divide_up(end - first, LANES)); \
            for (int batch = batches.first; batch < batches.end; batch++) \
                name##_item(&args, first + batch * LANES); \
        } \
    } \
    TS_SIMD_DISPATCH(name)

/* Defines name_cpu, once, to call the name_cpu_* of the device's instruction set. */
#ifndef TS_SIMD_FIRST
#define TS_SIMD_DISPATCH(name)
#else
#define TS_SIMD_DISPATCH(name) \
    TS_SIMD_DECLARE(void, name##_cpu, (struct device *, int, const struct name##_args *)); \
    void name##_cpu(struct device *device, int count, const struct name##_args *args) \
    { \
        TS_SIMD_PICK(device->isa, name##_cpu)(device, count, args); \
    }
#endif
#endif
